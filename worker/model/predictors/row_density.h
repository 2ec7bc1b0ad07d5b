// A RowDensity is a distribution of one numeric column whose parameters may differ from row to row.
// It is all that a family supplies in order to take predictors, an exposure or censoring: the
// Regression node does the rest, and Censored wraps any continuous one.
//
// It works in unconstrained coordinates. Coordinate 0 is the linear predictor eta, which is the
// link of the mean: log(rate) for a Poisson. The others are the same for every row, and each is the
// log of a parameter, such as log(shape). See McCullagh and Nelder, "Generalized Linear Models",
// 1989. The densities are in densities/.
#ifndef EMFOLD_WORKER_MODEL_PREDICTORS_ROW_DENSITY_H_
#define EMFOLD_WORKER_MODEL_PREDICTORS_ROW_DENSITY_H_

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "worker/base/random.h"
#include "worker/kernels/tile.h"
#include "worker/model/node/parameter.h"
#include "worker/model/node/update_group.h"

namespace emfold {

class RowDensity {
 public:
  static constexpr int kMaxCoordinates = 3;
  using Coordinates = std::array<double, kMaxCoordinates>;

  // A block's rows under one copy. Each array has `rows` values, a multiple of kRowGroup.
  struct Rows {
    int rows;
    // NaN for a row that adds nothing: padding, or one whose cell or covariate is missing.
    const double* cells;
    // The first of Family::derived at each cell, if there is one.
    const double* derived;
    // Finite. It includes the log of any exposure.
    const double* eta;
    // Coordinate 0 is not read.
    Coordinates shared;
    // Null unless the node has trials=COL, or censored=COL.
    const double* trials;
    const double* censoring;
    // working_lines() lines that any call may overwrite.
    Tile temporary;

    Coordinates At(int row) const { return {eta[row], shared[1], shared[2]}; }
  };

  // Each row's derivatives of its log-density. They are 0 for a row that adds nothing or lies
  // outside the support.
  struct Derivatives {
    // A line for each coordinate.
    Tile gradient;
    // Minus the second derivatives, with line a (a + 1) / 2 + b for coordinates a >= b. Their
    // expected values may stand in, where those make Newton's step safer.
    Tile curvature;
  };

  // How one of the parameters that the family has without predictors gives one coordinate.
  struct Link {
    enum class Function : uint8_t { kIdentity, kLog, kMinusLog, kLogit, kMinusLogit };

    int coordinate;
    Function function;

    // Finite, even for a value on the edge of its domain.
    double ToCoordinate(double value) const;
    double ToValue(double at) const;
    // The derivative of the coordinate in the value. It is 0 on the edge of the domain.
    double Slope(double value) const;
  };

  // The range within which an M-step keeps the coordinates. Those of coordinate 0 are not read.
  struct Limits {
    Coordinates least = {-kMaxExponent, -kMaxExponent, -kMaxExponent};
    Coordinates most = {kMaxExponent, kMaxExponent, kMaxExponent};
  };

  // Densities clamp the argument of exp to this size, so that squares and sums stay finite.
  static constexpr double kMaxExponent = 300;
  static double BoundedExp(double x) {
    return std::exp(std::clamp(x, -kMaxExponent, kMaxExponent));
  }

  virtual ~RowDensity() = default;

  // One for each parameter that the family has without predictors, in the family's order. They
  // apply only to a node that has none.
  virtual std::span<const Link> links() const = 0;
  // The parameters that follow `coefficients` in a node with predictors. Coordinate 1 + j is the
  // log of the jth. Only the first can have the role kSpread.
  virtual std::vector<ParameterInfo> shared_parameters() const { return {}; }

  int coordinates() const { return static_cast<int>(links().size()); }
  virtual int working_lines() const { return 0; }

  // About how far eta must move to shift a row by one standard deviation. It is the scale of a
  // location family. A family of counts, and one with no shared coordinate, give 1.
  virtual double Width(const Coordinates& /*at*/) const { return 1; }
  // The squared Width is about proportional to exp(spread_power() * coordinate 1). It is 0 for a
  // density that cannot collapse onto a few rows.
  virtual double spread_power() const { return 0; }
  // The derivative of the typical cell in eta. Times Width, it is about the cells' standard
  // deviation.
  virtual double CellsPerEta(const Coordinates& /*at*/) const { return 1; }

  // The limits at a typical row. If spread_power() is not 0, a copy whose coordinate 1 is at the
  // limit on its narrow side has collapsed.
  virtual Limits LimitsAt(const Coordinates& /*at*/, const ColumnSummary& /*column*/) const {
    return {};
  }

  // Valid coordinates near a column's cells, for an exposure of 1.
  virtual Coordinates Guess(const ColumnSummary& column) const = 0;

  // scores[i] += the log-density of row i, with every constant.
  virtual void Score(const Rows& rows, double* scores) const = 0;
  virtual void Differentiate(const Rows& rows, const Derivatives& derivatives) const = 0;

  // These describe one row. `trials` is that of trials=COL, and is otherwise not read.
  virtual double Mean(const Coordinates& at, double trials) const = 0;
  virtual double Sample(const Coordinates& at, double trials, KeyedRandom& random) const = 0;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_PREDICTORS_ROW_DENSITY_H_
