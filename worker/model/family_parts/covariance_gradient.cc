#include "worker/model/family_parts/covariance_gradient.h"

#include <algorithm>

namespace emfold {

// The difference comes first. Under a strong correlation, the rounding error of P squares P would
// swamp the small change in the gradient from which the information is measured.
SquareMatrix CovarianceGradient(SquareMatrix squares, double weight, const SquareMatrix& covariance,
                                std::span<const double> precision) {
  std::ranges::transform(squares.values(), covariance.values(), squares.values().begin(),
                         [weight](double sum, double mean) { return (sum - (weight * mean)) / 2; });
  return Restrict(squares, precision);
}

}  // namespace emfold
