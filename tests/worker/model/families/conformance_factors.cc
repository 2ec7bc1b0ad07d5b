// The conformance cases of factor analysers.
#include <string>
#include <vector>

#include "tests/worker/model/families/conformance_cases.h"

namespace emfold {
namespace {

using Vector = std::vector<double>;

// Over the columns a, b, c and so on, as each one's density given those before it. `factors` has
// the loadings of each factor.
double FactorDensity(const Row& row, Vector mean, const std::vector<Vector>& factors,
                     const Vector& noise) {
  const size_t size = noise.size();
  std::vector<Vector> covariance(size, Vector(size));
  for (size_t i = 0; i < size; ++i) {
    covariance[i][i] = noise[i];
    for (const Vector& factor : factors) {
      for (size_t j = 0; j < size; ++j) covariance[i][j] += factor[i] * factor[j];
    }
  }
  double density = 1;
  for (size_t k = 0; k < size; ++k) {
    const double x = row.at(std::string(1, static_cast<char>('a' + k)));
    density *= Normal(x, mean[k], covariance[k][k]);
    for (size_t i = k + 1; i < size; ++i) {
      const double slope = covariance[i][k] / covariance[k][k];
      mean[i] += slope * (x - mean[k]);
      for (size_t j = k + 1; j < size; ++j) covariance[i][j] -= slope * covariance[k][j];
    }
  }
  return density;
}

}  // namespace

std::vector<ConformanceCase> FactorCases() {
  return {
      {.name = "mvn_factors",
       .truth = "mvn(a, b, c, d, e, f, factors=2, mean=[3, -2, 4, 5, -3, 2], "
                "loadings=[[3, 1], [3, -1], [2, 1], [2, -1], [1, 2], [2, -1]], "
                "noise=[1, 2, 1, 1.5, 2, 1])",
       .to_fit = "mvn(a, b, c, d, e, f, factors=2)",
       .free_parameters = 23,
       .density =
           [](const Row& row) {
             return FactorDensity(row, {3, -2, 4, 5, -3, 2},
                                  {{3, 3, 2, 2, 1, 2}, {1, -1, 1, -1, 2, -1}},
                                  {1, 2, 1, 1.5, 2, 1});
           }},
      {.name = "tied_loadings",
       .truth = "mixture(mvn(a, b, c, factors=1, mean=[-5, 4, 3], loadings=[[1], [1], [1.5]], "
                "noise=[1, 2, 2]), mvn(a, b, c, factors=1, mean=[4, -5, 6], "
                "loadings=[[1], [1], [1.5]], noise=[2, 1, 3]), weights=[0.7, 0.3])",
       .to_fit = "mixture(2, mvn(a, b, c, factors=1, tie=[loadings]))",
       .free_parameters = 16,
       .density =
           [](const Row& row) {
             return (0.7 * FactorDensity(row, {-5, 4, 3}, {{1, 1, 1.5}}, {1, 2, 2})) +
                    (0.3 * FactorDensity(row, {4, -5, 6}, {{1, 1, 1.5}}, {2, 1, 3}));
           }},
  };
}

}  // namespace emfold
