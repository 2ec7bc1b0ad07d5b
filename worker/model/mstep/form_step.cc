#include "worker/model/mstep/form_step.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "worker/model/compiled/spread.h"
#include "worker/model/node/continuous.h"

namespace emfold {
namespace {

// A covariance whose estimate is singular is collapsing if, in some direction, it is under the
// first share of the group's mean covariance, or under the second of the pooled one.
constexpr double kFlatShare = 1e-3;
constexpr double kCollapsedShare = 1e3 * kVarianceFloor;

// Whether each covariance has the shape and the axes of its own estimate.
bool OnlyRescales(CovarianceForm form) {
  return form.shape == CovarianceForm::kVariable && form.orientation != CovarianceForm::kEqual;
}

Covariances Read(const FormGroup& group, std::span<const double> parameters) {
  Covariances covariances;
  for (const FormGroup::Blocks& blocks : group.covariances) {
    const std::span<const double> values = blocks[0]->In(parameters);
    covariances.emplace_back(values.begin(), values.end());
  }
  return covariances;
}

void Write(const FormGroup& group, const Covariances& covariances, std::span<double> parameters) {
  for (size_t k = 0; k < covariances.size(); ++k) {
    for (const ParameterBlock* block : group.covariances[k])
      std::ranges::copy(covariances[k], block->In(parameters).begin());
  }
}

}  // namespace

FormStep::FormStep(const Model& model, const FormGroup& group, std::span<const double> statistics,
                   std::span<const double> previous, std::span<double> parameters)
    : model_(model),
      group_(group),
      parameters_(parameters),
      estimates_(Read(group, parameters)),
      before_(Read(group, previous)),
      is_raised_(estimates_.size()) {
  for (size_t k = 0; k < estimates_.size(); ++k) shares_.push_back(WeighEstimate(k, statistics));
  const double total = std::accumulate(shares_.begin(), shares_.end(), 0.0);
  for (double& share : shares_)
    share = total > 0 ? share / total : 1 / static_cast<double>(shares_.size());
}

// Independent columns skip their missing cells, so their variances differ in weight. Those with
// less are made up with the variance before, which is EM's expectation of a missing cell's square.
double FormStep::WeighEstimate(size_t k, std::span<const double> statistics) {
  std::vector<double>& estimate = estimates_[k];
  std::vector<double> weights(group_.form.is_diagonal() ? estimate.size() : 1);
  for (const ParameterBlock* block : group_.covariances[k]) {
    const Unit& unit = model_.units()[block->unit];
    const double of_prior = unit.prior.Weight(static_cast<int>(block - unit.blocks.data()));
    for (int j = 0; j < std::ssize(weights); ++j) {
      weights[j] += of_prior + unit.node->continuous()->WeightOfVariance(
                                   unit.Statistics(statistics.data()), j);
    }
  }
  const double weight = std::ranges::max(weights);
  for (size_t j = 0; j < weights.size(); ++j) {
    if (weights[j] < weight)
      estimate[j] = std::lerp(before_[k][j], estimate[j], weights[j] / weight);
  }
  return weight;
}

// Raising a covariance to its floor would break the form. So what it lacks is added to its
// estimate, and the form is fitted again. An estimate that is only rescaled is raised at once.
void FormStep::Take(std::span<const ResolutionFloor> floors) {
  if (OnlyRescales(group_.form)) {
    Write(group_, FitForm(group_.form, Raise(estimates_, floors), shares_, before_), parameters_);
    return;
  }
  const Covariances fitted = FitForm(group_.form, estimates_, shares_, before_, holds_axes_);
  const Covariances raised = Raise(fitted, floors);
  if (std::ranges::count(is_raised_, true) == 0) return;
  for (size_t k = 0; k < fitted.size(); ++k) {
    for (size_t at = 0; at < fitted[k].size(); ++at)
      estimates_[k][at] += raised[k][at] - fitted[k][at];
  }
  Write(group_, FitForm(group_.form, estimates_, shares_, fitted, holds_axes_), parameters_);
}

Covariances FormStep::Raise(const Covariances& covariances,
                            std::span<const ResolutionFloor> floors) {
  Write(group_, covariances, parameters_);
  for (size_t k = 0; k < covariances.size(); ++k) {
    const Unit& unit = UnitOf(k);
    is_raised_[k] = floors[unit.node->place().index].Apply(unit, /*held=*/{}, /*tied=*/{},
                                                           unit.Parameters(parameters_.data()));
  }
  return Read(group_, parameters_);
}

// Common axes can flatten a singular component without end, a little in each step. So they stop
// turning once it is flat.
void FormStep::Take(std::span<const ResolutionFloor> floors, std::span<const double> pooled,
                    std::span<uint8_t> is_floored) {
  const auto is_singular = [&](size_t k) {
    return is_floored[group_.covariances[k][0]->unit] != 0;
  };
  for (size_t k = 0; k < estimates_.size(); ++k)
    holds_axes_ = holds_axes_ || (is_singular(k) && IsFlat(k, before_));
  Take(floors);
  for (size_t k = 0; k < estimates_.size(); ++k) {
    const bool is_at_floor = is_raised_[k] || (is_singular(k) && HasCollapsed(k, pooled));
    for (const ParameterBlock* block : group_.covariances[k])
      is_floored[block->unit] = is_at_floor ? 1 : 0;
  }
}

bool FormStep::IsFlat(size_t k, const Covariances& covariances) const {
  return IsNarrowerSomewhere(UnitOf(k), covariances[k], kFlatShare,
                             WeightedSum(covariances, shares_));
}

// A component with fewer rows than columns has a singular estimate, which does no harm while the
// others give it its shape or its axes.
bool FormStep::HasCollapsed(size_t k, std::span<const double> pooled) const {
  const Unit& unit = UnitOf(k);
  return OnlyRescales(group_.form) || IsFlat(k, Read(group_, parameters_)) ||
         IsNarrowerSomewhere(unit, SpreadOf(unit, parameters_), kCollapsedShare,
                             SpreadOf(unit, pooled));
}

void RestoreForms(const Model& model, std::span<double> parameters) {
  for (const FormGroup& group : model.form_groups()) {
    const Covariances near = Read(group, parameters);
    const std::vector<double> shares(near.size(), 1 / static_cast<double>(near.size()));
    Write(group, FitForm(group.form, near, shares, near), parameters);
  }
}

}  // namespace emfold
