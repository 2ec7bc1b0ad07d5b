#include "worker/model/node/loadings_manifold.h"

#include <algorithm>
#include <cmath>

namespace emfold {
namespace {

using Values = std::span<const double>;
using Output = std::span<double>;

ThinMatrix MatrixOf(Values values, int width) {
  return {static_cast<int>(values.size()) / width, width, values.data()};
}

// For each row, how many of its first entries are free. Holding the rest leaves no rotation. As in
// Gaussian elimination, each factor's pivot is the row that loads most on what is left of it.
std::vector<int> CountFreeEntries(ThinMatrix left) {
  std::vector<int> counts(left.rows(), left.width());
  for (int k = 0; k + 1 < left.width(); ++k) {
    const auto size = [&](int j) { return counts[j] < left.width() ? -1 : std::abs(left[j][k]); };
    int pivot = 0;
    for (int j = 1; j < left.rows(); ++j) {
      if (size(j) > size(pivot)) pivot = j;
    }
    counts[pivot] = k + 1;
    for (int j = 0; j < left.rows() && left[pivot][k] != 0; ++j) {
      const double multiple = j == pivot ? 0 : left[j][k] / left[pivot][k];
      for (int later = k + 1; later < left.width(); ++later)
        left[j][later] -= multiple * left[pivot][later];
    }
  }
  return counts;
}

class Loadings final : public Manifold {
 public:
  absl::Status Check(Values values, int width) const override {
    return Of(Domain::kReal).Check(values, width);
  }
  int64_t Dimension(int64_t size, int width, Values /*start*/) const override {
    return size - (int64_t{width} * (width - 1) / 2);
  }
  bool is_logarithmic() const override { return false; }

  void ToFree(Values values, int /*width*/, Output free) const override {
    std::ranges::copy(values, free.begin());
  }
  void FromFree(Values free, int width, Output values) const override {
    const ThinMatrix rotated = RotateToPrincipalAxes(MatrixOf(free, width));
    std::ranges::copy(rotated.values(), values.begin());
  }
  std::vector<int64_t> MinimalEntries(Values values, int width) const override {
    std::vector<int64_t> entries;
    for (int64_t first = 0; const int count : CountFreeEntries(MatrixOf(values, width))) {
      for (int k = 0; k < count; ++k) entries.push_back(first + k);
      first += width;
    }
    return entries;
  }
  // For the values L = X V and a derivative G by them, the derivative by X is (G + L Z) V'. Here
  // Z[a][b] = (K[a][b] - K[b][a]) / (square of b - square of a), with K = L' G, accounts for V.
  void GradientToFree(Values free, Values values, int width, Output gradient) const override {
    const ThinMatrix unrotated = MatrixOf(free, width);
    const PrincipalAxes axes = FindPrincipalAxes(unrotated, unrotated);
    const ThinMatrix loadings = MatrixOf(values, width);
    ThinMatrix by_values = MatrixOf(gradient, width);
    const ThinMatrix products = CrossProduct(loadings, by_values);
    ThinMatrix turn(width, width);
    for (int a = 0; a < width; ++a) {
      for (int b = 0; b < width; ++b) {
        const double gap = axes.squares[b] - axes.squares[a];
        if (gap != 0) turn[a][b] = (products[a][b] - products[b][a]) / gap;
      }
    }
    by_values.Add(1, Product(loadings, turn));
    const ThinMatrix by_free = Product(by_values, Transposed(axes.rotation));
    std::ranges::copy(by_free.values(), gradient.begin());
  }
  Bounds BoundsOf(int64_t /*entry*/, int /*width*/) const override {
    return {.low = -HUGE_VAL, .high = HUGE_VAL};
  }
  void Sensitivities(Values /*values*/, int /*width*/, Output out) const override {
    std::ranges::fill(out, 0.0);
  }
};

}  // namespace

const Manifold& LoadingsManifold() {
  static const auto& manifold = *new Loadings;
  return manifold;
}

ThinMatrix RotateToPrincipalAxes(const ThinMatrix& loadings) {
  return Product(loadings, FindPrincipalAxes(loadings, loadings).rotation);
}

}  // namespace emfold
