#include "server/fit/online/update.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "proto/cpp/api/status.h"
#include "server/cluster/model_session.h"
#include "server/fit/online/online.h"
#include "server/fit/plan/data_checks.h"
#include "worker/model/compiled/footprint.h"
#include "worker/model/estep/covariates.h"
#include "worker/model/estep/row_weights.h"
#include "worker/model/estep/suitability.h"
#include "worker/model/language/summary.h"
#include "worker/model/mstep/collapse.h"

namespace emfold {
namespace {

using Columns = std::map<std::string, RunningStatistics::Column>;

// Below this log-density for each row, moments about the model's centres keep fewer than six
// digits. An update with rho = 1 then repeats its step from the new centres, up to kMaxRepeats
// times.
constexpr double kMinPreciseLogDensity = -1e10;
constexpr int kMaxRepeats = 3;
// A model with no running statistics runs EM on its first batch, until it gains less than this for
// each row.
constexpr double kSettledGain = 1e-4;
constexpr int kMaxFirstSteps = 100;
// A component at its variance floor with this many rows is a real group on one value, so it gets no
// warning.
constexpr double kRowsOfPointMass = 10;

bool HasScale(const Input& input) { return !input.use.as_labels && !input.use.as_lengths; }

bool AllowsEmptyGroups(const Input& input) {
  return input.use.as_lengths && input.use.level == 0 &&
         !input.spec->options().contains(kZeroTruncatedSetting);
}

Columns ColumnsOf(const Model& model, const DataSummary& data) {
  Columns columns;
  for (size_t j = 0; j < data.inputs.size(); ++j) {
    const ColumnSummary& column = data.inputs[j];
    if (HasScale(model.inputs()[j]) && !column.is_empty) {
      columns[model.inputs()[j].use.column] = {
          .mean = column.mean, .variance = column.variance, .resolution = column.resolution};
    }
  }
  return columns;
}

// Blends each column's mean and variance with the batch's, as for a mixture with weights 1 - rho
// and rho.
Columns Blend(Columns columns, const Columns& of_batch, double rho) {
  for (const auto& [name, batch] : of_batch) {
    RunningStatistics::Column& column = columns.try_emplace(name, batch).first->second;
    const double gap = batch.mean - column.mean;
    column = {
        .mean = batch.mean - ((1 - rho) * gap),
        .variance = ((1 - rho) * (column.variance + (rho * gap * gap))) + (rho * batch.variance),
        .resolution = column.resolution};
  }
  return columns;
}

// Makes the variance floors follow the scale of all the rows so far, since a batch may be one row.
void AdoptScales(const Columns& columns, const Model& model, DataSummary& data) {
  for (size_t j = 0; j < data.inputs.size(); ++j) {
    ColumnSummary& summary = data.inputs[j];
    if (const auto found = columns.find(model.inputs()[j].use.column);
        found != columns.end() && HasScale(model.inputs()[j])) {
      summary.mean = found->second.mean;
      summary.variance = found->second.variance;
      summary.resolution = found->second.resolution;
    }
    summary.is_constant = summary.variance < 1e-200;
  }
}

int64_t CountCategories(const Model& model) {
  std::map<std::string, int> of_column;
  for (const Input& input : model.inputs()) {
    if (!input.use.as_labels) continue;
    of_column[input.use.column] = std::max(of_column[input.use.column], input.categories().size());
  }
  int64_t count = 0;
  for (const auto& [column, categories] : of_column) count += categories;
  return count;
}

// The memory that an update needs, apart from the old model and the passes. The job and the
// sessions claim those.
int64_t BytesToUpdate(const Model& old, const Schema& batch) {
  const Growth growth = GrowthFrom(batch, old);
  const int64_t parameters = old.sizes().parameters + growth.parameters;
  const int64_t statistics = old.sizes().statistics + growth.parameters;
  const int64_t of_model = BytesOfBareModel(old) + growth.label_bytes + BytesOfDoubles(parameters);
  // The online state, the estimator, and the copies that SurveyStatistics makes.
  const int64_t of_step = BytesOfDoubles((5 * parameters) + (3 * statistics));
  const int64_t of_result =
      BytesOfFittedModel(old) + growth.label_bytes + BytesOfDoubles(4 * growth.parameters);
  return of_model + BytesToSortLabels(old.spec(), batch) + BytesToWorkOn(old, /*threads=*/1) +
         std::max(of_step, of_result);
}

// Carries out one update. Run can be called only once.
class Updater {
 public:
  Updater(Cluster& cluster, const ResidentDataset& batch, const FitPlan& plan, CheckedFit fit,
          const RunningStatistics& before)
      : cluster_(cluster),
        batch_(batch),
        plan_(plan),
        fit_(std::move(fit)),
        model_(*fit_.model),
        before_(before) {}

  absl::StatusOr<Updated> Run(const v1::Blending& blending, const Distribution& old) && {
    ChooseRho(blending);
    running_.columns = Blend(before_.columns, ColumnsOf(model_, fit_.data), result_.rho());
    AdoptScales(running_.columns, model_, fit_.data);
    EMFOLD_RETURN_IF_ERROR(Advance(old));

    running_.effective_rows = state_.rows;
    result_.set_added_categories(CountCategories(model_) - CountCategories(*old.model()));
    std::shared_ptr<const Distribution> distribution;
    EMFOLD_RETURN_IF_ERROR(Compute([&]() -> absl::Status {
      KeepStatistics(model_, state_.parameters, state_.statistics, running_);
      v1::ModelSpec spec = model_.Describe(std::exchange(state_, {}).parameters);
      EMFOLD_ASSIGN_OR_RETURN(distribution, Distribution::Build(std::move(spec)));
      return absl::OkStatus();
    }));
    EMFOLD_RETURN_IF_ERROR(Score(*distribution));
    return Updated{.distribution = std::move(distribution),
                   .running = std::move(running_),
                   .result = std::move(result_)};
  }

 private:
  absl::Status Compute(Cluster::Work work) const {
    return cluster_.Compute(model_.sizes().parameters, work);
  }

  absl::Status Advance(const Distribution& old) {
    std::unique_ptr<Estimator> estimator;
    const auto restore = [&] {
      // The model may have gained categories.
      EMFOLD_RETURN_IF_ERROR(TakeParameters());
      estimator = std::make_unique<Estimator>(fit_.model, fit_.data);
      return RestoreStatistics(old, *estimator);
    };
    EMFOLD_RETURN_IF_ERROR(Compute(restore));
    return Fold(*estimator);
  }

  absl::Status TakeParameters() {
    EMFOLD_ASSIGN_OR_RETURN(const auto widened, Distribution::Build(model_.spec()));
    state_.parameters = widened->parameters();
    return absl::OkStatus();
  }

  void ChooseRho(const v1::Blending& blending) {
    running_.rows = before_.rows + fit_.data.weight_of_rows;
    running_.updates = before_.updates + 1;
    result_.set_version(running_.updates + 1);
    result_.set_total_rows(running_.rows);
    result_.set_rho(RhoOf(blending, running_.updates, fit_.data.weight_of_rows / running_.rows));
    starts_afresh_ = before_.nodes.empty() && blending.rho() != 1;
    if (!starts_afresh_) return;
    result_.set_rho(1);
    result_.add_warnings(
        "the model has no running statistics to keep, so it was fitted to this batch alone, from "
        "its values");
  }

  absl::Status RestoreStatistics(const Distribution& old, Estimator& estimator) {
    if (result_.rho() == 1) return absl::OkStatus();
    EMFOLD_ASSIGN_OR_RETURN(state_.statistics, FlatStatistics(model_, old, before_));
    state_.rows = before_.effective_rows;
    estimator.SurveyStatistics(state_.statistics, state_.parameters);
    state_.Soften(estimator, result_.rho());
    return absl::OkStatus();
  }

  // Kish's effective sample size of the blend, 1 / ((1 - rho)^2 / n_old + rho^2 / n_batch). Priors
  // are weighed against this many rows.
  double EffectiveRows() const {
    const double rho = result_.rho();
    const double rows = fit_.data.weight_of_rows;
    return rho == 1 ? rows : 1 / (((1 - rho) * (1 - rho) / state_.rows) + (rho * rho / rows));
  }

  absl::Status Fold(Estimator& estimator) {
    EMFOLD_ASSIGN_OR_RETURN(const auto session,
                            ModelSession::Open(cluster_, batch_, fit_.model, plan_.columns));
    double log_likelihood = kImpossible;
    for (int repeat = 0;; ++repeat) {
      const double earlier = log_likelihood;
      std::vector<std::string> warnings;
      std::vector<int> floored;
      Round round;
      session->Expect(round, {{.parameters = state_.parameters}}, [&](const auto& expectations) {
        log_likelihood = expectations[0].log_likelihood;
        state_.Blend(expectations[0].statistics, fit_.data.weight_of_rows, result_.rho(),
                     EffectiveRows());
        warnings = estimator.SurveyStatistics(state_.statistics, state_.parameters);
        floored = state_.Step(estimator);
        return absl::OkStatus();
      });
      EMFOLD_RETURN_IF_ERROR(round.Run(cluster_));
      if (repeat == 0) result_.set_log_likelihood_before(log_likelihood);
      std::erase_if(floored, [this](int unit) {
        return model_.units()[unit].Weight(state_.statistics) >= kRowsOfPointMass;
      });
      const bool is_precise =
          result_.rho() < 1 || log_likelihood > kMinPreciseLogDensity * fit_.data.weight_of_rows;
      if (!is_precise && repeat < kMaxRepeats) continue;
      if (starts_afresh_ &&
          (!floored.empty() || fit_.data.observations * batch_.schema()->steps() == 1)) {
        return BadInput(
            "the model has no running statistics, and this batch alone is too small to fit it; "
            "start with a larger one");
      }
      if (starts_afresh_ && repeat < kMaxFirstSteps &&
          log_likelihood - earlier > kSettledGain * fit_.data.weight_of_rows)
        continue;
      Warn(warnings, floored, starts_afresh_ ? 0 : repeat);
      return absl::OkStatus();
    }
  }

  void Warn(const std::vector<std::string>& of_survey, std::span<const int> floored,
            int further_steps) {
    for (const std::string& warning : of_survey) result_.add_warnings(warning);
    for (const std::string& warning : WarnOfMissingPredictors(model_, *batch_.schema()))
      result_.add_warnings(warning);
    if (model_.ScoresABound()) result_.add_warnings(kWarningOfBound);
    if (batch_.schema()->is_grouped() && std::ranges::any_of(model_.inputs(), AllowsEmptyGroups)) {
      result_.add_warnings(
          "a group is never empty, but this model of its length is not zero-truncated; fit it "
          "again with --init-from");
    }
    if (!floored.empty()) {
      result_.add_warnings(
          absl::StrCat("a variance of ", Summarise(*model_.units()[floored[0]].spec),
                       " reached its floor; use larger batches, a smaller --rho, or ridge="));
    }
    if (const auto empty = FindEmptyComponent(model_, state_.parameters, state_.statistics,
                                              fit_.data.least_weight)) {
      result_.add_warnings(absl::StrCat(*empty, ", and no update can revive it; start from a fit"));
    }
    if (further_steps > 0) {
      result_.add_warnings(absl::StrCat(
          "the batch lay too far from the model for one step to be precise, so the update took ",
          further_steps + 1));
    }
  }

  absl::Status Score(const Distribution& updated) {
    EMFOLD_ASSIGN_OR_RETURN(
        const auto session,
        ModelSession::Open(cluster_, batch_, updated.model(), {.weights = plan_.columns.weights}));
    Round round;
    session->Score(round, updated.parameters(), /*with_entropy=*/false, [this](const auto& scores) {
      result_.set_log_likelihood(scores[0].log_likelihood);
      result_.set_observations(scores[0].weight);
      result_.set_rows(scores[0].weight_of_rows);
      return absl::OkStatus();
    });
    return round.Run(cluster_);
  }

  Cluster& cluster_;
  const ResidentDataset& batch_;
  const FitPlan& plan_;
  CheckedFit fit_;
  const Model& model_;
  const RunningStatistics& before_;
  bool starts_afresh_ = false;
  OnlineState state_;
  RunningStatistics running_;
  v1::UpdateResult result_;
};

}  // namespace

absl::StatusOr<FitPlan> PlanUpdate(const v1::SubmitUpdateRequest& request, const Schema& schema,
                                   const Distribution& distribution) {
  const Model& model = *distribution.model();
  FitPlan plan = {.columns = {.weights = request.weight_column(), .labels = request.label_column()},
                  .step_column = model.step_column(),
                  .describes_gaps = DescribesGaps(model),
                  .exclusions = ExclusionsOf(model)};
  EMFOLD_RETURN_IF_ERROR(CheckBlending(request.blending()));
  EMFOLD_RETURN_IF_ERROR(RowWeights::Check(schema, plan.columns.weights));
  EMFOLD_RETURN_IF_ERROR(CheckColumns(model, schema));
  if (plan.columns.weights.empty()) EMFOLD_RETURN_IF_ERROR(CheckSupport(model, schema));
  if (!plan.columns.labels.empty()) {
    EMFOLD_ASSIGN_OR_RETURN(plan.label_use, LabelUse(model.spec(), plan.columns.labels, schema));
  }
  for (const Input& input : model.inputs()) plan.uses.insert(input.use);
  return plan;
}

absl::StatusOr<Updated> UpdateModel(Cluster& cluster, const ResidentDataset& batch,
                                    const v1::SubmitUpdateRequest& request,
                                    const Distribution& distribution,
                                    const RunningStatistics& running) {
  EMFOLD_ASSIGN_OR_RETURN(const FitPlan plan, PlanUpdate(request, *batch.schema(), distribution));
  MemoryBudget::Claim memory(cluster.memory());
  EMFOLD_RETURN_IF_ERROR(
      memory.GrowTo({BytesToUpdate(*distribution.model(), *batch.schema())}, "the update"));
  EMFOLD_ASSIGN_OR_RETURN(CheckedFit fit, CheckBatch(cluster, batch, plan, distribution.spec()));
  return Updater(cluster, batch, plan, std::move(fit), running)
      .Run(request.blending(), distribution);
}

RunningStatistics MakeRunningStatistics(const Distribution& fitted,
                                        std::span<const double> statistics, double rows,
                                        const CheckedFit& fit) {
  const Model& model = *fitted.model();
  const std::vector<double>& parameters = fitted.parameters();
  RunningStatistics running = {
      .rows = rows, .effective_rows = rows, .columns = ColumnsOf(*fit.model, fit.data)};
  KeepStatistics(model, parameters, Recentred(model, statistics, parameters, parameters), running);
  return running;
}

}  // namespace emfold
