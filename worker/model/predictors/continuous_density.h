// ContinuousDensity is the base class of the RowDensity of every continuous family. It adds
// the log of each tail of the distribution, which Censored needs, and the loops over a block's
// rows.
#ifndef EMFOLD_WORKER_MODEL_PREDICTORS_CONTINUOUS_DENSITY_H_
#define EMFOLD_WORKER_MODEL_PREDICTORS_CONTINUOUS_DENSITY_H_

#include <array>
#include <cmath>
#include <cstdint>

#include "worker/model/node/node.h"
#include "worker/model/predictors/row_density.h"

namespace emfold {

class ContinuousDensity : public RowDensity {
 public:
  // P(X < x) and P(X > x).
  enum class Tail : uint8_t { kLower, kUpper };

  struct Cell {
    double x;
    // For a family that derives it.
    double log_x;
  };

  // One row's values for the lines of Derivatives.
  struct RowDerivatives {
    Coordinates gradient = {};
    std::array<double, kMaxCoordinates*(kMaxCoordinates + 1) / 2> curvature = {};
  };

  // Whether a number lies in the support. Any other is below it, unless it is above 0.
  virtual bool Admits(double /*x*/) const { return true; }

  // These two require a cell in the support.
  virtual double LogTail(Cell cell, const Coordinates& at, Tail tail) const = 0;
  // By default it takes central differences of LogTail, of the fourth order for the gradient. The
  // incomplete gamma and beta functions have no closed derivatives in their shapes.
  virtual RowDerivatives DifferentiateTail(Cell cell, const Coordinates& at, Tail tail) const;

  static Cell CellOf(const Rows& rows, int i) {
    return {.x = rows.cells[i], .log_x = rows.derived == nullptr ? 0 : rows.derived[i]};
  }
  void Write(const RowDerivatives& row, int i, const Derivatives& derivatives) const {
    const int size = coordinates();
    for (int a = 0; a < size; ++a) derivatives.gradient[a][i] = row.gradient[a];
    for (int at = 0; at < size * (size + 1) / 2; ++at)
      derivatives.curvature[at][i] = row.curvature[at];
  }

 protected:
  // How far each coordinate can move before a tail changes much.
  virtual Coordinates Scales(const Coordinates& at) const { return {Width(at), 1, 1}; }

  // For Score and Differentiate. They call of_row(cell, eta) for each cell in the support.
  template <typename OfRow>
  void ScoreEach(const Rows& rows, double* scores, OfRow of_row) const {
    for (int i = 0; i < rows.rows; ++i) {
      if (std::isnan(rows.cells[i])) continue;
      scores[i] += Admits(rows.cells[i]) ? of_row(CellOf(rows, i), rows.eta[i]) : kImpossible;
    }
  }
  template <typename OfRow>
  void DifferentiateEach(const Rows& rows, const Derivatives& derivatives, OfRow of_row) const {
    for (int i = 0; i < rows.rows; ++i) {
      const bool counts = !std::isnan(rows.cells[i]) && Admits(rows.cells[i]);
      Write(counts ? of_row(CellOf(rows, i), rows.eta[i]) : RowDerivatives(), i, derivatives);
    }
  }
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_PREDICTORS_CONTINUOUS_DENSITY_H_
