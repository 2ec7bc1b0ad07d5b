#include "server/fit/auto/column_names.h"

#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "worker/data/cell_text.h"

namespace emfold {
namespace {

// Things that are known by a number.
constexpr absl::string_view kNumberedThings =
    "account case client customer employee household invoice member order participant patient "
    "person record respondent row sample serial student subject ticket user";

// In lower case. A word ends at punctuation, or before a capital as in "patientId".
std::vector<std::string> WordsOf(absl::string_view name) {
  std::string spaced;
  for (char previous = ' '; const char letter : name) {
    if (absl::ascii_isupper(letter) && absl::ascii_islower(previous)) spaced += ' ';
    if (letter == '#') spaced += " number";
    spaced += absl::ascii_ispunct(letter) ? ' ' : absl::ascii_tolower(letter);
    previous = letter;
  }
  return absl::StrSplit(spaced, ' ', absl::SkipEmpty());
}

NameKind KindOfWord(absl::string_view word) {
  if (IsListed(word, "id identifier uid uuid guid ssn mrn isbn")) return NameKind::kIdentifier;
  if (IsListed(word, "zip zipcode postcode postalcode postal plz")) return NameKind::kPostcode;
  if (IsListed(word, "phone telephone tel mobile fax phonenumber")) return NameKind::kPhone;
  if (IsListed(word, "date datetime timestamp")) return NameKind::kTime;
  return absl::ConsumeSuffix(&word, "id") && IsListed(word, kNumberedThings) ? NameKind::kIdentifier
                                                                             : NameKind::kOther;
}

}  // namespace

NameKind KindOfName(absl::string_view name) {
  const std::vector<std::string> words = WordsOf(name);
  if (words.empty()) return NameKind::kOther;
  const std::string& last = words.back();
  if (words.size() == 1 && IsListed(last, kNumberedThings)) return NameKind::kIdentifier;
  const bool is_code = last == "code";
  if (!is_code && !IsListed(last, "number no nr num")) return KindOfWord(last);
  // The word before "number" or "code" says what is numbered.
  const std::string thing = words.size() > 1 ? words[words.size() - 2] : std::string();
  if (IsListed(thing, kNumberedThings)) return NameKind::kIdentifier;
  if (is_code && thing == "post") return NameKind::kPostcode;
  const NameKind kind = KindOfWord(thing);
  return is_code && kind == NameKind::kOther ? NameKind::kCode : kind;
}

}  // namespace emfold
