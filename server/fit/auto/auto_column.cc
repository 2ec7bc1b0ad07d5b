#include "server/fit/auto/auto_column.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "worker/model/node/setting_names.h"

namespace emfold {
namespace {

// In the order of ColumnFamily::Base.
constexpr std::array kBaseNames = {"gaussian",    "lognormal",         "gamma",    "beta",
                                   "poisson",     "negative_binomial", "binomial", "bernoulli",
                                   "categorical", "multinomial"};
static_assert(kBaseNames.size() == ColumnFamily::kMultinomial + 1);

// Perks's prior (1947) gives each component one imaginary row, spread over the labels, which is too
// little to blur classes. These pseudo-counts are round numbers near it or under it.
constexpr double kPseudoCount = 0.1;
constexpr double kPseudoCountOfManyLabels = 0.01;
constexpr int kManyLabels = 30;

double PseudoCountOf(const FamilyOfColumn& field) {
  if (field.family.base < ColumnFamily::kBinomial) return 0;
  return field.column->labels > kManyLabels ? kPseudoCountOfManyLabels : kPseudoCount;
}

int TrialsOf(const FamilyOfColumn& field) {
  return field.family.base == ColumnFamily::kBinomial ? field.column->trials : 0;
}

void AddPseudoCount(double pseudo_count, v1::ModelSpec& node) {
  v1::Parameter& prior = *node.add_priors();
  prior.set_name(kPseudoCountSetting);
  prior.add_values(pseudo_count);
}

v1::ModelSpec WriteLeaf(const FamilyOfColumn& field) {
  v1::ModelSpec leaf;
  leaf.set_family(kBaseNames[field.family.base]);
  leaf.add_columns()->set_name(field.column->name);
  if (TrialsOf(field) > 0)
    (*leaf.mutable_options())[kTrialsSetting] = absl::StrCat(TrialsOf(field));
  if (PseudoCountOf(field) > 0) AddPseudoCount(PseudoCountOf(field), leaf);
  return leaf;
}

void Wrap(const char* combinator, v1::ModelSpec& node) {
  v1::ModelSpec parent;
  parent.set_family(combinator);
  parent.add_children()->Swap(&node);
  node.Swap(&parent);
}

bool HasHeapAtOne(const FamilyOfColumn& field) {
  return field.family.base == ColumnFamily::kBeta && field.column->reaches_one;
}

// No family has a point mass at 1. A fixed normal that is narrower than the step stands for one.
void AddHeapAtOne(const AutoColumn& column, v1::ModelSpec& beta) {
  Wrap("mixture", beta);
  v1::ModelSpec& heap = *beta.add_children();
  heap.set_family(kBaseNames[ColumnFamily::kGaussian]);
  heap.add_columns()->set_name(column.name);
  const double variance = std::pow(10.0, std::floor(2 * std::log10(column.resolution / 3)));
  for (const auto& [name, value] : {std::pair("mean", 1.0), std::pair("variance", variance)}) {
    v1::Parameter& parameter = *heap.add_parameters();
    parameter.set_name(name);
    parameter.add_values(value);
    heap.add_fixed(name);
  }
}

}  // namespace

std::string ColumnFamily::Name() const {
  const std::string name = kBaseNames[base];
  return is_zero_inflated ? absl::StrCat("zero_inflated(", name, ")") : name;
}

std::vector<v1::ModelSpec> WriteFields(std::span<const FamilyOfColumn> assignment) {
  // The third part of a key sets apart the fields that take only one column.
  std::map<std::tuple<ColumnFamily, int, int, double>, v1::ModelSpec> calls;
  int lone_fields = 0;
  for (const FamilyOfColumn& field : assignment) {
    const bool is_alone =
        field.family.is_zero_inflated || field.column->is_list || HasHeapAtOne(field);
    const auto [call, is_new] = calls.try_emplace(std::tuple(
        field.family, TrialsOf(field), is_alone ? ++lone_fields : 0, PseudoCountOf(field)));
    v1::ModelSpec& node = call->second;
    if (!is_new) {
      node.add_columns()->set_name(field.column->name);
      continue;
    }
    node = WriteLeaf(field);
    if (HasHeapAtOne(field)) AddHeapAtOne(*field.column, node);
    if (field.family.is_zero_inflated) {
      Wrap("zero_inflated", node);
      AddPseudoCount(kPseudoCount, node);
    }
    if (field.column->is_list && field.family.base != ColumnFamily::kMultinomial)
      Wrap("sequence", node);
  }
  std::vector<v1::ModelSpec> fields;
  fields.reserve(calls.size());
  for (auto& [key, node] : calls) fields.push_back(std::move(node));
  return fields;
}

double ResolutionTerm(const AutoColumn& column, ColumnFamily family) {
  if (!family.is_density()) return 0;
  const double weight = column.weight - (family.is_zero_inflated ? column.weight_of_zeros : 0);
  return weight * std::log(column.resolution);
}

}  // namespace emfold
