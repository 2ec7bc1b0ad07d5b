#include "server/fit/plan/search_budget.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "worker/base/random.h"
#include "worker/model/compiled/linear_blocks.h"
#include "worker/model/factors/factor_spec.h"
#include "worker/model/node/predictors.h"
#include "worker/model/results/result_lines.h"
#include "worker/model/starts/random_factors.h"

namespace emfold {
namespace {

// A search on a million rows or more may spend this many passes. On fewer rows it may spend more,
// up to what kUsualStarts need, since passes are cheap and the optima lie closer together.
constexpr double kPassesOnLargeData = 25;
constexpr double kLargeData = 1e6;
// In the units of CostOfPass: a few seconds of one core.
constexpr double kCostOfFewSeconds = 2.5e10;
// The passes that the average start takes, given that Race drops the poor ones early.
constexpr double kPassesOfStart = 25;
constexpr int kMinStarts = 6;
constexpr int kUsualStarts = 110;
constexpr int kMaxStarts = 300;

// The least size of a subsample: rows in all, rows for each parameter, and observations. Long
// sequences are sampled in windows of kWindow steps.
constexpr int64_t kMinSampledRows = 6000;
constexpr int64_t kRowsForParameter = 25;
constexpr int64_t kMinSampledObservations = 150;
constexpr int64_t kWindow = 200;

// What a censored column adds to its average row. Most tails are differentiated numerically.
constexpr double kCostOfTails = 1000;

// The M-step of a factor analyser, for each loading and factor.
constexpr double kCostOfLoadingsStep = 150;

// A factor costs a row as much as a number does, however many levels it has.
double CostOfCovariates(const Unit& unit) {
  const auto covariates = static_cast<double>(CovariatesOf(*unit.spec).size());
  if (covariates == 0) return 0;
  const std::optional<LinearBlocks> linear = LinearBlocks::Of(unit);
  const double outputs = linear ? static_cast<double>(linear->outputs()) : 1;
  const double width = linear ? linear->intercept().info.width() : 1;
  const bool is_censored = FindCovariate(*unit.spec, Covariate::Kind::kCensoring) != nullptr;
  return (is_censored ? kCostOfTails : 0) +
         (outputs * (30 + (width * covariates * covariates / 2)));
}

double CostOfRow(const Unit& unit) {
  const auto components = static_cast<double>(unit.node->components());
  const double of_covariates = CostOfCovariates(unit);
  if (unit.family->scores_a_bound) return 100 * components;
  if (unit.family->reads_labels) return 8 + of_covariates;
  // Each statistic of a factor analyser takes one product to score a row and one to sum it.
  if (FactorsOf(*unit.spec) > 0)
    return of_covariates + (2.0 * unit.spec->columns_size() * (FactorsOf(*unit.spec) + 3));
  if (!unit.family->has_children()) {
    return 4 + (of_covariates > 0 ? of_covariates
                                  : static_cast<double>(unit.node->place().statistics.size));
  }
  return of_covariates + (unit.family->has_steps() && components > 0
                              ? 150 + (20 * components) + (components * components)
                              : 8 * components);
}

// The number of rows, where each step of a sequence is one and a whole document is one.
double RowsOf(const CheckedFit& fit) {
  return static_cast<double>(fit.data.observations) * fit.data.weight_of_rows / fit.data.weight;
}

// The budget of one search, in passes over all the data.
double BudgetOf(const CheckedFit& fit, const SearchOptions& options, int choices) {
  if (options.batch_size > 0) return options.epochs;
  const double cost = CostOfPass(fit, 1);
  const double by_rows = kPassesOnLargeData * std::pow(kLargeData / RowsOf(fit), 1.6);
  const double passes =
      std::min({by_rows, kUsualStarts * kPassesOfStart, kCostOfFewSeconds / cost});
  return std::max({passes, kPassesOnLargeData, std::min(by_rows, kNegligibleCost / cost)}) /
         std::sqrt(choices);
}

}  // namespace

double CostOfPass(const CheckedFit& fit, double share) {
  double cost = 300 * static_cast<double>(fit.model->sizes().statistics);
  // Factoring and inverting a covariance takes no less for few rows.
  for (const ParameterBlock& block : fit.model->blocks()) {
    if (block.info.domain == Domain::kCovariance) cost += 8 * std::pow(block.info.shape[0], 3);
    if (block.info.domain == Domain::kLoadings)
      cost += kCostOfLoadingsStep * static_cast<double>(block.size) * block.info.width();
  }
  for (const Unit& unit : fit.model->units()) {
    const Placement& place = unit.node->place();
    const int level =
        place.is_leaf ? fit.model->inputs()[place.first_input].use.level : place.level;
    const auto rows = static_cast<double>(fit.data.inputs[place.first_input].items[level]);
    cost += unit.family->relative_cost * (5000 + (share * CostOfRow(unit) * rows));
  }
  return cost;
}

Command::Subset SampleByStride(const Schema& schema, int64_t stride, bool has_states) {
  Command::Subset subset;
  // Only the steps of a top-level hmm still mean the same when their sequence is cut up.
  if (schema.is_grouped() && has_states && schema.rows() > 2 * kWindow * schema.observations()) {
    subset.set_window(kWindow);
  } else {
    stride = std::min(stride, schema.observations() / kMinSampledObservations);
  }
  subset.set_stride(stride);
  return subset;
}

Command::Subset ChooseSubsample(const CheckedFit& largest, const Schema& schema,
                                const SearchOptions& options, int choices) {
  const bool has_one_em_run = options.restarts == 1 && options.batch_size == 0;
  if (!options.accelerates || has_one_em_run || options.init_fraction < 1 ||
      !NeedsRandomStarts(*largest.model))
    return {};
  const int64_t wanted =
      std::max(kMinSampledRows, kRowsForParameter * largest.model->CountFreeParameters());

  const auto stride = static_cast<int64_t>(
      std::min(RowsOf(largest) / static_cast<double>(wanted),
               kUsualStarts * kPassesOfStart / BudgetOf(largest, options, choices)));
  Command::Subset subset = SampleByStride(schema, stride, largest.model->HasStates());
  if (subset.stride() < 3) subset.clear_stride();
  subset.set_random_key(KeyedRandom(options.seed).For(-1)());
  return subset;
}

int StartsInRound(const CheckedFit& fit, double share) {
  constexpr double kMaxValues = 1e6;
  const double affordable =
      std::min(kMaxValues / static_cast<double>(fit.model->sizes().statistics),
               kMaxCostOfRound / CostOfPass(fit, share));
  return static_cast<int>(std::clamp<double>(affordable, 1, kMaxStarts));
}

SearchBudget PlanSearchBudget(const CheckedFit& fit, const SearchOptions& options, int choices,
                              double share) {
  if (!NeedsRandomStarts(*fit.model) && !HasLoneFactors(*fit.model)) return {};
  const int room = StartsInRound(fit, share);
  if (options.restarts > 0) return {.starts = options.restarts, .starts_per_batch = room};
  const double cost_of_start = kPassesOfStart * CostOfPass(fit, share);
  const double affordable = BudgetOf(fit, options, choices) * CostOfPass(fit, 1) / cost_of_start;
  const double starts = std::clamp<double>(affordable, share < 1 ? kMinStarts : 2, kMaxStarts);
  const double per_batch =
      std::max({starts / 3, kNegligibleCost / cost_of_start, 2.0 * kMinStarts});
  return {.starts = static_cast<int>(starts),
          .starts_per_batch = static_cast<int>(std::min<double>(per_batch, room)),
          .budget = starts * kPassesOfStart * share};
}

bool NeedsRandomStarts(const Model& model) {
  return model.HasChoice() && !model.CheckComplete().ok();
}

}  // namespace emfold
