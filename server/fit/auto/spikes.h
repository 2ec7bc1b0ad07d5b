// Examines a fit against the steps of its columns. The race does so for each candidate, so that a
// density cannot beat a family of counts or labels by giving its values probabilities that add up
// to more than 1, as when a component sits on one value of a rating.
#ifndef EMFOLD_SERVER_FIT_AUTO_SPIKES_H_
#define EMFOLD_SERVER_FIT_AUTO_SPIKES_H_

#include <span>

#include "server/fit/auto/auto_column.h"
#include "worker/model/compiled/model.h"

namespace emfold {

struct Spikes {
  // What to subtract from the log-likelihood: each density's log mass (see lattice_mass.h), times
  // its weight. It is 0 for most fits.
  double gain = 0;
  // Whether most components each sit on one value of the same column, and so only restate it.
  bool restate_column = false;
};

// `statistics` are those of an E-step.
Spikes FindSpikes(const Model& model, std::span<const double> parameters,
                  std::span<const double> statistics, std::span<const AutoColumn> columns);

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_AUTO_SPIKES_H_
