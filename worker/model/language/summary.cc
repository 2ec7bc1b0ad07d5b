#include "worker/model/language/summary.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "proto/cpp/support/text.h"
#include "worker/model/combinators/registry.h"
#include "worker/model/language/tokens.h"
#include "worker/model/node/noise.h"
#include "worker/model/node/predictors.h"
#include "worker/model/node/setting.h"

namespace emfold {
namespace {

constexpr size_t kColumnsListed = 6;
constexpr size_t kChildrenListed = 8;

// Keeps the first few items and the last, with "..." between them.
void Shorten(std::vector<std::string>& items, size_t max_items) {
  if (items.size() <= max_items) return;
  items.erase(items.begin() + static_cast<std::ptrdiff_t>(max_items) - 2, items.end() - 1);
  items.insert(items.end() - 1, "...");
}

std::string SpellColumn(const v1::ModelSpec& spec, const std::string& name) {
  const v1::Predictor* predictor = FindPredictor(spec, name);
  const std::string spelling = Printable(Spelling(name));
  return predictor != nullptr && predictor->is_factor() ? WriteCall("factor", {spelling})
                                                        : spelling;
}

std::string WriteGiven(const v1::ModelSpec& spec) {
  std::vector<std::string> names;
  for (const v1::Predictor& predictor : spec.given()) names.push_back(predictor.column().name());
  Shorten(names, kColumnsListed);
  for (std::string& name : names) name = SpellColumn(spec, name);
  return absl::StrCat(kGivenSetting, "=[", absl::StrJoin(names, ", "), "]");
}

// Adds the predictors, and the options that say more than their defaults do.
std::vector<std::string> WithOptions(const v1::ModelSpec& spec,
                                     std::vector<std::string> arguments) {
  if (!spec.given().empty() && !IsRegression(spec)) arguments.push_back(WriteGiven(spec));
  for (const Setting& setting : AllSettings()) {
    if (!setting.is_option()) continue;
    const std::string* given = FindScalar(spec, setting);
    if (setting.is_positional && FamilyOf(spec).takes(setting.name)) {
      arguments.insert(arguments.begin(), absl::StrCat(ComponentCount(spec)));
    } else if (given != nullptr && (setting.if_absent != Setting::IfAbsent::kDefaultIsWritten ||
                                    *given != setting.default_value)) {
      arguments.push_back(absl::StrCat(setting.name, "=", Printable(Spelling(*given))));
    }
  }
  return arguments;
}

// Lists of labels are too long to show, and an expanded key is not one that the user wrote.
bool IsShownList(const Setting& setting) { return setting.is_list() && setting.is_constraint; }

std::string SummariseLeaf(const v1::ModelSpec& spec, std::vector<std::string> columns) {
  Shorten(columns, kColumnsListed);
  for (std::string& name : columns) name = SpellColumn(spec, name);
  std::vector<std::string> arguments = WithOptions(spec, std::move(columns));
  // Each goes in front of the one before it, so that tie= leads fixed=.
  const auto position = std::ssize(arguments);
  for (const Setting& setting : AllSettings()) {
    if (!IsShownList(setting) || ListOf(spec, setting).empty()) continue;
    arguments.insert(
        arguments.begin() + position,
        absl::StrCat(setting.name, "=[", absl::StrJoin(ListOf(spec, setting), ", "), "]"));
  }
  return WriteCall(spec.family(), arguments);
}

// Whether two nodes would be written alike, apart from their columns and children.
bool SameCall(const v1::ModelSpec& left, const v1::ModelSpec& right) {
  const auto agree = [&](const Setting& setting) {
    return !IsShownList(setting) ||
           std::ranges::equal(ListOf(left, setting), ListOf(right, setting));
  };
  return left.family() == right.family() && SameOptions(left, right) &&
         SamePredictors(left, right) && std::ranges::all_of(AllSettings(), agree);
}

// Neighbouring fields of one scalar family are written as one call.
std::string SummariseRecord(const v1::ModelSpec& spec) {
  std::vector<std::string> fields;
  for (auto field = spec.children().begin(); field != spec.children().end();) {
    const v1::ModelSpec& first = *field;
    if (FamilyOf(first).kind != Family::Kind::kScalar) {
      fields.push_back(Summarise(*field++));
      continue;
    }
    std::vector<std::string> columns;
    for (; field != spec.children().end() && SameCall(*field, first); ++field) {
      columns.push_back(field->columns(0).name());
    }
    fields.push_back(SummariseLeaf(first, std::move(columns)));
  }
  Shorten(fields, kChildrenListed);
  return fields.size() == 1 ? fields[0] : WriteCall(spec.family(), fields);
}

std::string SummariseChoice(const v1::ModelSpec& spec) {
  const auto like_first = [&](const auto& child) {
    return SameShape(child, spec.children(0)) && SameCall(child, spec.children(0));
  };
  // The option noise=true stands for the noise component.
  const int real = RealChildren(spec);
  if (std::all_of(spec.children().begin(), spec.children().begin() + real, like_first)) {
    return WriteCall(spec.family(),
                     WithOptions(spec, {absl::StrCat(real), Summarise(spec.children(0))}));
  }
  std::vector<std::string> components;
  components.reserve(real);
  for (int k = 0; k < real; ++k) components.push_back(Summarise(spec.children(k)));
  Shorten(components, kChildrenListed);
  return WriteCall(spec.family(), WithOptions(spec, std::move(components)));
}

}  // namespace

std::string Summarise(const v1::ModelSpec& spec) {
  if (FamilyOf(spec).kind == Family::Kind::kProduct) return SummariseRecord(spec);
  if (FamilyOf(spec).kind == Family::Kind::kChoice) return SummariseChoice(spec);
  if (FamilyOf(spec).kind == Family::Kind::kWrapper) {
    std::vector<std::string> arguments = {Summarise(spec.children(0))};
    if (spec.children_size() > 1) arguments.push_back("length=" + Summarise(spec.children(1)));
    return WriteCall(spec.family(), WithOptions(spec, std::move(arguments)));
  }
  std::vector<std::string> columns;
  for (const v1::ColumnSelector& column : spec.columns()) columns.push_back(column.name());
  return SummariseLeaf(spec, std::move(columns));
}

std::string WriteCall(absl::string_view family, const std::vector<std::string>& arguments) {
  return absl::StrCat(family, "(", absl::StrJoin(arguments, ", "), ")");
}

}  // namespace emfold
