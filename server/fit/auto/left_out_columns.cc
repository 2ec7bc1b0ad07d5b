#include "server/fit/auto/left_out_columns.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "absl/strings/str_cat.h"
#include "proto/cpp/support/text.h"
#include "server/fit/auto/column_names.h"
#include "worker/data/dates.h"

namespace emfold {
namespace {

constexpr const char* kIdentifiers = "identifiers or free text";
constexpr const char* kPostcodes = "postcodes or phone numbers";
constexpr const char* kTimes = "dates or times";

// Up to this many codes are labels. More are labels only if each has a few cells.
constexpr int kFewCodes = 20;
constexpr int kMinCellsOfLabel = 4;
constexpr int kMaxLabels = 1000;
// Fewer distinct numbers than this show no pattern.
constexpr int kMinValuesOfPattern = 9;
constexpr int kMinValuesOfRun = 30;
constexpr int kMinValuesOfEvenSpread = 100;

bool RepeatsLikeLabels(const ColumnFacts& facts) {
  return facts.distinct() < facts.present() && facts.distinct() <= kMaxLabels &&
         (facts.distinct() <= kFewCodes || facts.Repeats(kMinCellsOfLabel));
}

std::string MixedWithText(const v1::Cell& word) {
  return absl::StrCat("numbers mixed with text, which --missing may mend; the first is ",
                      Quoted(word.text()), " in row ", word.row(),
                      word.line() > 0 ? absl::StrCat(" (line ", word.line(), ")") : "");
}

int64_t CountWords(const ColumnFacts& facts) {
  return std::ranges::count_if(facts.info->labels(), [](const std::string& label) {
    return std::isnan(ParseNumber(label));
  });
}

// Whether the column is a quantity but for a word or two, such as "unknown".
bool IsMostlyNumbers(const ColumnFacts& facts) {
  return CountWords(facts) <= 2 && facts.distinct() > kFewCodes;
}

std::string SuspectText(const ColumnFacts& facts) {
  const v1::Column& column = facts.column();
  if (column.has_list()) return "";
  const NameKind kind = KindOfName(column.name());
  if (facts.distinct() > kFewCodes) {
    if (kind == NameKind::kIdentifier) return kIdentifiers;
    if (kind == NameKind::kPostcode || kind == NameKind::kPhone) return kPostcodes;
  }
  const auto is_time = [](const std::string& label) {
    return WrittenTime::Parse(label).has_value();
  };
  if (facts.distinct() > kFewValues && std::ranges::all_of(facts.info->labels(), is_time))
    return kTimes;
  if (RepeatsLikeLabels(facts) && !IsMostlyNumbers(facts)) return "";
  return column.has_least() && 2 * CountWords(facts) <= facts.distinct()
             ? MixedWithText(column.first_text())
             : kIdentifiers;
}

// As in 20240131.
bool IsWrittenDate(double number) {
  const double month = std::fmod(std::floor(number / 100), 100);
  const double day = std::fmod(number, 100);
  return number > 1800e4 && number < 2200e4 && month >= 1 && month <= 12 && day >= 1 && day <= 31;
}

bool HoldsTimes(const ColumnFacts& facts) {
  // Days since 1900 and seconds since 1970 are both above this.
  constexpr double kLeastTime = 1e4;
  if (KindOfName(facts.column().name()) == NameKind::kTime && facts.least() > kLeastTime)
    return true;
  return facts.are_whole() && IsWrittenDate(facts.least()) && IsWrittenDate(facts.greatest()) &&
         std::ranges::all_of(facts.summary->sample, IsWrittenDate);
}

bool HoldsPostcodesOrPhones(const ColumnFacts& facts) {
  const NameKind kind = KindOfName(facts.column().name());
  return (kind == NameKind::kPostcode && facts.greatest() >= 1000) ||
         (kind == NameKind::kPhone && facts.least() >= 1e5);
}

// Whether the numbers have leading zeros, as in 02134, or more digits than a double keeps. Short
// ones with a leading zero may be hours or bearings, and a plus may be a sign.
bool IsSpeltLikeCodes(const ColumnFacts& facts) {
  if (!facts.info->has_spellings()) return false;
  return facts.greatest() >= 1e15 || (facts.least() >= 0 && facts.greatest() >= 1000);
}

bool IsEvenlySpread(const ColumnFacts& facts) {
  const double least = facts.least();
  const double range = facts.greatest() - least;
  return !facts.summary->sample.empty() &&
         std::ranges::all_of(std::array{0.1, 0.3, 0.5, 0.7, 0.9}, [&](double share) {
           return std::abs(facts.summary->Quantile(share) - least - (share * range)) < 0.1 * range;
         });
}

// Whether whole numbers that never repeat were handed out, and not measured.
bool IsSerial(const ColumnFacts& facts) {
  const auto values = static_cast<double>(facts.distinct());
  const double range = facts.greatest() - facts.least();
  // A few consecutive numbers may be the settings of a study, unless they count from the start.
  if (range < 1.2 * values) return values >= kMinValuesOfRun || facts.least() <= 1;
  // Measurements would have at least this many tied pairs on average, so none with a chance of
  // about exp(-ties). A column with too many values to count may have ties that do not show.
  const double ties = values * (values - 1) / (2 * range);
  if (facts.column().has_category_count() && ties > 10) return true;
  const bool follows_rows = values >= 50 && facts.column().least().row() == 1 &&
                            facts.column().greatest().row() == facts.column().cells();
  // Amounts are large too. Few of them can look even by chance, and they are often round.
  const auto is_round = [](double number) { return std::fmod(number, 10) == 0; };
  const bool are_drawn = facts.greatest() >= 1e6 && values >= kMinValuesOfEvenSpread &&
                         !std::ranges::all_of(facts.summary->sample, is_round);
  return (follows_rows || are_drawn) && IsEvenlySpread(facts);
}

// Whether many consecutive numbers each have equally many rows, as the subjects of a panel do.
bool IsBalanced(const ColumnFacts& facts) {
  // The hours of a day and the days of a month are fewer.
  constexpr int kMinSubjects = 32;
  const auto& counts = facts.info->label_counts();
  return counts.size() >= kMinSubjects && facts.least() >= 1 &&
         facts.greatest() - facts.least() + 1 == counts.size() &&
         std::ranges::count(counts, counts[0]) == counts.size();
}

bool HasPatternOfIdentifiers(const ColumnFacts& facts) {
  if (facts.distinct() < kMinValuesOfPattern) return false;
  // A table of frequencies lists each value once, or once for each value of its other columns.
  if (facts.is_weighted && facts.distinct() < 100) return false;
  return facts.distinct() == facts.present() ? IsSerial(facts)
                                             : !facts.is_weighted && IsBalanced(facts);
}

std::string SuspectNumbers(const ColumnFacts& facts) {
  const bool has_few_codes = facts.distinct() < kMinValuesOfPattern ||
                             (facts.distinct() <= kFewCodes && facts.Repeats(kMinCellsOfLabel));
  if (has_few_codes) return "";
  if (HoldsTimes(facts)) return kTimes;
  if (!facts.are_whole()) return "";
  if (!HoldsCodes(facts)) return HasPatternOfIdentifiers(facts) ? kIdentifiers : "";
  if (facts.column().has_list() && facts.column().has_category_count()) return "";
  if (HoldsPostcodesOrPhones(facts)) return kPostcodes;
  const bool are_labels =
      KindOfName(facts.column().name()) == NameKind::kCode && RepeatsLikeLabels(facts);
  return are_labels ? "" : kIdentifiers;
}

}  // namespace

std::string ReasonToRefuse(const ColumnFacts& facts) {
  const v1::Column& column = facts.column();
  if (facts.present() == 0) return "empty";
  if (facts.distinct() == 1) return "constant";
  if (!facts.info->doubt().empty()) return facts.info->doubt();
  if (column.has_first_text()) {
    if (column.has_category_count()) return "";
    return column.has_least() ? MixedWithText(column.first_text()) : kIdentifiers;
  }
  if (facts.summary == nullptr) return "infinite somewhere, which --missing may mend";
  return facts.summary->is_constant ? "constant" : "";
}

std::string ReasonToSuspect(const ColumnFacts& facts) {
  return facts.summary == nullptr ? SuspectText(facts) : SuspectNumbers(facts);
}

bool HoldsCodes(const ColumnFacts& facts) {
  if (!facts.are_whole()) return false;
  const NameKind kind = KindOfName(facts.column().name());
  return kind == NameKind::kIdentifier || kind == NameKind::kCode ||
         HoldsPostcodesOrPhones(facts) || IsSpeltLikeCodes(facts) ||
         (HoldsTimes(facts) && facts.distinct() <= kFewCodes);
}

}  // namespace emfold
