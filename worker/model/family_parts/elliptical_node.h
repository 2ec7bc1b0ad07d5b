// EllipticalNode is the base class of the families whose density depends on a Mahalanobis distance:
// `mvn` with a full covariance, `student_t` and `multivariate_t`. It has their common M-step:
//
//   centre  = sum w u x / sum w u
//   scatter = sum w u (x - centre) (x - centre)' / sum w
//
// Here w is a row's weight. The factor u is 1 for a normal distribution; for a t distribution it is
// smaller the further out the row lies. The code calls w u the "scaled weight".
#ifndef EMFOLD_WORKER_MODEL_FAMILY_PARTS_ELLIPTICAL_NODE_H_
#define EMFOLD_WORKER_MODEL_FAMILY_PARTS_ELLIPTICAL_NODE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "emfold/v1/model.pb.h"
#include "worker/model/family_parts/covariance_layout.h"
#include "worker/model/family_parts/ellipsoid_block.h"
#include "worker/model/family_parts/leaf_node.h"
#include "worker/model/node/calibrated.h"
#include "worker/model/node/continuous.h"

namespace emfold {

// A subclass's coefficients must start with the Ellipsoid of its centre and scatter.
class EllipticalNode : public LeafNode, public Continuous, public Calibrated {
 public:
  // The order in which a subclass must list its parameters. Any of its own come last.
  enum ParameterIndex : uint8_t { kCentre, kScatter, kFirstOwnParameter };

  void Guess(const DataProfile& data_profile, double* parameters) const override;
  bool Refine(const Member& pooled, DataProfile& data_profile) const final;
  std::vector<double> Survey(const Member& pooled, std::vector<std::string>& warnings) const final;
  void Gradient(const double* statistics, const double* parameters,
                double* gradient) const override;
  void Confine(const Member& member) const override;
  void Recentre(const Member& member, double* moved) const override;
  void ExpectStatistics(const double* parameters, double* statistics) const final;
  double Penalty(const double* parameters, const Prior& prior) const final;
  double Mean(const double* parameters, int column) const final { return parameters[column]; }
  std::vector<double> Spread(const double* parameters) const final;
  bool RaiseSpread(std::span<const double> least, double* parameters) const final;

 protected:
  // The sums of w and of w u; a sum that only the t distribution's df needs; and from kMoments on,
  // the first and second moments about the centre, weighted by w u.
  enum Statistic : uint8_t { kWeight, kScaledWeight, kTailDeviance, kMoments };

  explicit EllipticalNode(const v1::ModelSpec& spec);

  int size() const { return size_; }
  const CovarianceLayout& layout() const { return layout_; }
  Needs BasicNeeds() const;

  virtual bool has_heavy_tails() const { return false; }
  // Convert between the parameter kScatter and the scatter matrix. By default layout() does.
  virtual SquareMatrix ReadScatter(const double* parameters) const;
  virtual void WriteScatter(const SquareMatrix& scatter, double* parameters) const;
  // The derivative of each entry of the scatter matrix in the same entry of the parameter.
  virtual double SlopeOfScatter(const double* /*parameters*/) const { return 1; }

  EllipsoidBlock Gather(const Frame& frame) const {
    return {frame.block, Input(), size_, frame.temporary, /*is_diagonal=*/!layout_.is_full()};
  }
  Ellipsoid EllipsoidIn(const double* coefficients) const {
    return {.values = coefficients, .size = size_};
  }

  template <typename T>
  BasicTile<T> SecondMoment(T* statistics) const {
    return {.data = statistics + kMoments + size_, .lines = size_, .stride = size_};
  }

  // Minus half the log of the scatter's determinant.
  double LogVolume(const double* parameters) const;

  // The M-step above, with the sum of the statistic `divisor` as the divisor of the scatter.
  // Returns whether a scatter reached the floor.
  bool UpdateEllipsoids(const UpdateGroup& group, Statistic divisor) const;

  // Draws centre + stretch * L z, for standard normal z.
  void DrawStretched(int copy, double stretch, Draw& draw) const;

 private:
  void Impute(const Frame& frame, ConstTile weights, Imputer& imputer) const final;
  void UpdateCentres(const UpdateGroup& group) const;
  // An entry of the lower triangle of the second moment, about the member's new centre.
  double RecentredSecondMoment(const Member& member, int i, int j) const;
  SquareMatrix ScatterAboutCentres(Members members, Statistic divisor) const;
  // The sum of squares that the prior's rows add.
  SquareMatrix PriorScatter(const double* centre, const Prior& prior) const;

  int size_;
  CovarianceLayout layout_;
  std::vector<std::string> names_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_FAMILY_PARTS_ELLIPTICAL_NODE_H_
