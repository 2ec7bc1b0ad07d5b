#include "worker/model/uncertainty/information.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace emfold {
namespace {

using Status = Information::Status;

// With less, a coordinate's error is over ten times its scale. For a log, the value is then within
// a tenth of an error of 0, or is as good as infinite.
constexpr double kLeastInformation = 0.01;
// A probability this close to 0 or 1 lacks information for that reason.
constexpr double kNearEdge = 0.01;

// A parameter is at a limit if Newton's method would move it by this share of its scale, or by this
// many standard errors.
constexpr double kStepAtLimit = 0.2;
constexpr double kErrorsAtLimit = 0.5;

// An eigenvalue counts as 0 unless it is well above the errors of the matrix. Those come from the
// differences, and from any gradient that is left, which bends a flat ridge.
constexpr double kLeastEigenvalue = 1e-8;
constexpr double kMarginOverErrors = 10;
constexpr double kMaxErrorOfGradient = 1e-5;
constexpr double kDamping = 1e-4;

// The share of a derivative's squared length that errors alone may put along flat directions.
constexpr double kShareOfErrors = 1e-6;

bool MayHaveLimit(const ParameterInfo& info) {
  return info.role == ParameterRole::kSpread || info.role == ParameterRole::kShape ||
         info.role == ParameterRole::kDegreesOfFreedom;
}

Status StatusOf(const MinimalCoordinates::Coordinate& coordinate, double value, double curvature,
                double slope, bool has_converged) {
  const ParameterInfo& info = coordinate.block->info;
  if (has_converged && MayHaveLimit(info) &&
      slope > std::min(kStepAtLimit * coordinate.scale * curvature,
                       kErrorsAtLimit * std::sqrt(curvature))) {
    return Status::kOnBoundary;
  }
  if (curvature * coordinate.scale * coordinate.scale >= kLeastInformation) return Status::kFree;
  const bool is_at_edge = info.holds_probabilities() ? std::min(value, 1 - value) < kNearEdge
                                                     : info.manifold().is_logarithmic();
  return is_at_edge ? Status::kOnBoundary : Status::kUninformed;
}

std::vector<Status> Classify(const MinimalCoordinates& coordinates, const SquareMatrix& measured,
                             std::span<const double> gradient, bool has_converged) {
  std::vector<Status> statuses(coordinates.size());
  std::vector<const ParameterBlock*> held_whole;
  for (int j = 0; j < coordinates.size(); ++j) {
    statuses[j] = StatusOf(coordinates[j], coordinates.estimate()[coordinates[j].position],
                           std::abs(measured[j][j]), std::abs(gradient[j]), has_converged);
    // The floor of a matrix, such as a covariance, need not lie along one coordinate.
    if (statuses[j] == Status::kOnBoundary &&
        !coordinates[j].block->info.manifold().is_logarithmic())
      held_whole.push_back(coordinates[j].block);
  }
  for (int j = 0; j < coordinates.size(); ++j) {
    if (std::ranges::count(held_whole, coordinates[j].block) > 0) statuses[j] = Status::kOnBoundary;
  }
  return statuses;
}

}  // namespace

double Dot(std::span<const double> a, std::span<const double> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

Information::Information(const MinimalCoordinates& coordinates, const SquareMatrix& measured,
                         std::span<const double> gradient, bool has_converged)
    : statuses_(Classify(coordinates, measured, gradient, has_converged)),
      scales_(coordinates.size()) {
  const int size = coordinates.size();
  for (int j = 0; j < size; ++j) {
    if (statuses_[j] == Status::kFree) scales_[j] = 1 / std::sqrt(std::abs(measured[j][j]));
  }
  SquareMatrix scaled(size);
  for (int i = 0; i < size; ++i) {
    for (int j = 0; j < size; ++j) {
      const double scale = scales_[i] * scales_[j];
      scaled[i][j] = scale * (measured[i][j] + measured[j][i]) / 2;
      asymmetry_ = std::max(asymmetry_, scale * std::abs(measured[i][j] - measured[j][i]));
    }
    if (statuses_[i] != Status::kFree) scaled[i][i] = 1;
  }
  Eigensystem eigensystem = Decompose(scaled);
  eigenvalues_ = std::move(eigensystem.values);
  eigenvectors_ = std::move(eigensystem.vectors.values());

  const std::vector<double> left = Scaled(gradient);
  const double errors =
      std::max(asymmetry_, std::min(std::sqrt(Dot(left, left)), kMaxErrorOfGradient));
  const double least = std::max(kLeastEigenvalue, kMarginOverErrors * errors);
  flat_ = static_cast<size_t>(std::ranges::lower_bound(eigenvalues_, least) - eigenvalues_.begin());
}

std::vector<double> Information::Scaled(std::span<const double> vector) const {
  std::vector<double> scaled(scales_.size());
  for (size_t j = 0; j < scaled.size(); ++j) scaled[j] = scales_[j] * vector[j];
  return scaled;
}

std::vector<double> Information::Divide(std::span<const double> vector, size_t first,
                                        double least) const {
  const std::vector<double> scaled = Scaled(vector);
  std::vector<double> quotient(scaled.size());
  for (size_t k = first; k < eigenvalues_.size(); ++k) {
    const std::span<const double> direction = Eigenvector(k);
    const double length = Dot(direction, scaled) / std::max(std::abs(eigenvalues_[k]), least);
    for (size_t j = 0; j < quotient.size(); ++j) quotient[j] += length * direction[j];
  }
  return Scaled(quotient);
}

std::vector<double> Information::NewtonStep(std::span<const double> gradient) const {
  return Divide(gradient, /*first=*/0, kDamping);
}

std::vector<double> Information::Solve(std::span<const double> vector) const {
  return Divide(vector, flat_, /*least=*/0);
}

bool Information::IsAlongFlatDirection(std::span<const double> derivative) const {
  const std::vector<double> scaled = Scaled(derivative);
  double along = 0;
  for (size_t k = 0; k < flat_; ++k) {
    const double length = Dot(Eigenvector(k), scaled);
    along += length * length;
  }
  return along > kShareOfErrors * Dot(scaled, scaled);
}

}  // namespace emfold
