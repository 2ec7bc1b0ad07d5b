// IndependentGaussians is the node for normal columns with no correlation. It serves `gaussian`,
// `mvn` with a diagonal or spherical covariance, and `lognormal`.
//
// Each column's statistics are the sums of w, w d and w d^2, where d = x - the current mean. The
// M-step sets the mean and the variance to the weighted mean and variance of the cells.
#ifndef EMFOLD_WORKER_MODEL_FAMILY_PARTS_INDEPENDENT_GAUSSIANS_H_
#define EMFOLD_WORKER_MODEL_FAMILY_PARTS_INDEPENDENT_GAUSSIANS_H_

#include <cstdint>
#include <vector>

#include "worker/model/family_parts/leaf_node.h"
#include "worker/model/node/continuous.h"

namespace emfold {

// The parameters are the means, and then a variance for each column or, if `spherical`, one for
// all.
class IndependentGaussians : public NumericNode, public Continuous {
 public:
  IndependentGaussians(int columns, bool spherical)
      : columns_(columns), columns_per_variance_(spherical ? columns : 1) {}

  Needs needs() const override;
  void Prepare(const double* parameters, double* coefficients) const override;
  void Score(const Frame& frame, Tile scores) const override;
  void Accumulate(const Frame& frame, ConstTile weights, const double* totals) const override;
  bool Update(const UpdateGroup& group) const override;
  void Gradient(const double* statistics, const double* parameters,
                double* gradient) const override;
  void Recentre(const Member& member, double* moved) const override;
  void ExpectStatistics(const double* parameters, double* statistics) const override;
  double Penalty(const double* parameters, const Prior& prior) const override;
  void Sample(int copy, Draw& draw) const override;
  void Guess(const DataProfile& data_profile, double* parameters) const override;
  double Mean(const double* parameters, int column) const override { return parameters[column]; }
  std::vector<double> Spread(const double* parameters) const override;
  bool RaiseSpread(std::span<const double> least, double* parameters) const override;
  double WeightOfVariance(const double* statistics, int value) const override;

 protected:
  // The values that are normally distributed, and their summary over all the data. By default they
  // are the cells themselves.
  virtual kernels::Cells Values(const Block& block, int column) const;
  virtual ColumnSummary OverallSummary(const DataProfile& data_profile, int column) const;

 private:
  // The position of a column's variance among the parameters.
  int64_t VarianceOf(int column) const { return columns_ + (column / columns_per_variance_); }
  ConstTile Parabolas(const Frame& frame, int64_t column) const;
  void UpdateMean(Members sharing, int column) const;
  bool UpdateVariance(Members sharing, int first_column) const;

  int columns_;
  int columns_per_variance_;
};

// One column's weighted moments about `centre`, as kernels::AccumulateMoments leaves them.
struct ColumnMoments {
  double centre;
  double weight;
  double first;
  double second;

  static ColumnMoments Of(const double* statistics, int64_t column, double centre) {
    const double* sums = statistics + (column * kernels::kMomentsSize);
    return {.centre = centre,
            .weight = sums[kernels::kWeight],
            .first = sums[kernels::kFirstMoment],
            .second = sums[kernels::kSecondMoment]};
  }

  // The sums of w (x - point) and of w (x - point)^2.
  double FirstAbout(double point) const { return first - (weight * (point - centre)); }
  double SecondAbout(double point) const {
    return second - ((point - centre) * (first + FirstAbout(point)));
  }
  void WriteAbout(double point, int64_t column, double* statistics) const {
    double* sums = statistics + (column * kernels::kMomentsSize);
    sums[kernels::kFirstMoment] = FirstAbout(point);
    sums[kernels::kSecondMoment] = SecondAbout(point);
  }
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_FAMILY_PARTS_INDEPENDENT_GAUSSIANS_H_
