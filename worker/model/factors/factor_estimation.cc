#include "worker/model/factors/factor_estimation.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "proto/cpp/support/text.h"
#include "worker/model/factors/factor_means.h"
#include "worker/model/factors/factor_update.h"
#include "worker/model/predictors/collinearity.h"

namespace emfold {
namespace {

// The floor moves with the column's variance, so a value within this multiple of it is at it.
constexpr double kFloorMargin = 2;
// The others determine a column if its floored noise is this share of all that they leave.
constexpr double kShareOfSingular = 0.01;

// Refine goes on while the log of the determinant, which is twice the loss for each row, falls by
// more than this for each column.
constexpr double kRefiningGain = 1e-3;

// What Survey returns.
enum SurveyEntry : uint8_t { kPooledWeight, kPooledIsSingular };

}  // namespace

FactorEstimation::FactorEstimation(const v1::ModelSpec& spec) : layout_(spec) {
  for (const v1::ColumnSelector& column : spec.columns()) names_.push_back(column.name());
}

// Refine turns these loadings towards the leading principal components.
void FactorEstimation::Guess(const DataProfile& data_profile, double* parameters) const {
  auto at = layout_.loadings_at();
  for (int j = 0; j < layout_.columns(); ++j) {
    const ColumnSummary& column = data_profile.columns[j];
    parameters[j] = column.mean;
    parameters[layout_.noise_at() + j] = column.Scale() / 2;
    for (int k = 0; k < layout_.factors(); ++k)
      parameters[at++] = ArbitraryLoading(j, k) * std::sqrt(column.Scale() / layout_.factors());
  }
  if (layout_.has_predictors()) layout_.summary().Guess(data_profile, parameters);
}

bool FactorEstimation::Update(const UpdateGroup& group) const {
  UpdateMeans(layout_, group);
  UpdateLoadingsAndNoise(layout_, group);
  // A member that has all the rows cannot have shrunk onto some of them.
  return std::ranges::any_of(group.members, [this](const Member& member) {
    const std::vector<double>& survey = member.data_profile->survey;
    return !survey.empty() && survey[kPooledIsSingular] == 0 && !member.held.Has(layout_.noise()) &&
           member.statistics[kTotalWeight] < (1 - 1e-9) * survey[kPooledWeight] &&
           IsSingular(member);
  });
}

// With P = inverse(C) and D = P r'Wr P - P sum w, it is P r'WX for the means, D L for the loadings,
// and half the diagonal of D for the noise. P L is the probes times to_factors'.
void FactorEstimation::Gradient(const double* statistics, const double* parameters,
                                double* gradient) const {
  const FactorCovariance covariance = layout_.CovarianceIn(parameters);
  const FactorStatistics<const double> sums = layout_.StatisticsIn(statistics);
  const Design& design = layout_.design();
  const int columns = layout_.columns();
  const double weight = statistics[kTotalWeight];

  const ThinMatrix by_slot = covariance.Solve({columns, design.slots(), sums.first.data});
  const std::vector<double> centre = design.CentreOf(parameters + layout_.lines().means_at);
  for (int j = 0; j < columns; ++j)
    design.WriteGradient(layout_.lines(), j, by_slot[j], centre, gradient);

  const ThinMatrix probed(columns, layout_.factors(), sums.probed.data);
  ThinMatrix by_probe = covariance.Solve(probed);
  by_probe.Add(-weight, covariance.probes());
  const ThinMatrix by_loading = Product(by_probe, Transposed(covariance.to_factors()));
  std::ranges::copy(by_loading.values(), gradient + layout_.loadings_at());

  const ThinMatrix& basis = covariance.basis();
  const ThinMatrix explained = Product(basis, CrossProduct(covariance.probes(), probed));
  for (int j = 0; j < columns; ++j) {
    const double precision = covariance.noise_precisions()[j];
    // A variance at its floor is on the edge of its domain.
    if (precision * kFloorMargin * kNoiseFloor * VarianceOf(parameters, j) >= 1) continue;
    const double left =
        sums.squares[j] - (2 * basis.Dot(j, probed[j])) + basis.Dot(j, explained[j]);
    gradient[layout_.noise_at() + j] =
        precision * ((precision * left) - (weight * covariance.NoiseShare(j))) / 2;
  }
}

// C times the probes is L L' B + U.
void FactorEstimation::ExpectStatistics(const double* parameters, double* statistics) const {
  const ThinMatrix loadings = layout_.LoadingsIn(parameters);
  const FactorCovariance covariance = layout_.CovarianceIn(parameters);
  ThinMatrix probed = Product(loadings, CrossProduct(loadings, covariance.probes()));
  probed.Add(1, covariance.basis());
  const FactorStatistics<double> sums = layout_.StatisticsIn(statistics);
  const double weight = statistics[kTotalWeight];
  std::fill(sums.first[0], sums.first[layout_.columns()], 0.0);
  for (int j = 0; j < layout_.columns(); ++j) sums.squares[j] = weight * VarianceOf(parameters, j);
  std::ranges::transform(probed.values(), sums.probed.data,
                         [weight](double entry) { return weight * entry; });
}

void FactorEstimation::Recentre(const Member& member, double* moved) const {
  if (member.statistics[kTotalWeight] <= 0) return;
  const ThinMatrix probes = layout_.CovarianceIn(member.centre).probes();
  const ThinMatrix new_probes = layout_.CovarianceIn(member.parameters).probes();
  ResidualSums residuals = SumResiduals(layout_, member, probes);
  if (!std::ranges::equal(probes.values(), new_probes.values())) {
    residuals.scatter = ScatterSketch(residuals.scatter, probes)
                            .Reprobe(member.parameters + layout_.noise_at(), new_probes);
  }
  const FactorStatistics<double> sums = layout_.StatisticsIn(moved);
  std::ranges::copy(residuals.first.values(), sums.first.data);
  std::ranges::copy(residuals.scatter.squares, sums.squares);
  std::ranges::copy(residuals.scatter.probed.values(), sums.probed.data);
  if (!layout_.has_predictors()) return;
  RecentrePredictors(layout_, member.centre,
                     layout_.design().CentreOf(member.parameters + layout_.lines().means_at),
                     moved);
  layout_.summary().Recentre(member, moved);
}

// The limit goes by the whole data, so that members that share their noise still agree.
void FactorEstimation::Confine(const Member& member) const {
  for (int j = 0; j < layout_.columns(); ++j) {
    const int64_t position = layout_.noise_at() + j;
    const double floor = kNoiseFloor * member.data_profile->columns[j].Scale();
    RaiseTo(std::min(floor, member.centre[position]), member.parameters[position]);
  }
}

absl::Status FactorEstimation::CheckData(const Member& pooled) const {
  if (!layout_.has_predictors()) return absl::OkStatus();
  return CheckPredictors(layout_.design(), layout_.lines(), layout_.products(), pooled.statistics,
                         pooled, QuotedList(names_));
}

// Every start takes its first statistics under the guess, so the guess is a rough fit to all the
// rows.
bool FactorEstimation::Refine(const Member& pooled, DataProfile& /*data_profile*/) const {
  Update({.members = {&pooled, 1}});
  const double change = layout_.CovarianceIn(pooled.centre).LogDeterminant() -
                        layout_.CovarianceIn(pooled.parameters).LogDeterminant();
  return std::abs(change) > kRefiningGain * layout_.columns();
}

std::vector<double> FactorEstimation::Survey(const Member& pooled,
                                             std::vector<std::string>& warnings) const {
  const double weight = pooled.statistics[kTotalWeight];
  if (weight <= 0 && layout_.has_predictors())
    warnings.push_back(WarnOfNoCompleteRow(QuotedList(names_)));
  return {weight, IsSingular(pooled) ? 1.0 : 0.0};
}

std::vector<std::string> FactorEstimation::Warnings(const Member& fitted) const {
  std::vector<std::string> floored;
  for (const int j : FindFloored(fitted)) floored.push_back(names_[j]);
  if (floored.empty()) return {};
  return {absl::StrCat("the factors explain all the variance of ", QuotedList(floored),
                       " (a Heywood case), so the noise there is held at a floor; ",
                       IsSingular(fitted)
                           ? "the columns are collinear, so leave one out or add ridge="
                           : "fewer factors or more rows may avoid it")};
}

double FactorEstimation::Mean(const double* parameters, int column) const {
  return layout_.design().Predict(layout_.lines(), column, parameters,
                                  parameters + layout_.lines().means_at);
}

std::vector<double> FactorEstimation::Spread(const double* parameters) const {
  const FactorCovariance covariance = layout_.CovarianceIn(parameters);
  std::vector<double> variances(layout_.columns());
  for (int j = 0; j < layout_.columns(); ++j)
    variances[j] = parameters[layout_.noise_at() + j] / covariance.NoiseShare(j);
  return variances;
}

// Adding its shortfall to a column's noise is always enough, but too much if collinear columns all
// do so. Scaling the noise is exact for those, and never too much, so it comes first.
bool FactorEstimation::RaiseSpread(std::span<const double> least, double* parameters) const {
  constexpr double kRounding = 1e-9;
  double* noise = parameters + layout_.noise_at();
  if (std::equal(least.begin(), least.end(), noise, std::less_equal())) return false;
  std::vector<double> spread = Spread(parameters);
  bool has_changed = false;
  for (int j = 0; j < layout_.columns(); ++j) {
    if (spread[j] >= (1 - kRounding) * least[j]) continue;
    noise[j] *= least[j] / spread[j];
    has_changed = true;
  }
  if (!has_changed) return false;
  spread = Spread(parameters);
  for (int j = 0; j < layout_.columns(); ++j) noise[j] += std::max(least[j] - spread[j], 0.0);
  return true;
}

double FactorEstimation::VarianceOf(const double* parameters, int column) const {
  const double* loadings =
      parameters + layout_.loadings_at() + (int64_t{column} * layout_.factors());
  return std::inner_product(loadings, loadings + layout_.factors(), loadings,
                            parameters[layout_.noise_at() + column]);
}

std::vector<int> FactorEstimation::FindFloored(const Member& member) const {
  std::vector<int> floored;
  for (int j = 0; j < layout_.columns(); ++j) {
    const ColumnSummary& column = member.data_profile->columns[j];
    if (!column.is_constant &&
        member.parameters[layout_.noise_at() + j] <=
            kFloorMargin * NoiseFloor(VarianceOf(member.parameters, j), column))
      floored.push_back(j);
  }
  return floored;
}

bool FactorEstimation::IsSingular(const Member& member) const {
  const std::vector<int> floored = FindFloored(member);
  if (floored.empty()) return false;
  const FactorCovariance covariance = layout_.CovarianceIn(member.parameters);
  return std::ranges::any_of(floored,
                             [&](int j) { return covariance.NoiseShare(j) > kShareOfSingular; });
}

}  // namespace emfold
