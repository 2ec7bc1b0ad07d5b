// The Regression node itself. regression_node.h says what it models, and how a family gets one.
//
// Its statistics are those of a PredictorSummary, the sum of the exposures or trials, and a
// QuadraticModel. With predictors, eta is that model's one output. Without any, every coordinate of
// the density is one of its constants.
#ifndef EMFOLD_WORKER_MODEL_PREDICTORS_ROW_REGRESSION_H_
#define EMFOLD_WORKER_MODEL_PREDICTORS_ROW_REGRESSION_H_

#include <cmath>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "worker/model/family_parts/leaf_node.h"
#include "worker/model/node/calibrated.h"
#include "worker/model/node/continuous.h"
#include "worker/model/node/covariate_reader.h"
#include "worker/model/predictors/design.h"
#include "worker/model/predictors/design_block.h"
#include "worker/model/predictors/newton_step.h"
#include "worker/model/predictors/predictor_summary.h"
#include "worker/model/predictors/quadratic_model.h"
#include "worker/model/predictors/row_density.h"

namespace emfold {

class Regression : public LeafNode, public Calibrated {
 public:
  // `plain` is the family's node without covariates. It is null if the spec has predictors.
  Regression(const v1::ModelSpec& spec, std::unique_ptr<RowDensity> density,
             std::unique_ptr<Node> plain);

  // The E-step and sampling, in row_regression.cc.
  Needs needs() const override;
  void Prepare(const double* parameters, double* coefficients) const override;
  void Score(const Frame& frame, Tile scores) const override;
  void Accumulate(const Frame& frame, ConstTile weights, const double* totals) const override;
  void Sample(int copy, Draw& draw) const override;
  void Impute(const Frame& frame, ConstTile weights, Imputer& imputer) const override;

  // The M-step, in row_regression_update.cc.
  void Guess(const DataProfile& data_profile, double* parameters) const override;
  bool Update(const UpdateGroup& group) const override;
  void Gradient(const double* statistics, const double* parameters,
                double* gradient) const override;
  void ExpectStatistics(const double* parameters, double* statistics) const override;
  void Recentre(const Member& member, double* moved) const override;
  double Penalty(const double* parameters, const Prior& prior) const override;
  void Confine(const Member& member) const override;
  absl::Status CheckData(const Member& pooled) const override;
  bool Refine(const Member& pooled, DataProfile& data_profile) const override;
  std::vector<double> Survey(const Member& pooled,
                             std::vector<std::string>& warnings) const override;
  std::vector<std::string> Warnings(const Member& fitted) const override;

 protected:
  const RowDensity& density() const { return *density_; }
  bool has_predictors() const { return model_.outputs() > 0; }
  // The coordinates at the predictors' means and the mean exposure.
  RowDensity::Coordinates Typical(const double* parameters) const;
  double TypicalMean(const double* parameters) const;
  // Raises the square of the density's Width to `least`. Returns whether it was lower.
  bool Widen(double least, double* parameters) const;

 private:
  // A block's rows, and the lines that hold them.
  struct Batch {
    DesignBlock design;
    RowDensity::Rows rows;
    Tile eta;
    // The exposures or trials, and the logs of the exposures. Each may be null.
    const double* sizes = nullptr;
    const double* offsets = nullptr;
    RowDensity::Derivatives derivatives;
  };

  int64_t size_sum_at() const { return summary_.statistics(); }
  const QuadraticModel::Constant& ConstantOf(int coordinate) const {
    return model_.constants()[coordinate - model_.outputs()];
  }

  // The mean of the exposures or trials, or 1.
  double MeanSize(const double* parameters) const;
  // `eta` counts only if there are predictors, and `size` only if it is an exposure.
  RowDensity::Coordinates CoordinatesAt(const double* parameters, double eta, double size) const;
  Batch Gather(const Frame& frame) const;
  void SetCopy(const double* coefficients, Batch& batch) const;

  NewtonOptions OptionsFor(const Member& member) const;
  // Holds each constant that is at a limit and would move beyond it.
  std::vector<Member> HoldAtLimits(const UpdateGroup& group) const;
  // Returns whether the spread is at its floor.
  bool KeepWithinLimits(const UpdateGroup& group) const;
  std::vector<double> StatisticsWithPrior(const Member& member) const;

  std::string column_;
  std::unique_ptr<RowDensity> density_;
  std::unique_ptr<Node> plain_;
  CovariateReader reader_;
  Design design_;
  PredictorSummary summary_;
  QuadraticModel model_;
  // How far before the end of the inputs these lie, or 0. A "size" is an exposure or trials.
  int size_from_end_ = 0;
  int censoring_from_end_ = 0;
  bool has_exposure_ = false;
  // The offset of the mean size, which is the last parameter.
  int64_t mean_size_at_;
};

// For a density that can collapse onto a few rows. Its spread is the square of its Width.
class ContinuousRegression : public Regression, public Continuous {
 public:
  using Regression::Regression;

  double Mean(const double* parameters, int /*column*/) const override {
    return TypicalMean(parameters);
  }
  std::vector<double> Spread(const double* parameters) const override {
    return {std::pow(density().Width(Typical(parameters)), 2)};
  }
  bool RaiseSpread(std::span<const double> least, double* parameters) const override {
    return Widen(least[0], parameters);
  }
  bool SpreadIsOnOwnScale() const override { return true; }
  double SpreadPerVariance(const double* parameters) const override {
    return std::pow(density().CellsPerEta(Typical(parameters)), -2);
  }
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_PREDICTORS_ROW_REGRESSION_H_
