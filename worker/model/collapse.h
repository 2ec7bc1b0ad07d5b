// Tells a spurious optimum from a sound one. A component that shrinks onto a few rows can raise the
// likelihood without limit, so such a fit must lose however high it scores.
#ifndef EMFOLD_WORKER_MODEL_COLLAPSE_H_
#define EMFOLD_WORKER_MODEL_COLLAPSE_H_

#include <optional>
#include <span>
#include <string>

#include "worker/model/estimator.h"

namespace emfold {

// What has collapsed, if anything. `statistics` were taken under the estimate.
std::optional<std::string> FindCollapse(const Model& model, const Estimate& estimate,
                                        std::span<const double> statistics,
                                        const DataSummary& data);

// The part of that which needs no floor and no count of the rows.
std::optional<std::string> FindEmptyComponent(const Model& model, const double* parameters,
                                              const double* statistics, double least_weight);

// Whether the components have come to coincide, which shrinks K as surely as an empty one does.
bool MatchesOneComponent(double log_likelihood, double pooled_log_likelihood,
                         const DataSummary& data);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_COLLAPSE_H_
