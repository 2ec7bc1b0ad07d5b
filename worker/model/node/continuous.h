// Continuous is the role of a family that has a density. Such a component can collapse onto a few
// rows while its likelihood grows without bound. The guards against that in mstep/, the
// acceleration of EM and the split-and-merge moves measure and widen a component through this
// interface.
//
// A "spread" is a variance for each column. If the family's kSpread parameter has the domain
// kCovariance, it is the columns' covariance matrix instead.
#ifndef EMFOLD_WORKER_MODEL_NODE_CONTINUOUS_H_
#define EMFOLD_WORKER_MODEL_NODE_CONTINUOUS_H_

#include <span>
#include <vector>

namespace emfold {

class Continuous {
 public:
  virtual ~Continuous() = default;

  // A copy's mean in one of its columns. For angles and unit vectors it is the mean direction, and
  // for a t distribution the location.
  virtual double Mean(const double* parameters, int column) const = 0;

  virtual std::vector<double> Spread(const double* parameters) const = 0;

  // Widens a copy just enough that its spread reaches `least`, which has the shape of a spread. It
  // changes only parameters whose role is kSpread. Returns whether it changed any.
  virtual bool RaiseSpread(std::span<const double> least, double* parameters) const = 0;

  // The weight of the rows behind one value of the kSpread parameter, from a copy's statistics. By
  // default it is their total weight, which comes first.
  virtual double WeightOfVariance(const double* statistics, int /*value*/) const {
    return *statistics;
  }

  // Whether the spread measures something other than the cells, such as their logs or their
  // residuals. It can then be compared only within the family.
  virtual bool SpreadIsOnOwnScale() const { return false; }

  // The spread at which the density peaks about as high as a normal density of variance 1. It
  // converts a floor on the variance of the cells to a floor on the spread.
  virtual double SpreadPerVariance(const double* /*parameters*/) const { return 1; }
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_NODE_CONTINUOUS_H_
