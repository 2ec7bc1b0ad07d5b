// Where the values of one copy of a factor analyser lie among the model's three arrays. A node
// without predictors has a Design of one slot, the constant, and its intercepts are its mean.
#ifndef EMFOLD_WORKER_MODEL_FACTORS_FACTOR_LAYOUT_H_
#define EMFOLD_WORKER_MODEL_FACTORS_FACTOR_LAYOUT_H_

#include <cstdint>

#include "emfold/v1/model.pb.h"
#include "worker/kernels/tile.h"
#include "worker/model/factors/factor_covariance.h"
#include "worker/model/factors/factor_spec.h"
#include "worker/model/node/predictors.h"
#include "worker/model/predictors/cross_products.h"
#include "worker/model/predictors/design.h"
#include "worker/model/predictors/predictor_summary.h"

namespace emfold {

// factor_covariance.h defines the probes and the basis.
template <typename T>
struct FactorCoefficients {
  // The log-density at the mean.
  T* peak;
  // What the kernels subtract from each column: its mean, or 0 if predictors give the mean.
  T* centre;
  T* noise_precisions;
  T* log_noise;
  BasicTile<T> probes;
  BasicTile<T> basis;
  // What Design::Prepare writes, with the slots negated so that adding the outputs subtracts them.
  T* lines;
};

// For the design matrix X, the weights W, and each row's residuals r from its mean. The statistics
// start with the CrossProducts X'WX, and end with those of any PredictorSummary.
template <typename T>
struct FactorStatistics {
  // r'WX, with a line for each column.
  BasicTile<T> first;
  // The diagonal of r'Wr, and r'Wr times the probes. See ScatterSketch.
  T* squares;
  BasicTile<T> probed;
};

class FactorLayout {
 public:
  explicit FactorLayout(const v1::ModelSpec& spec)
      : columns_(spec.columns_size()),
        factors_(FactorsOf(spec)),
        has_predictors_(HasPredictors(spec)),
        design_(spec),
        products_(design_) {}

  int columns() const { return columns_; }
  int factors() const { return factors_; }
  bool has_predictors() const { return has_predictors_; }
  const Design& design() const { return design_; }
  const CrossProducts& products() const { return products_; }

  // The indices of two parameters in the family's list, and their offsets.
  int loadings() const { return has_predictors_ ? 2 : 1; }
  int noise() const { return loadings() + 1; }
  int64_t loadings_at() const { return int64_t{columns_} * design_.slots(); }
  int64_t noise_at() const { return loadings_at() + entries(); }
  LinearLayout lines() const {
    return {.outputs = columns_,
            .coefficients_at = columns_,
            .stride = columns_,
            .means_at = noise_at() + columns_};
  }
  // Requires predictors.
  PredictorSummary summary() const {
    return {
        design_,
        {.parameter = noise() + 1, .means_at = lines().means_at, .statistics_at = summary_at()}};
  }
  ThinMatrix LoadingsIn(const double* parameters) const {
    return {columns_, factors_, parameters + loadings_at()};
  }
  FactorCovariance CovarianceIn(const double* parameters) const {
    return {LoadingsIn(parameters), parameters + noise_at()};
  }

  int64_t coefficient_count() const {
    return 1 + (3 * int64_t{columns_}) + (2 * entries()) + design_.PreparedSize(columns_);
  }
  template <typename T>
  FactorCoefficients<T> CoefficientsIn(T* values) const {
    const BasicTile<T> by_column = {.data = values + 1, .stride = columns_};
    return {.peak = values,
            .centre = by_column[0],
            .noise_precisions = by_column[1],
            .log_noise = by_column[2],
            .probes = TileAt(by_column[3], factors_),
            .basis = TileAt(by_column[3] + entries(), factors_),
            .lines = by_column[3] + (2 * entries())};
  }

  int64_t statistic_count() const {
    return summary_at() + (has_predictors_ ? summary().statistics() : 0);
  }
  template <typename T>
  FactorStatistics<T> StatisticsIn(T* values) const {
    const BasicTile<T> first = TileAt(values + products_.size(), design_.slots());
    return {.first = first,
            .squares = first[columns_],
            .probed = TileAt(first[columns_] + columns_, factors_)};
  }

 private:
  int64_t entries() const { return int64_t{columns_} * factors_; }
  int64_t summary_at() const {
    return products_.size() + (int64_t{columns_} * (design_.slots() + 1)) + entries();
  }
  template <typename T>
  BasicTile<T> TileAt(T* values, int width) const {
    return {.data = values, .lines = columns_, .stride = width};
  }

  int columns_;
  int factors_;
  bool has_predictors_;
  Design design_;
  CrossProducts products_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_FACTORS_FACTOR_LAYOUT_H_
