// The M-step of a QuadraticModel: one safeguarded Newton step, d = inverse(H + D) g, for a whole
// UpdateGroup. It honours ties, held parameters and the prior on the coefficients. See Lange, "A
// gradient algorithm locally equivalent to the EM algorithm", 1995.
//
// The diagonal D limits the unknowns whose curvature is too small for their gradient. The step is
// then shortened to a trust region. Neither moves the fixed point, at which g = 0.
#ifndef EMFOLD_WORKER_MODEL_PREDICTORS_NEWTON_STEP_H_
#define EMFOLD_WORKER_MODEL_PREDICTORS_NEWTON_STEP_H_

#include <string>
#include <vector>

#include "worker/model/node/update_group.h"
#include "worker/model/predictors/quadratic_model.h"

namespace emfold {

struct NewtonOptions {
  // The size of an ordinary change in an output, or in a constant that may be any real number. It
  // is 1 on the scale of a log or a logit.
  double unit = 1;
  // How many of the first outputs stay as they are. If the first outcome of a multinomial logit is
  // impossible, pass the index of the first possible one, which then acts as the reference.
  int held_outputs = 0;
};

// Returns the slope g'd along the step, which is about twice the gain that it expects.
double TakeNewtonStep(const QuadraticModel& model, const UpdateGroup& group,
                      const NewtonOptions& options = {});

// For Calibrated::Refine: takes a step towards the pooled fit, or goes half of the way back if the
// last one overshot. Returns whether another pass is needed. `memory` must start empty and be kept
// between the passes; DataProfile::survey serves.
bool RefineByNewton(const QuadraticModel& model, const Member& pooled, std::vector<double>& memory,
                    const NewtonOptions& options = {});

// For Calibrated::Warnings: warns if the likelihood has no maximum, but only rises as some
// coefficients grow without limit (Albert and Anderson, 1984). `sums` are the statistics of the
// PredictorSummary, and `outcome` names what is predicted, such as "the components".
std::vector<std::string> WarnOfSeparation(const QuadraticModel& model, const Member& fitted,
                                          const double* sums, const std::string& outcome,
                                          const NewtonOptions& options = {});

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_PREDICTORS_NEWTON_STEP_H_
