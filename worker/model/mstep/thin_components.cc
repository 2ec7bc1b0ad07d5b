#include "worker/model/mstep/thin_components.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_format.h"
#include "worker/model/combinators/registry.h"
#include "worker/model/language/summary.h"
#include "worker/model/mstep/widening.h"
#include "worker/model/node/predictors.h"
#include "worker/model/node/walk.h"

namespace emfold {
namespace {

// In nats for each of its rows: what a component must gain to count as lying apart, or as a heap.
constexpr double kMinGainToLieApart = 0.5;
constexpr double kMinGainOfHeap = 1;

// In nats, added to the BIC's penalty. It allows for selection: the search can pick the most
// extreme rows, and some row is always the furthest from the rest.
constexpr double kSelectionMargin = 8;

// A heap needs this many rows, or half as many if they are kLargeShare of all. It also needs
// kRowsPerColumn for each column of a covariance, since fewer rows always lie close to a plane.
constexpr double kMinRowsOfHeap = 20;
constexpr double kLargeShare = 0.05;
constexpr double kRowsPerColumn = 3;

// Each suspect costs two trials. Those with the fewest rows are tested, as the likeliest to be
// spurious.
constexpr size_t kMaxSuspects = 4;

// Counts a component's weight and its own parameters. A node counts for no more parameters than it
// has cells.
double CountUsableParameters(const v1::ModelSpec& component, double rows) {
  double count = 1;
  ForEachNode(component, [&](const v1::ModelSpec& node) {
    int64_t own = 0;
    for (const ParameterInfo& info : ParametersOf(node)) own += DegreesOfFreedom(info, nullptr);
    own -= CovarianceForm::Of(node).SharedDimension(node.columns_size());
    count += std::min(static_cast<double>(own),
                      std::max(rows, 1.0) * (CountDescribedColumns(node) + CountTerms(node)));
  });
  return count;
}

}  // namespace

ThinComponents::ThinComponents(const Estimator& estimator, const Estimate& estimate,
                               std::span<const double> statistics, const DataSummary& data)
    : model_(estimator.model()), unit_weight_(data.unit_weight), fitted_(estimate.parameters) {
  Widening widening = WidenThinUnits(estimator, estimate, statistics, data);
  if (widening.thin.empty()) return;
  const std::vector<std::optional<Component>> enclosing = EnclosingComponents(model_);
  for (const auto [unit, is_from_rounding, dimensions] : widening.thin) {
    const std::optional<Component>& component = enclosing[unit - model_.units().data()];
    auto suspect = std::ranges::find(suspects_, component, &Suspect::component);
    if (suspect == suspects_.end()) suspect = suspects_.insert(suspect, {.component = component});
    suspect->units.push_back(unit);
    suspect->dimensions = std::max(suspect->dimensions, dimensions);
    suspect->may_be_heap = suspect->may_be_heap || !is_from_rounding;
  }
  for (Suspect& suspect : suspects_) SetRowsAndPenalty(statistics, suspect);
  std::ranges::stable_sort(suspects_, {}, &Suspect::rows);
  suspects_.resize(std::min(suspects_.size(), kMaxSuspects));
  widened_ = std::move(widening.parameters);
}

void ThinComponents::SetRowsAndPenalty(std::span<const double> statistics, Suspect& suspect) const {
  if (!suspect.component) return;
  for (const Unit* unit : suspect.units)
    suspect.rows = std::max(suspect.rows, unit->Weight(statistics) / unit_weight_);
  const Component component = *suspect.component;
  const double all_rows = component.WeightWithSiblings(statistics) / unit_weight_;
  const bool is_large = component.Weight(statistics) / unit_weight_ >= kLargeShare * all_rows;
  if (suspect.rows <
      std::max(is_large ? kMinRowsOfHeap / 2 : kMinRowsOfHeap, kRowsPerColumn * suspect.dimensions))
    suspect.may_be_heap = false;
  const auto penalty_of = [&](double rows) {
    return kSelectionMargin +
           (CountUsableParameters(component.parent->spec->children(component.index), rows) *
            std::log(std::max(all_rows, 1.0)) / 2);
  };
  suspect.penalty = penalty_of(suspect.rows);
  // With hardly more rows than columns, any rows lie in a plane. Each row must then pay the penalty
  // of a component of its own.
  if (suspect.rows < kRowsPerColumn / 2 * suspect.dimensions)
    suspect.penalty = std::max(suspect.penalty, suspect.rows * penalty_of(1));
}

std::vector<double> ThinComponents::Trial(size_t trial) const {
  std::vector<double> parameters = widened_;
  if (trial == 0) return parameters;
  const Suspect& suspect = suspects_[(trial - 1) / 2];
  if (trial % 2 == 1) {
    if (suspect.component) suspect.component->SwitchOff(parameters);
    return parameters;
  }
  for (const Unit* unit : suspect.units) {
    std::copy_n(unit->Parameters(fitted_.data()), unit->node->place().parameters.size,
                unit->Parameters(parameters.data()));
  }
  return parameters;
}

std::optional<std::string> ThinComponents::FindSpurious(
    std::span<const double> log_likelihoods) const {
  const double widened = log_likelihoods[0] / unit_weight_;
  for (size_t trial = 1; const Suspect& suspect : suspects_) {
    const double without = log_likelihoods[trial++] / unit_weight_;
    const double sharp = log_likelihoods[trial++] / unit_weight_;
    const std::string unit = Summarise(*suspect.units[0]->spec);
    if (!suspect.component)
      return absl::StrFormat("the variance of %s has reached its floor", unit);
    const bool lies_apart =
        widened - without > std::max(kMinGainToLieApart * suspect.rows, suspect.penalty);
    const bool is_heaped =
        suspect.may_be_heap &&
        sharp - without > std::max(kMinGainOfHeap * suspect.rows, suspect.penalty);
    if (!lies_apart && !is_heaped) {
      return absl::StrFormat(
          "a component of %s has shrunk onto %.3g rows that the others explain well enough", unit,
          suspect.rows);
    }
  }
  return std::nullopt;
}

}  // namespace emfold
