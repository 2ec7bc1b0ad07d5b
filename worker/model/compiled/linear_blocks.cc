#include "worker/model/compiled/linear_blocks.h"

namespace emfold {

std::optional<LinearBlocks> LinearBlocks::Of(const Unit& unit) {
  LinearBlocks found;
  found.slopes_ = unit.Find(ParameterRole::kSlopes);
  if (found.slopes_ == nullptr) return std::nullopt;
  found.intercept_ = unit.Find(ParameterRole::kIntercept);
  if (found.intercept_ == nullptr) found.intercept_ = unit.Find(ParameterRole::kLocation);
  found.means_ = unit.Find(ParameterRole::kPredictorMean);
  found.variances_ = unit.Find(ParameterRole::kPredictorVariance);
  return found;
}

void LinearBlocks::RestoreReference(std::span<double> parameters) const {
  for (const ParameterBlock* block : {intercept_, slopes_}) {
    if (block->info.domain == Domain::kLogits)
      SubtractFirstLogits(block->In(parameters), block->info.width());
  }
}

void CentreIntercepts(const Model& model, std::span<const double> parameters,
                      std::span<double> free) {
  for (const Unit& unit : model.units()) {
    const std::optional<LinearBlocks> linear = LinearBlocks::Of(unit);
    if (!linear) continue;
    for (int64_t term = 0; term < linear->terms(); ++term) {
      for (int64_t k = 0; k < linear->outputs(); ++k) {
        free[linear->InterceptAt(k)] +=
            parameters[linear->MeanAt(term)] * free[linear->SlopeAt(term, k)];
      }
    }
  }
}

}  // namespace emfold
