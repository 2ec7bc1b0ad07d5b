#include "worker/model/imputing/joint_normal.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <random>
#include <utility>

namespace emfold {
namespace {

double Dot(const std::vector<double>& left, const std::vector<double>& right) {
  return std::inner_product(left.begin(), left.end(), right.begin(), 0.0);
}

}  // namespace

JointNormal::Moments JointNormal::MomentsOf(const Combination& combination) const {
  std::vector<double> covariances(size());
  for (int i = 0; i < size(); ++i) covariances[i] = Dot(covariances_[i], combination.slopes);
  const double explained = std::max(Dot(covariances, combination.slopes), 0.0);
  return {.mean = combination.constant + Dot(means_, combination.slopes),
          .variance = combination.noise_variance + explained,
          .covariances = std::move(covariances)};
}

void JointNormal::Add(const Combination& combination) {
  Moments added = MomentsOf(combination);
  for (int i = 0; i < size(); ++i) covariances_[i].push_back(added.covariances[i]);
  added.covariances.push_back(added.variance);
  covariances_.push_back(std::move(added.covariances));
  means_.push_back(added.mean);
}

double JointNormal::Observe(const Combination& combination, double value) {
  const auto [mean, variance, covariances] = MomentsOf(combination);
  const double gap = value - mean;
  for (int i = 0; i < size(); ++i) {
    const double gain = covariances[i] / variance;
    means_[i] += gain * gap;
    for (int j = 0; j < size(); ++j) covariances_[i][j] -= gain * covariances[j];
  }
  return -0.5 * (std::log(2 * std::numbers::pi * variance) + (gap * gap / variance));
}

// Each unknown is drawn given the earlier ones.
std::vector<double> JointNormal::Sample(KeyedRandom& random) const {
  // With less than this share of its variance left, an unknown follows from the earlier ones.
  constexpr double kRounding = 1e-12;
  JointNormal rest = *this;
  std::vector<double> values;
  for (int i = 0; i < size(); ++i) {
    double& value = values.emplace_back(rest.means_[i]);
    const double variance = rest.covariances_[i][i];
    if (variance <= kRounding * std::abs(covariances_[i][i])) continue;
    value += std::sqrt(variance) * std::normal_distribution()(random);
    Combination unknown = {.slopes = std::vector<double>(size())};
    unknown.slopes[i] = 1;
    rest.Observe(unknown, value);
  }
  return values;
}

}  // namespace emfold
