// The second half of the M-step for components whose form shares a part of their covariances.
//
// Each unit's family has first estimated its covariance as if it were free, with whatever missing
// cells, predictors, heavy tails, priors and ridge it has. EM's objective depends on the rows only
// through those estimates and their weights. So one FormStep serves every family: it replaces the
// estimates with the best covariances that have the form (see form_fit.h).
#ifndef EMFOLD_WORKER_MODEL_MSTEP_FORM_STEP_H_
#define EMFOLD_WORKER_MODEL_MSTEP_FORM_STEP_H_

#include <cstdint>
#include <span>
#include <vector>

#include "worker/model/compiled/model.h"
#include "worker/model/mstep/form_fit.h"
#include "worker/model/mstep/resolution_floor.h"

namespace emfold {

// Every array that it takes is one of the whole model's.
class FormStep {
 public:
  // `parameters` hold the free estimates from these statistics, which were taken under `previous`.
  FormStep(const Model& model, const FormGroup& group, std::span<const double> statistics,
           std::span<const double> previous, std::span<double> parameters);

  // Writes covariances that have the form. `floors` has one for each of Model::nodes.
  void Take(std::span<const ResolutionFloor> floors);

  // The same within EM. `is_floored` says of each unit whether its free estimate reached a floor,
  // and is changed to say whether its covariance did. `pooled` is the fit to all the rows.
  void Take(std::span<const ResolutionFloor> floors, std::span<const double> pooled,
            std::span<uint8_t> is_floored);

 private:
  const Unit& UnitOf(size_t k) const { return model_.units()[group_.covariances[k][0]->unit]; }
  double WeighEstimate(size_t k, std::span<const double> statistics);
  // Writes these covariances, raised to their floors, and returns what it wrote.
  Covariances Raise(const Covariances& covariances, std::span<const ResolutionFloor> floors);
  bool IsFlat(size_t k, const Covariances& covariances) const;
  bool HasCollapsed(size_t k, std::span<const double> pooled) const;

  const Model& model_;
  const FormGroup& group_;
  std::span<double> parameters_;
  // These have an entry for each of the group's covariances.
  Covariances estimates_;
  Covariances before_;
  std::vector<double> shares_;
  std::vector<bool> is_raised_;
  bool holds_axes_ = false;
};

// Moves covariances that nearly have their forms, as after an extrapolation, onto those forms.
void RestoreForms(const Model& model, std::span<double> parameters);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_MSTEP_FORM_STEP_H_
