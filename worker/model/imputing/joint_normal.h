// The joint normal distribution of a few unknowns. MissingPredictors adds one unknown for each
// missing cell, and conditions them on the observed cells. Observing y is the update of a Kalman
// filter:
//
//   mean       += cov(x, y) (y - E[y]) / var(y)
//   covariance -= cov(x, y) cov(x, y)' / var(y)
#ifndef EMFOLD_WORKER_MODEL_IMPUTING_JOINT_NORMAL_H_
#define EMFOLD_WORKER_MODEL_IMPUTING_JOINT_NORMAL_H_

#include <vector>

#include "worker/base/random.h"

namespace emfold {

class JointNormal {
 public:
  // constant + the sum of slopes[i] * unknown i + normal noise.
  struct Combination {
    double constant = 0;
    // One for each unknown.
    std::vector<double> slopes;
    double noise_variance = 0;
  };

  int size() const { return static_cast<int>(means_.size()); }
  double mean(int unknown) const { return means_[unknown]; }

  // Adds a new unknown, which equals the combination.
  void Add(const Combination& combination);
  // Conditions the unknowns on the combination's value, and returns the log-density of that value.
  // The noise variance must be above 0.
  double Observe(const Combination& combination, double value);
  // Draws all the unknowns.
  std::vector<double> Sample(KeyedRandom& random) const;

 private:
  struct Moments {
    double mean;
    double variance;
    // With each unknown.
    std::vector<double> covariances;
  };

  Moments MomentsOf(const Combination& combination) const;

  std::vector<double> means_;
  std::vector<std::vector<double>> covariances_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_IMPUTING_JOINT_NORMAL_H_
