// Finds the parameters of a unit that has predictors, for the code that moves them without knowing
// the family: acceleration, split-and-merge moves, and switching a component off.
//
//   eta_k = intercept_k + sum over terms j of slopes_jk x_j
//
// An "output" k is a column of an mvn, a label, a component or a transition. Other nodes have one.
#ifndef EMFOLD_WORKER_MODEL_COMPILED_LINEAR_BLOCKS_H_
#define EMFOLD_WORKER_MODEL_COMPILED_LINEAR_BLOCKS_H_

#include <cstdint>
#include <optional>
#include <span>

#include "worker/model/compiled/model.h"

namespace emfold {

// Positions are those in the model's flat array of parameters.
class LinearBlocks {
 public:
  // Nothing if the unit has no predictors.
  static std::optional<LinearBlocks> Of(const Unit& unit);

  const ParameterBlock& intercept() const { return *intercept_; }
  const ParameterBlock& slopes() const { return *slopes_; }
  int64_t outputs() const { return intercept_->size; }
  int64_t terms() const { return means_->size; }

  int64_t InterceptAt(int64_t output) const { return intercept_->offset + output; }
  int64_t SlopeAt(int64_t term, int64_t output) const {
    return slopes_->offset + (term * outputs()) + output;
  }
  int64_t MeanAt(int64_t term) const { return means_->offset + term; }
  int64_t VarianceAt(int64_t term) const { return variances_->offset + term; }

  // After multinomial logits were edited: makes the first of each set 0 again, which changes no
  // probability.
  void RestoreReference(std::span<double> parameters) const;

 private:
  const ParameterBlock* intercept_ = nullptr;
  const ParameterBlock* slopes_ = nullptr;
  const ParameterBlock* means_ = nullptr;
  const ParameterBlock* variances_ = nullptr;
};

// Replaces each intercept among `free` by eta at the predictors' means in `parameters`. Where a
// predictor lies far from 0, as a year does, a slope and a raw intercept change in step, and
// neither tells how far the distribution has moved.
void CentreIntercepts(const Model& model, std::span<const double> parameters,
                      std::span<double> free);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_COMPILED_LINEAR_BLOCKS_H_
