// The E-step arithmetic of EllipticalNode: Mahalanobis distances and second moments for a block of
// rows, some of whose cells may be missing.
//
// An "ellipsoid" is a centre and a scatter matrix, in the form that scoring needs. With scatter = L
// L', a row's squared distance is |inverse(L) (x - centre)|^2.
#ifndef EMFOLD_WORKER_MODEL_FAMILY_PARTS_ELLIPSOID_BLOCK_H_
#define EMFOLD_WORKER_MODEL_FAMILY_PARTS_ELLIPSOID_BLOCK_H_

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "worker/base/random.h"
#include "worker/kernels/centred.h"
#include "worker/model/math/linear_algebra.h"
#include "worker/model/node/family.h"
#include "worker/model/node/node.h"

namespace emfold {

// A view of an ellipsoid's values among a node's coefficients.
template <typename T>
struct BasicEllipsoid {
  static int64_t Length(int64_t size) { return 1 + size + (2 * size * size); }

  // Minus half the log of the determinant.
  T& log_volume() const { return values[0]; }
  T* centre() const { return values + 1; }
  // The whitener is inverse(L), and the precision is inverse(scatter).
  BasicTile<T> whitener() const { return {.data = centre() + size, .lines = size, .stride = size}; }
  BasicTile<T> precision() const { return whitener().Lines(size, size); }

  T* values;
  int size;
};

using Ellipsoid = BasicEllipsoid<const double>;

void PrepareEllipsoid(const double* centre, const SquareMatrix& scatter,
                      BasicEllipsoid<double> out);

// Draws L z, for standard normal z.
std::vector<double> DrawGaps(Ellipsoid ellipsoid, KeyedRandom& random);

// A normal distribution, as the regression of each column on those before it.
std::vector<LinearEquation> EquationsOfNormal(const double* mean, const SquareMatrix& covariance);

// A block of several columns, with its incomplete rows grouped by which cells are missing.
//
// Let P be the precision, d = x - centre, M a row's missing cells and O its observed ones. Then d_M
// has the conditional mean -inverse(P_MM) P_MO d_O, and the conditional covariance inverse(P_MM).
// With the missing cells set to that mean, the row's distance equals the distance of its observed
// cells alone, so the kernels for complete rows can do the rest.
class EllipsoidBlock {
 public:
  static int LinesNeeded(int size) { return 2 * size; }

  // If every scatter `is_diagonal`, it skips the products of different columns, and so adds only
  // the diagonal of the second moment.
  EllipsoidBlock(const Block& block, int first_input, int size, Tile lines,
                 bool is_diagonal = false);

  struct Pattern {
    std::vector<int> missing;
    std::vector<int> rows;
    // For the current ellipsoid: the conditional covariance of the missing cells, and what to add
    // to log_volume to get that of the observed cells.
    std::vector<double> covariance;
    double log_volume = 0;
  };

  const std::vector<Pattern>& patterns() const { return patterns_; }

  // Makes this the ellipsoid for the calls below, and sets the missing cells to their conditional
  // means.
  void SetEllipsoid(Ellipsoid ellipsoid);
  ConstTile cells() const { return x_; }

  // scores[i] += peak - distance_i^2 / 2.
  void AddHalfDistances(double peak, double* scores) const;
  // scores[i] += the normal log-density of row i's observed cells.
  void AddNormalLogDensities(double* scores) const;

  // Adds the first and second moments about the centre, weighting the rows by `scaled_weights`.
  // Adds the conditional covariance of the missing cells to the second, weighted by `weights`.
  void Accumulate(const double* scaled_weights, const double* weights, double* first,
                  Tile second) const;
  // The last part alone.
  void AddMissingCovariance(const double* weights, Tile second) const;

 private:
  void FindPatterns();
  kernels::Cells Column(int column) const {
    return {.values = x_[column], .rows = rows_, .may_be_missing = false};
  }
  std::array<double, kernels::kParabolaSize> ParabolaOf(int column, double peak) const;
  void Impute(const Pattern& pattern);

  Tile x_;
  Tile temporary_;
  int rows_;
  bool is_diagonal_;
  std::vector<Pattern> patterns_;
  Ellipsoid ellipsoid_ = {};
  std::vector<double> gradient_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_FAMILY_PARTS_ELLIPSOID_BLOCK_H_
