// Corrects the log-likelihood of a fit in which a component is narrower than the step of its
// column, as when it sits on one value of a rating. The race calls it for each candidate, so that a
// density cannot beat a family of counts or labels by giving a value a probability above 1.
#ifndef EMFOLD_SERVER_FIT_AUTO_SPIKES_H_
#define EMFOLD_SERVER_FIT_AUTO_SPIKES_H_

#include <span>

#include "server/fit/auto/auto_column.h"
#include "worker/model/compiled/model.h"

namespace emfold {

// What to subtract from the log-likelihood: LogMassOnLattice for each column of each continuous
// unit, times the unit's weight in the `statistics` of an E-step. It is 0 for most fits.
double GainFromSpikes(const Model& model, std::span<const double> parameters,
                      std::span<const double> statistics, std::span<const AutoColumn> columns);

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_AUTO_SPIKES_H_
