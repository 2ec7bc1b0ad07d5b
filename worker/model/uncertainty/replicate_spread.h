// Turns the bootstrap's refits into standard errors and intervals. An error is the standard
// deviation of a value over the refits, after any label switching has been undone.
//
// An interval has the form that the other methods give it. With a few hundred replicates, that
// covers better than their percentiles do, above all for a variance.
#ifndef EMFOLD_WORKER_MODEL_UNCERTAINTY_REPLICATE_SPREAD_H_
#define EMFOLD_WORKER_MODEL_UNCERTAINTY_REPLICATE_SPREAD_H_

#include <cstdint>
#include <vector>

#include "worker/model/compiled/distribution.h"
#include "worker/model/mstep/estimator.h"
#include "worker/model/uncertainty/parameter_errors.h"

namespace emfold {

class ReplicateSpread {
 public:
  // `fitted` must outlive this. It was fitted to this many rows.
  ReplicateSpread(const Distribution& fitted, double rows);

  void Add(const Estimate& refit);
  int replicates() const { return replicates_; }
  // Requires at least two replicates.
  ParameterErrors Errors(double level) const;

  void Serialise(auto& archive) { archive(replicates_, means_, squares_, is_floored_); }

 private:
  bool IsOnBoundary(const ParameterBlock& block, int64_t entry, double error) const;

  const Distribution& fitted_;
  double rows_;
  int replicates_ = 0;
  // Welford's running mean and sum of squared deviations, of each value minus the fit's.
  std::vector<double> means_;
  std::vector<double> squares_;
  // For each unit, whether its variance was at a floor in some refit.
  std::vector<uint8_t> is_floored_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_UNCERTAINTY_REPLICATE_SPREAD_H_
