#include "server/fit/summaries/linear_predictors.h"

#include <cmath>
#include <utility>

#include "worker/model/node/predictors.h"

namespace emfold {

LinearPredictors::LinearPredictors(const v1::ModelSpec& node)
    : roles_(RolesOf(node)),
      at_means_(roles_.intercept->values().begin(), roles_.intercept->values().end()) {
  std::vector<std::string> names = TermNames(node);
  for (const Covariate& covariate : CovariatesOf(node)) {
    for (int position = 0; position < covariate.terms(); ++position) {
      terms_.push_back({.name = std::move(names[terms_.size()]),
                        .position = position,
                        .terms_of_factor = covariate.levels == nullptr ? 0 : covariate.terms()});
    }
  }
  for (int term = 0; term < std::ssize(terms_); ++term) {
    for (int output = 0; output < outputs(); ++output)
      at_means_[output] += Coefficient(term, output) * MeanOf(term);
  }
}

double LinearPredictors::MeanOf(int term) const {
  return roles_.predictor_mean == nullptr ? 0 : roles_.predictor_mean->values(term);
}

double LinearPredictors::DeviationOf(int term) const {
  const v1::Parameter* variance = roles_.predictor_variance;
  return variance == nullptr ? 1 : std::sqrt(variance->values(term));
}

std::vector<double> LinearPredictors::At(int term, double value) const {
  std::vector<double> values = at_means_;
  for (int output = 0; output < outputs(); ++output)
    values[output] += Coefficient(term, output) * (value - MeanOf(term));
  return values;
}

}  // namespace emfold
