#include "worker/model/language/alternatives.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "proto/cpp/api/status.h"
#include "proto/cpp/support/text.h"
#include "worker/model/combinators/registry.h"
#include "worker/model/language/limits.h"
#include "worker/model/node/covariance_form.h"
#include "worker/model/node/walk.h"

namespace emfold {
namespace {

// mclust's names have a capital letter each for the volume, the shape and the orientation.
bool IsLetterCode(const std::string& form) {
  return form.size() == 3 && absl::ascii_isupper(form[0]);
}

absl::StatusOr<std::vector<std::string>> ReadForms(const Setting& setting, absl::string_view text) {
  std::vector<std::string> forms;
  if (text == "auto") {
    std::ranges::copy_if(setting.words, std::back_inserter(forms), IsLetterCode);
  } else if (absl::EndsWith(text, "]")) {
    for (const absl::string_view form : absl::StrSplit(text.substr(1, text.size() - 2), ','))
      forms.emplace_back(absl::StripAsciiWhitespace(form));
  }
  if (!forms.empty()) return forms;
  return BadInput("write a list of forms as [EEE, VVV], not as ", Quoted(text));
}

absl::StatusOr<std::vector<std::string>> ReadRange(const Setting& setting, absl::string_view text) {
  const std::pair<std::string, std::string> ends = absl::StrSplit(text, absl::MaxSplits("..", 1));
  const int first = CountOf(ends.first);
  const int last = CountOf(ends.second);
  if (first < 1 || last < first) {
    return BadInput("a range of ", setting.name,
                    " runs from low to high and from 1 up, as 1..4 does, unlike ", Quoted(text));
  }
  if (last - first >= kMaxChoices)
    return BadInput("the range of ", setting.name, " has over ", kMaxChoices, " values; narrow it");
  std::vector<std::string> values(last - first + 1);
  for (int more = 0; std::string & value : values) value = absl::StrCat(first + more++);
  return values;
}

std::string CanonicalForm(absl::string_view word, bool is_alone, bool has_one_column) {
  std::string form = CodeOfForm(word);
  if (!IsLetterCode(form)) return form;
  if (has_one_column) form.replace(1, 2, "II");
  if (is_alone) std::ranges::replace(form, 'E', 'V');
  return form;
}

// `is_alone` says that the nearest mixture or hmm has one component, or that there is none. A key
// may share a covariance with nodes elsewhere.
void MakeFormsCanonical(v1::ModelSpec& node, bool is_alone, bool has_key) {
  has_key = has_key || !node.key().empty();
  const Setting& setting = *FindSetting(kFormSetting);
  if (const std::string* form = FindScalar(node, setting)) {
    const bool has_one_column = node.columns_size() == 1 && !node.columns(0).is_pattern();
    std::string canonical = CanonicalForm(*form, is_alone && !has_key, has_one_column);
    MutableScalar(node, setting) = std::move(canonical);
  }
  const absl::StatusOr<const Family*> family = FindFamily(node.family());
  if (family.ok() && (*family)->kind == Family::Kind::kChoice)
    is_alone = (node.has_count() ? node.count() : node.children_size()) == 1;
  for (v1::ModelSpec& child : *node.mutable_children())
    MakeFormsCanonical(child, is_alone, has_key);
}

}  // namespace

bool ListsAlternatives(const Setting& setting, absl::string_view text) {
  if (setting.name == kFormSetting) return text == "auto" || absl::StartsWith(text, "[");
  return setting.name == kFactorsSetting && absl::StrContains(text, "..");
}

bool HasAlternatives(const v1::ModelSpec& spec) {
  bool found = false;
  ForEachNode(spec, [&found](const v1::ModelSpec& node) {
    for (const auto& [name, text] : node.options()) {
      const Setting* setting = FindSetting(name);
      found = found || (setting != nullptr && ListsAlternatives(*setting, text));
    }
  });
  return found;
}

absl::StatusOr<std::vector<std::string>> ReadAlternatives(const Setting& setting,
                                                          absl::string_view text) {
  return setting.name == kFormSetting ? ReadForms(setting, text) : ReadRange(setting, text);
}

v1::ModelSpec WithCanonicalForms(v1::ModelSpec spec) {
  MakeFormsCanonical(spec, /*is_alone=*/true, /*has_key=*/false);
  return spec;
}

}  // namespace emfold
