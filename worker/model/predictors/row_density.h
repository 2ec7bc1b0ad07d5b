// A RowDensity is a distribution of one numeric column whose parameters may differ from row to row.
// It is all that a family supplies in order to take predictors, an exposure or censoring: the
// Regression node does the rest, and Censored wraps any continuous one.
//
// It works in unconstrained coordinates. Coordinate 0 is the linear predictor eta, which is the
// link of the mean: log(rate) for a Poisson. The others are the same for every row, such as
// log(shape). See McCullagh and Nelder, "Generalized Linear Models", 1989.
#ifndef EMFOLD_WORKER_MODEL_PREDICTORS_ROW_DENSITY_H_
#define EMFOLD_WORKER_MODEL_PREDICTORS_ROW_DENSITY_H_

#include <array>

#include "worker/base/random.h"
#include "worker/kernels/tile.h"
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

  virtual ~RowDensity() = default;

  virtual int coordinates() const = 0;
  virtual int working_lines() const { return 0; }

  // Converts from and to the parameters that the family has without predictors.
  virtual Coordinates ToCoordinates(const double* parameters) const = 0;
  virtual void FromCoordinates(const Coordinates& at, double* parameters) const = 0;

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
