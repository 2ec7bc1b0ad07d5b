#include "server/fit/auto/auto_criterion.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>

#include "absl/container/flat_hash_set.h"
#include "proto/cpp/api/status.h"
#include "server/fit/auto/column_choice.h"
#include "server/fit/auto/spikes.h"
#include "server/fit/summaries/report.h"

namespace emfold {
namespace {

// Fewer rows than this are outliers, and not a group.
constexpr double kMinRowsOfGroup = 5;
// A component is priced as if it had at least this much of the average share. Otherwise a few rows
// that happen to lie close together would be a cheap one.
constexpr double kMinPricedShare = 0.5;
constexpr double kWeightOfOverlap = 0.2;
// The deviance that a component may gain in each cell just by mending the others' shapes. Groups
// may differ in only a few of many columns, so the count of columns is limited.
constexpr double kMisfitOfCell = 0.01;
constexpr int kMaxColumnsOfMisfit = 20;
constexpr double kLeastDegrees = 0.5;
constexpr double kMostDegrees = 200;

// The shares of the root's components, without any noise.
std::vector<double> SharesOf(const Model& model, std::span<const double> statistics) {
  std::vector<double> shares = model.Occupancies(statistics)[0];
  const double total = std::reduce(shares.begin(), shares.end());
  shares.resize(model.root().real_components());
  for (double& share : shares) share /= total;
  return shares;
}

bool IsMostlyNoise(const Model& model, std::span<const double> statistics) {
  const std::vector<double> shares = SharesOf(model, statistics);
  return std::reduce(shares.begin(), shares.end()) < 0.5;
}

// A t with almost no degrees of freedom is a spike on repeated rows. One with very many is a
// normal, which could win only by its other floors.
bool HasPointlessTails(const Model& model, std::span<const double> parameters) {
  return std::ranges::any_of(model.blocks(), [parameters](const ParameterBlock& block) {
    return block.info.name == "df" &&
           (block.In(parameters)[0] < kLeastDegrees || block.In(parameters)[0] > kMostDegrees);
  });
}

// The columns that are not described as labels.
int CountColumnsOfNumbers(const Structure& structure) {
  const auto is_of_numbers = [](ColumnFamily family) {
    return family.base < ColumnFamily::kBernoulli;
  };
  int count = 0;
  for (const ComponentModel& model : structure.places)
    count += static_cast<int>(std::ranges::count_if(model.families, is_of_numbers));
  return count;
}

// The second term of the criterion's header, for one of so many components. It is negative.
double Discount(const OwnParameters& own, double share, int components) {
  return own.count * std::log(std::max(share, kMinPricedShare / components)) / 2;
}

// The third term, as a number of parameters.
double ParametersForFewRows(const OwnParameters& own, double rows) {
  return own.count * (own.order + 2.0) / std::max(rows - own.order - 2, 0.5);
}

}  // namespace

absl::StatusOr<AutoCriterion> AutoCriterion::Make(Cluster& cluster, const FitPlan& plan,
                                                  const StructureSpace& space,
                                                  const FitData& data) {
  AutoCriterion criterion(plan, space);
  const ResidentDataset& judged = data.held_out != nullptr ? *data.held_out : *data.training;
  criterion.share_judged_ = static_cast<double>(judged.schema()->steps()) /
                            static_cast<double>(data.training->schema()->steps());
  for (const StructureSpace::Place& place : space.places()) {
    EMFOLD_RETURN_IF_ERROR(WeighColumns(cluster, judged, plan.columns.weights,
                                        criterion.columns_.emplace_back(place.columns)));
  }
  return criterion;
}

AutoScore AutoCriterion::Score(const Structure& structure, const Model& model,
                               const SearchResult& result) const {
  const Point& point = result.em_run.best();
  double log_probability =
      point.held_out.value_or(result.totals.log_likelihood) + ResolutionTerms(structure);
  bool is_degenerate = HasPointlessTails(model, point.estimate.parameters) ||
                       (structure.has_noise && IsMostlyNoise(model, point.statistics));
  for (const std::vector<AutoColumn>& columns : columns_) {
    const Spikes spikes = FindSpikes(model, point.estimate.parameters, point.statistics, columns);
    log_probability -= share_judged_ * spikes.gain;
    is_degenerate = is_degenerate || spikes.restate_column;
  }
  AutoScore score = {.deviance = -2 * result.scale * log_probability};
  score.is_sound = !is_degenerate && !result.em_run.collapse() && std::isfinite(score.deviance);
  if (point.held_out) return score;

  const double rows = result.scale * result.totals.weight_of_rows;
  const v1::FitOptions::Criterion select = plan_->options.select;
  const double price = PriceOfParameter(select, rows);
  score.penalty = static_cast<double>(result.free_parameters) * price;
  const double overlap = 2 * result.scale * result.totals.entropy;
  if (select == v1::FitOptions::CRITERION_ICL) score.penalty += overlap;
  if (!is_own() || model.root().components() == 0) return score;

  const std::vector<double> shares = SharesOf(model, point.statistics);
  const OwnParameters own = FindOwn(structure);
  const auto components = static_cast<int>(shares.size());
  for (const double share : shares) {
    score.penalty +=
        Discount(own, share, components) + (price * ParametersForFewRows(own, share * rows));
  }
  const int measures = CountColumnsOfNumbers(structure);
  // The two ends of each column's range take the place of the one parameter for their volume.
  if (structure.has_noise) score.penalty += price * std::max((2 * measures) - 1, 0);
  if (space_->outlines().size() == 1) return score;
  // Labels can take any shape, so no component is spent on mending one.
  if (measures > 0) {
    score.misfit = (kWeightOfOverlap * overlap) + (kMisfitOfCell * (components - 1) * rows *
                                                   std::min(measures, kMaxColumnsOfMisfit));
  }
  if (space_->is_whole_model() && shares.size() > 1 && plan_->columns.labels.empty())
    score.is_sound = score.is_sound && std::ranges::min(shares) * rows >= kMinRowsOfGroup;
  return score;
}

std::optional<double> AutoCriterion::LogLikelihoodFor(double score, const Structure& structure,
                                                      const CheckedFit& fit) const {
  const v1::FitOptions::Criterion select = plan_->options.select;
  if (select == v1::FitOptions::CRITERION_VALIDATION || !plan_->columns.labels.empty())
    return std::nullopt;
  const double scale = fit.weights.scale;
  double penalty = static_cast<double>(fit.model->CountFreeParameters()) *
                   PriceOfParameter(select, scale * fit.data.weight_of_rows);
  if (const int components = fit.model->root().real_components(); is_own() && components > 1)
    penalty += components * Discount(FindOwn(structure), /*share=*/0, components);
  return ((penalty - score) / (2 * scale)) - ResolutionTerms(structure);
}

// Under --select blrt, the race chooses all but the number of components.
bool AutoCriterion::is_own() const {
  return plan_->options.select == v1::FitOptions::CRITERION_UNSPECIFIED ||
         plan_->options.select == v1::FitOptions::CRITERION_BLRT;
}

// Listed components describe the same columns, which count once.
double AutoCriterion::ResolutionTerms(const Structure& structure) const {
  absl::flat_hash_set<absl::string_view> counted;
  double sum = 0;
  for (size_t i = 0; i < columns_.size(); ++i) {
    for (size_t j = 0; j < columns_[i].size(); ++j) {
      if (counted.insert(columns_[i][j].name).second)
        sum += ResolutionTerm(columns_[i][j], structure.places[i].families[j]);
    }
  }
  return sum;
}

// Only a count at the root repeats an auto in every one of the root's components.
OwnParameters AutoCriterion::FindOwn(const Structure& structure) const {
  OwnParameters all;
  if (!space_->outlines()[structure.outline].spec.has_count()) return all;
  for (size_t i = 0; i < columns_.size(); ++i) {
    const OwnParameters own = FindOwnParameters(structure.places[i], columns_[i]);
    all = {.count = all.count + own.count, .order = std::max(all.order, own.order)};
  }
  return all;
}

}  // namespace emfold
