#include "worker/model/language/levels.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <span>
#include <vector>

#include "absl/strings/str_cat.h"
#include "proto/cpp/support/spec.h"
#include "worker/model/combinators/registry.h"
#include "worker/model/node/predictors.h"

namespace emfold {
namespace {

// How the terms of one factor change.
struct Change {
  // These count the terms before the change: all the node's, those before the factor's, and its
  // own.
  int terms;
  int first;
  int own;
  // For each level, the position that it had, counted from 1, or 0 if it is new.
  std::vector<int32_t> positions;
};

// Rewrites an array whose first axis runs over the terms. Returns the values that the new first
// level had. If `are_contrasts` is set, it subtracts them from those of the other levels.
std::vector<double> MoveTerms(const Change& change, bool are_contrasts, v1::Parameter& array) {
  const std::vector<double> before(array.values().begin(), array.values().end());
  const auto width = std::ssize(before) / change.terms;
  const auto start_of = [&](int term) { return before.begin() + (term * width); };
  const auto of_level = [&](int32_t position) {
    if (position < 2) return std::vector<double>(width);
    const auto start = start_of(change.first + position - 2);
    return std::vector<double>(start, start + width);
  };
  std::vector<double> reference = of_level(change.positions[0]);
  array.mutable_values()->Truncate(static_cast<int>(change.first * width));
  for (const int32_t position : std::span(change.positions).subspan(1)) {
    std::vector<double> values = of_level(position);
    if (are_contrasts && position > 0)
      std::ranges::transform(values, reference, values.begin(), std::minus());
    array.mutable_values()->Add(values.begin(), values.end());
  }
  array.mutable_values()->Add(start_of(change.first + change.own), before.end());
  array.set_shape(0, static_cast<int>(array.values_size() / width));
  return reference;
}

void MoveIntercept(std::span<const double> shift, v1::ModelSpec& node) {
  for (v1::Parameter& intercept : *node.mutable_parameters()) {
    // A fixed or a shared value must stay as it is.
    if (intercept.name() != "intercept" || intercept.values_size() != std::ssize(shift) ||
        IsFixed(node, intercept.name()) || IsTied(node, intercept.name()))
      continue;
    std::ranges::transform(intercept.values(), shift, intercept.mutable_values()->begin(),
                           std::plus());
  }
}

// It passes over an array of the wrong shape, which Model::Build refuses.
void Apply(const Change& change, v1::ModelSpec& node) {
  const auto has_terms = [&change](const v1::Parameter& array) {
    return !array.values().empty() && !array.shape().empty() && array.shape(0) == change.terms;
  };
  for (const ParameterInfo& info : ParametersOf(node)) {
    const bool are_slopes = info.role == ParameterRole::kSlopes;
    if (!are_slopes && (info.is_derived || !info.is_summary())) continue;
    for (v1::Parameter& array : *node.mutable_parameters()) {
      if (array.name() != info.name || !has_terms(array)) continue;
      const std::vector<double> shift = MoveTerms(change, are_slopes, array);
      if (are_slopes) MoveIntercept(shift, node);
    }
    for (v1::Parameter& array : *node.mutable_priors()) {
      if (array.name() == absl::StrCat("prior_", info.name) && has_terms(array))
        MoveTerms(change, are_slopes, array);
    }
  }
}

}  // namespace

void SetLevels(int factor, const Labels& levels, v1::ModelSpec& node) {
  Labels& own = *node.mutable_given(factor)->mutable_levels();
  Change change = {.terms = CountTerms(node),
                   .first = 0,
                   .own = own.size() - 1,
                   .positions = MatchLabels(own, levels)};
  for (const Covariate& covariate : CovariatesOf(node)) {
    if (covariate.levels == &own) break;
    change.first += covariate.terms();
  }
  if (!own.empty() && !levels.empty()) Apply(change, node);
  own = levels;
}

void AddLaggedLevels(int listed, v1::ModelSpec& node) {
  const int lags = LagsOf(node);
  const int size = node.categories_size();
  if (listed == 0) return;
  const int of_given = CountTerms(node) - (lags * (size - 1));
  std::vector<int32_t> positions(size);
  std::iota(positions.begin(), positions.begin() + listed, 1);
  for (int done = 0; done < lags; ++done) {
    const int first = of_given + (done * (size - 1));
    Apply({.terms = first + ((lags - done) * (listed - 1)),
           .first = first,
           .own = listed - 1,
           .positions = positions},
          node);
  }
}

}  // namespace emfold
