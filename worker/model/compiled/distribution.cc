#include "worker/model/compiled/distribution.h"

#include <algorithm>
#include <string>
#include <utility>

#include "proto/cpp/api/status.h"
#include "worker/model/hidden/stationary.h"
#include "worker/model/language/expand.h"
#include "worker/model/node/predictors.h"

namespace emfold {

absl::StatusOr<std::shared_ptr<const Distribution>> Distribution::Build(v1::ModelSpec spec) {
  EMFOLD_ASSIGN_OR_RETURN(spec, Expand(std::move(spec), {}));
  EMFOLD_ASSIGN_OR_RETURN(std::shared_ptr<const Model> model, Model::Build(std::move(spec)));
  EMFOLD_RETURN_IF_ERROR(model->CheckComplete());
  return std::shared_ptr<const Distribution>(new Distribution(std::move(model)));
}

Distribution::Distribution(std::shared_ptr<const Model> model)
    : model_(std::move(model)), parameters_(model_->sizes().parameters) {
  // A spec may leave out its summaries. Its predictors then have mean 0 and variance 1, and its
  // average probabilities are even.
  for (const ParameterBlock& block : model_->blocks()) {
    if (block.info.role == ParameterRole::kPredictorVariance)
      std::ranges::fill(block.In(std::span(parameters_)), 1.0);
    if (block.info.is_derived && block.info.holds_probabilities()) {
      const int outcomes = block.info.domain == Domain::kSimplex ? block.info.width() : 2;
      std::ranges::fill(block.In(std::span(parameters_)), 1.0 / outcomes);
    }
  }
  model_->ApplyStartingValues(parameters_);
  for (const Unit& unit : model_->units()) {
    if (!StartsStationary(*unit.spec)) continue;
    const double* transitions = unit.Values(ParameterRole::kTransitions, parameters_.data());
    std::ranges::copy(StationaryDistribution(unit.node->components(), transitions),
                      unit.Values(ParameterRole::kInitial, parameters_.data()));
  }
  coefficients_ = model_->Prepare(parameters_);
}

}  // namespace emfold
