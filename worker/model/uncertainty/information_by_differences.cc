#include "worker/model/uncertainty/information_by_differences.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "worker/model/mstep/gradient.h"

namespace emfold {
namespace {

// Shares of a coordinate's scale. They leave relative errors of about 1e-6 and 1e-10.
constexpr double kForwardStep = 1e-6;
constexpr double kCentralStep = 2e-5;
// A step must change a coordinate far from 0, such as a mean of timestamps, by several bits.
constexpr double kLeastRelativeStep = 1e-14;

// A matrix is clearly regular if its least eigenvalue is above this, and well above the asymmetry.
constexpr double kClearEigenvalue = 3e-3;
constexpr double kMarginOverAsymmetry = 300;
constexpr double kEigenvalueOfSaddle = -1e-3;

// These are squared distances to the maximum, in standard errors. An estimate gets errors if it is
// near, or if EM converged and it is not far.
constexpr double kNear = 0.01;
constexpr double kFar = 0.25;
constexpr double kNearAfterNewton = 1e-12;
constexpr double kAtMaximum = 1e-18;

constexpr int kMaxNewtonSteps = 15;
constexpr int kMaxMeasurements = 5;
// The relative error of an objective.
constexpr double kRounding = 1e-12;

}  // namespace

InformationByDifferences::InformationByDifferences(const MinimalCoordinates& coordinates,
                                                   const Options& options)
    : coordinates_(coordinates),
      options_(options),
      scales_(coordinates.size()),
      point_(coordinates.Origin()),
      measured_(coordinates.size()) {
  for (int j = 0; j < coordinates.size(); ++j) scales_[j] = coordinates[j].scale;
}

int InformationByDifferences::CountPending() const {
  if (phase_ == Phase::kForward) return coordinates_.size() - next_;
  if (phase_ == Phase::kCentral) return (2 * coordinates_.size()) - next_;
  return has_ended() ? 0 : 1;
}

std::vector<double> InformationByDifferences::Moved(int coordinate, double share_of_scale) const {
  std::vector<double> moved = point_;
  const double length = std::max(std::abs(share_of_scale) * scales_[coordinate],
                                 kLeastRelativeStep * std::abs(point_[coordinate]));
  moved[coordinate] += std::copysign(length, share_of_scale);
  return moved;
}

std::vector<double> InformationByDifferences::StepForward(int coordinate) const {
  return Moved(coordinate, kForwardStep);
}

std::vector<double> InformationByDifferences::PendingPoint(int pending) const {
  const int index = next_ + pending;
  if (phase_ == Phase::kForward) return StepForward(index);
  if (phase_ == Phase::kCentral)
    return Moved(index / 2, index % 2 == 0 ? kCentralStep : -kCentralStep);
  std::vector<double> point = point_;
  for (size_t j = 0; phase_ == Phase::kNewton && j < point.size(); ++j) point[j] += step_[j];
  return point;
}

std::vector<double> InformationByDifferences::PendingParameters(int pending) const {
  return coordinates_.ParametersAt(PendingPoint(pending));
}

void InformationByDifferences::Receive(double log_likelihood, std::span<const double> statistics) {
  const Model& model = coordinates_.model();
  std::vector<double> point = PendingPoint(0);
  const std::vector<double> parameters = coordinates_.ParametersAt(point);
  double objective = options_.weight_scale * (log_likelihood - model.Penalty(parameters));
  std::vector<double> gradient =
      coordinates_.GradientAt(point, parameters, ObjectiveGradient(model, statistics, parameters));
  for (double& slope : gradient) {
    slope *= options_.weight_scale;
    if (!std::isfinite(slope)) objective = std::nan("");
  }
  ++evaluations_;
  if (phase_ == Phase::kNewton) {
    ReceiveNewtonStep(std::move(point), objective, std::move(gradient));
  } else if (!std::isfinite(objective)) {
    End(Outcome::kNotFinite);
  } else if (phase_ == Phase::kCentre) {
    gradient_ = std::move(gradient);
    first_objective_ = objective_ = objective;
    Begin(Phase::kForward);
  } else {
    ReceiveDifference(gradient);
  }
}

// Each difference is divided by the step as it was rounded.
void InformationByDifferences::ReceiveDifference(const std::vector<double>& gradient) {
  const int j = phase_ == Phase::kForward ? next_ : next_ / 2;
  const std::span<double> row(measured_[j], gradient.size());
  if (phase_ == Phase::kForward) {
    const double width = StepForward(j)[j] - point_[j];
    for (size_t i = 0; i < row.size(); ++i) row[i] = (gradient_[i] - gradient[i]) / width;
  } else if (next_ % 2 == 0) {
    std::ranges::copy(gradient, row.begin());
  } else {
    const double width = Moved(j, kCentralStep)[j] - Moved(j, -kCentralStep)[j];
    for (size_t i = 0; i < row.size(); ++i) row[i] = (gradient[i] - row[i]) / width;
  }
  ++next_;
  if (CountPending() == 0) Assess();
}

void InformationByDifferences::Assess() {
  ++measurements_;
  information_ = Information(coordinates_, measured_, gradient_, options_.has_converged);
  step_ = information_.NewtonStep(gradient_);
  const double left = Dot(gradient_, step_);
  const double gained = 2 * (objective_ - first_objective_);
  const double allowed = options_.has_converged ? kFar : kNear;
  const double least = information_.least_eigenvalue();
  const bool is_clear =
      left < kNear &&
      least > std::max(kClearEigenvalue, kMarginOverAsymmetry * information_.asymmetry());
  const bool is_final = is_clear || measurements_ == kMaxMeasurements ||
                        (phase_ == Phase::kCentral && left < kNearAfterNewton);
  if (gained + (is_final ? left : 0) > allowed) {
    End(Outcome::kShortOfMaximum);
  } else if (is_final) {
    End(least < kEigenvalueOfSaddle ? Outcome::kSaddle : Outcome::kMeasured);
  } else {
    // A coordinate may matter more than its scale suggested, as under a strong correlation.
    for (int j = 0; j < coordinates_.size(); ++j)
      scales_[j] = std::min(scales_[j], std::sqrt(options_.rows / std::abs(measured_[j][j])));
    Begin(Phase::kNewton);
  }
}

// The steps keep to the last matrix, so each takes one E-step.
void InformationByDifferences::ReceiveNewtonStep(std::vector<double> point, double objective,
                                                 std::vector<double> gradient) {
  ++next_;
  if (std::isfinite(objective) && objective >= objective_ - (kRounding * std::abs(objective_))) {
    point_ = std::move(point);
    objective_ = objective;
    gradient_ = std::move(gradient);
    step_ = information_.NewtonStep(gradient_);
  } else {
    for (double& change : step_) change /= 2;
  }
  if (next_ == kMaxNewtonSteps || Dot(gradient_, step_) < kAtMaximum) Begin(Phase::kCentral);
}

void InformationByDifferences::Begin(Phase phase) {
  phase_ = phase;
  next_ = 0;
}

void InformationByDifferences::End(Outcome outcome) {
  phase_ = Phase::kEnded;
  outcome_ = outcome;
}

}  // namespace emfold
