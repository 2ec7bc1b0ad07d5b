// The M-step of the Regression node.
#include <algorithm>
#include <cmath>

#include "proto/cpp/support/text.h"
#include "worker/model/predictors/collinearity.h"
#include "worker/model/predictors/row_regression.h"

namespace emfold {
namespace {

using Function = RowDensity::Link::Function;

// A coordinate this near a limit is at it. The way through the link and back rounds.
constexpr double kAtLimit = 1e-9;

}  // namespace

void Regression::Guess(const DataProfile& data_profile, double* parameters) const {
  RowDensity::Coordinates at = density_->Guess(data_profile.columns[0]);
  if (size_from_end_ > 0)
    parameters[mean_size_at_] = std::max((data_profile.columns.end() - size_from_end_)->mean, 0.0);
  if (has_exposure_) at[0] -= std::log(MeanSize(parameters));
  if (has_predictors()) parameters[0] = at[0];
  for (const QuadraticModel::Constant& constant : model_.constants())
    constant.Write(at[constant.link.coordinate], parameters);
  summary_.Guess(data_profile, parameters);
}

// A location may have to cross the whole range of the data, however narrow its component is.
NewtonOptions Regression::OptionsFor(const Member& member) const {
  if (density_->links()[0].function != Function::kIdentity) return {};
  const RowDensity::Coordinates at = Typical(member.parameters);
  const double of_data =
      std::sqrt(member.data_profile->columns[0].Scale()) / density_->CellsPerEta(at);
  // With heavy tails the deviation of the data says little.
  return {.unit = std::clamp(of_data, density_->Width(at), 100 * density_->Width(at))};
}

std::vector<Member> Regression::HoldAtLimits(const UpdateGroup& group) const {
  std::vector<Member> members(group.members.begin(), group.members.end());
  for (int a = 1; a < model_.coordinates(); ++a) {
    group.ForEachFree(ConstantOf(a).parameter, [&](Members sharing) {
      const RowDensity::Coordinates at = Typical(sharing[0].parameters);
      const RowDensity::Limits limits = density_->LimitsAt(at, sharing[0].data_profile->columns[0]);
      const double slope = SumOf(sharing, static_cast<int>(model_.GradientAt(a)));
      if (slope > 0 ? at[a] < limits.most[a] - kAtLimit : at[a] > limits.least[a] + kAtLimit)
        return;
      for (const Member& member : sharing)
        members[&member - group.members.data()].held.Add(ConstantOf(a).parameter);
    });
  }
  return members;
}

bool Regression::KeepWithinLimits(const UpdateGroup& group) const {
  bool floored = false;
  for (int a = 1; a < model_.coordinates(); ++a) {
    group.ForEachFree(ConstantOf(a).parameter, [&](Members sharing) {
      const ColumnSummary& column = sharing[0].data_profile->columns[0];
      const RowDensity::Coordinates at = Typical(sharing[0].parameters);
      const RowDensity::Limits limits = density_->LimitsAt(at, column);
      const double kept = std::min(std::max(at[a], limits.least[a]), limits.most[a]);
      if (kept != at[a]) SetAll(sharing, ConstantOf(a).position, ConstantOf(a).link.ToValue(kept));
      if (a > 1 || density_->spread_power() == 0 || column.is_constant) return;
      const double narrowest = density_->spread_power() > 0 ? limits.least[a] : limits.most[a];
      floored = floored || std::abs(kept - narrowest) <= kAtLimit;
    });
  }
  return floored;
}

// Only a node without predictors has priors on its constants. They are the plain family's, so their
// derivatives are central differences.
std::vector<double> Regression::StatisticsWithPrior(const Member& member) const {
  std::vector<double> statistics(member.statistics, member.statistics + model_.statistics_end());
  for (int a = 0; a < model_.coordinates(); ++a) {
    const QuadraticModel::Constant& constant = ConstantOf(a);
    const Function function = constant.link.function;
    const double step = 1e-4 * (function == Function::kIdentity ? OptionsFor(member).unit : 1);
    const auto penalty_at = [&](double change) {
      std::vector<double> moved(member.centre, member.centre + model_.coordinates());
      constant.Write(constant.Read(member.centre) + change, moved.data());
      double penalty = Penalty(moved.data(), *member.prior);
      // The Model adds the penalty of a probability.
      if (function == Function::kLogit || function == Function::kMinusLogit) {
        const double p = moved[constant.position];
        const double mode = member.prior->values[constant.position];
        penalty -= member.prior->Weight(constant.parameter) *
                   ((mode * std::log(p)) + ((1 - mode) * std::log1p(-p)));
      }
      return penalty;
    };
    const double above = penalty_at(step);
    const double below = penalty_at(-step);
    statistics[model_.GradientAt(a)] -= (above - below) / (2 * step);
    statistics[model_.CurvatureAt(a, a)] += (above + below - (2 * penalty_at(0))) / (step * step);
  }
  return statistics;
}

bool Regression::Update(const UpdateGroup& group) const {
  if (has_predictors()) summary_.Update(group);
  std::vector<Member> members(group.members.begin(), group.members.end());
  std::vector<std::vector<double>> with_priors;
  for (Member& member : members) {
    const double weight = member.statistics[kTotalWeight];
    if (size_from_end_ > 0 && weight > 0)
      member.parameters[mean_size_at_] = member.statistics[size_sum_at()] / weight;
    if (!has_predictors() && !member.prior->weights.empty())
      member.statistics = with_priors.emplace_back(StatisticsWithPrior(member)).data();
  }
  members = HoldAtLimits({.members = members, .tied = group.tied});
  TakeNewtonStep(model_, {.members = members, .tied = group.tied}, OptionsFor(members[0]));
  const bool floored = KeepWithinLimits(group);

  const double ridge = RidgeOf(group.members);
  if (ridge == 0 || density_->spread_power() == 0) return floored;
  for (const Member& member : group.members) {
    if (!member.held.Has(ConstantOf(1).parameter))
      Widen(std::pow(density_->Width(Typical(member.parameters)), 2) + ridge, member.parameters);
  }
  return false;
}

bool Regression::Widen(double least, double* parameters) const {
  const RowDensity::Coordinates at = Typical(parameters);
  const double shortfall = least / std::pow(density_->Width(at), 2);
  if (shortfall <= 1) return false;
  ConstantOf(1).Write(at[1] + (std::log(shortfall) / density_->spread_power()), parameters);
  return true;
}

void Regression::Confine(const Member& member) const {
  KeepWithinLimits({.members = {&member, 1}});
}

void Regression::Gradient(const double* statistics, const double* parameters,
                          double* gradient) const {
  model_.Gradient(statistics, parameters, gradient);
}

void Regression::ExpectStatistics(const double* /*parameters*/, double* statistics) const {
  model_.ExpectStatistics(statistics);
}

void Regression::Recentre(const Member& member, double* moved) const {
  summary_.Recentre(member, moved);
  model_.Recentre(member, moved);
}

double Regression::Penalty(const double* parameters, const Prior& prior) const {
  if (has_predictors()) return model_.Penalty(parameters, prior);
  return dynamic_cast<const Estimable&>(*plain_).Penalty(parameters, prior);
}

absl::Status Regression::CheckData(const Member& pooled) const {
  if (!has_predictors()) return absl::OkStatus();
  return CheckPredictors(design_, model_.layout(), model_.products(),
                         pooled.statistics + model_.CurvatureAt(0, 0), pooled, Quoted(column_));
}

bool Regression::Refine(const Member& pooled, DataProfile& data_profile) const {
  const UpdateGroup group = {.members = {&pooled, 1}};
  const bool has_moved =
      RefineByNewton(model_, HoldAtLimits(group)[0], data_profile.survey, OptionsFor(pooled));
  KeepWithinLimits(group);
  return has_moved;
}

std::vector<double> Regression::Survey(const Member& pooled,
                                       std::vector<std::string>& warnings) const {
  if (pooled.statistics[kTotalWeight] <= 0)
    warnings.push_back(WarnOfNoCompleteRow(Quoted(column_)));
  return {};
}

std::vector<std::string> Regression::Warnings(const Member& fitted) const {
  const bool is_location = density_->links()[0].function == Function::kIdentity;
  return WarnOfSeparation(model_, fitted, fitted.statistics, Quoted(column_),
                          {.unit = is_location ? density_->Width(Typical(fitted.parameters)) : 1});
}

}  // namespace emfold
