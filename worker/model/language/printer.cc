#include "worker/model/language/printer.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "proto/cpp/support/text.h"
#include "worker/model/combinators/registry.h"
#include "worker/model/language/alternatives.h"
#include "worker/model/language/limits.h"
#include "worker/model/language/summary.h"
#include "worker/model/language/tokens.h"
#include "worker/model/node/predictors.h"
#include "worker/model/node/setting.h"

namespace emfold {
namespace {

using Strings = std::vector<std::string>;

std::string PrintList(const Strings& items) {
  return absl::StrCat("[", absl::StrJoin(items, ", "), "]");
}

std::string PrintColumn(const v1::ColumnSelector& column, bool is_factor = false) {
  std::string text = Spelling(column.name());
  if (column.is_pattern()) {
    std::string without_stars = column.name();
    std::ranges::replace(without_stars, '*', '_');
    if (Spelling(without_stars) == without_stars) text = column.name();
  }
  return is_factor ? WriteCall("factor", {text}) : text;
}

// Wraps the numbers in lists, from the innermost axis outwards.
std::string PrintArray(const v1::Parameter& array) {
  Strings items;
  for (const double value : array.values()) items.push_back(FormatNumber(value));
  for (int axis = std::min(array.shape_size(), kMaxDepth) - 1; axis >= 0; --axis) {
    Strings lists;
    Strings list;
    for (std::string& item : items) {
      list.push_back(std::move(item));
      if (std::ssize(list) == array.shape(axis))
        lists.push_back(PrintList(std::exchange(list, {})));
    }
    items = std::move(lists);
  }
  return absl::StrCat(array.name(), "=", absl::StrJoin(items, ", "));
}

// A regression has its predictors among its columns, and any other node has them in given=.
void AddColumns(const v1::ModelSpec& node, Strings& arguments) {
  for (const v1::ColumnSelector& column : node.columns()) {
    const v1::Predictor* listed = IsRegression(node) ? FindPredictor(node, column.name()) : nullptr;
    arguments.push_back(PrintColumn(column, listed != nullptr && listed->is_factor()));
  }
  Strings given;
  for (const v1::Predictor& predictor : node.given()) {
    const v1::ColumnSelector& column = predictor.column();
    if (!IsRegression(node)) {
      given.push_back(PrintColumn(column, predictor.is_factor()));
    } else if (std::ranges::count(node.columns(), column.name(), &v1::ColumnSelector::name) == 0) {
      arguments.push_back(PrintColumn(column, predictor.is_factor()));
    }
  }
  if (!given.empty()) arguments.push_back(absl::StrCat(kGivenSetting, "=", PrintList(given)));
}

void AddChildren(const v1::ModelSpec& node, Strings& arguments) {
  const absl::StatusOr<const Family*> family = FindFamily(node.family());
  for (int k = 0; k < node.children_size(); ++k) {
    const bool is_length = k == 1 && family.ok() && (*family)->takes_length();
    arguments.push_back(absl::StrCat(is_length ? "length=" : "", PrintSpec(node.children(k))));
  }
}

void AddSetting(const v1::ModelSpec& node, const Setting& setting, Strings& arguments) {
  if (setting.is_list()) {
    Strings items;
    for (const std::string& item : ListOf(node, setting)) items.push_back(Spelling(item));
    if (!items.empty()) arguments.push_back(absl::StrCat(setting.name, "=", PrintList(items)));
    return;
  }
  if (setting.type->shape != ValueType::Shape::kScalar) return;
  const std::string* text = FindScalar(node, setting);
  if (text == nullptr) return;
  if (!setting.is_positional) {
    arguments.push_back(absl::StrCat(setting.name, "=",
                                     ListsAlternatives(setting, *text) ? *text : Spelling(*text)));
  } else if (!node.has_count()) {
    arguments.insert(arguments.begin(), *text);
  }
}

}  // namespace

std::string PrintSpec(const v1::ModelSpec& spec) {
  Strings arguments;
  if (spec.has_count()) arguments.push_back(absl::StrCat(spec.count()));
  if (spec.has_count() && spec.has_max_count())
    absl::StrAppend(&arguments.back(), "..", spec.max_count());
  AddChildren(spec, arguments);
  AddColumns(spec, arguments);
  for (const Setting& setting : AllSettings()) AddSetting(spec, setting, arguments);
  for (const v1::Parameter& prior : spec.priors()) arguments.push_back(PrintArray(prior));
  for (const v1::Parameter& values : spec.parameters()) arguments.push_back(PrintArray(values));
  return arguments.empty() ? spec.family() : WriteCall(spec.family(), arguments);
}

}  // namespace emfold
