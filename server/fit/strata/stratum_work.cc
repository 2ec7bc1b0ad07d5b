#include "server/fit/strata/stratum_work.h"

#include <utility>

#include "proto/cpp/api/status.h"
#include "server/fit/driver/driver.h"
#include "server/fit/plan/data_checks.h"
#include "server/fit/plan/fitted_data.h"
#include "server/fit/plan/folding.h"
#include "server/fit/strata/stratum_lines.h"
#include "server/store/files/stored_model.h"
#include "worker/base/pausable_task.h"
#include "worker/base/scratch_space.h"
#include "worker/comm/single_rank_transport.h"
#include "worker/load/strata.h"
#include "worker/model/language/parser.h"
#include "worker/model/language/summary.h"
#include "worker/scoring/score_plan.h"

namespace emfold {
namespace {

// Beyond the columns that it names as labels, a fit looks at labels only for `auto` and to fold.
bool MayUseAllLabels(const StratumTask& task) {
  const v1::SubmitFitRequest& request = task.command.fit();
  if (request.spec_form_case() == v1::SubmitFitRequest::SPEC_FORM_NOT_SET ||
      task.rows.size() >= kMinRowsToFold)
    return true;
  return HasAutos(request.has_spec() ? request.spec()
                                     : ParseSpec(request.spec_text()).value_or(v1::ModelSpec()));
}

absl::StatusOr<Resident> Load(Cluster& cluster, const StratumTask& task) {
  // The cells as they are built, with their labels, and as they are arranged.
  constexpr int64_t kCopiesToLoad = 4;
  const Shard& strata = task.strata;
  MemoryBudget::Claim memory(cluster.memory());
  EMFOLD_RETURN_IF_ERROR(memory.GrowTo(
      {BytesToClaimForRows(kCopiesToLoad * task.rows.size() * (strata.Bytes() / strata.rows()))},
      "the group"));
  const int columns = strata.schema().size() - (task.command.has_score() ? 1 : 0);
  EMFOLD_ASSIGN_OR_RETURN(Shard shard, LoadStratum(strata, task.rows, columns,
                                                   task.command.options(), MayUseAllLabels(task)));
  return MakeResident(cluster, std::move(shard), std::move(memory));
}

absl::Status Fit(Cluster& cluster, const Resident& rows, const v1::SubmitFitRequest& request,
                 Reply::Stratum& outcome) {
  MemoryBudget::Claim of_plan(cluster.memory());
  EMFOLD_ASSIGN_OR_RETURN(FitPlan plan, PlanFit(request, *rows->schema(), /*init_from=*/nullptr,
                                                /*validation=*/nullptr, [&of_plan](int64_t bytes) {
                                                  return of_plan.GrowTo({bytes}, "the model");
                                                }));
  FitDriver driver(cluster, /*metrics=*/nullptr, {.whole = rows}, std::move(plan));
  while (driver.fitted() == nullptr) EMFOLD_RETURN_IF_ERROR(driver.Advance());
  const Distribution& fitted = *driver.fitted();
  StratumRecord record;
  record.mutable_fit()->set_summary(Summarise(fitted.spec()));
  *record.mutable_fit()->mutable_fit() = driver.result();
  *record.mutable_fitted_data() = DescribeFittedData(*fitted.model(), *rows->schema());
  ModelRecord& model = *record.mutable_model() = RecordOf(driver.TakeRunning());
  *model.mutable_spec() = fitted.spec();
  if (std::optional<v1::Uncertainty> errors = driver.TakeUncertainty())
    *model.mutable_uncertainty() = *std::move(errors);
  outcome.set_record(record.SerializeAsString());
  return absl::OkStatus();
}

absl::Status Score(Cluster& cluster, const ResidentDataset& rows, const StratumTask& task,
                   Reply::Stratum& outcome) {
  const v1::SubmitScoreRequest& request = task.command.score();
  EMFOLD_ASSIGN_OR_RETURN(const auto distribution, Distribution::Build(task.task.spec()));
  const Model& model = *distribution->model();
  EMFOLD_ASSIGN_OR_RETURN(const ResultFormat format, PlanScore(request, *rows.schema(), model));
  EMFOLD_RETURN_IF_ERROR(CheckWeightedAngles(cluster, rows, model, request.weight_column()));
  const auto& kept = request.options().keep_columns();
  EMFOLD_ASSIGN_OR_RETURN(
      const auto session,
      ModelSession::Open(cluster, rows, distribution->model(),
                         {.weights = request.weight_column(), .kept = {kept.begin(), kept.end()}}));
  EMFOLD_ASSIGN_OR_RETURN(const auto totals, session->ScoreNow(distribution->parameters()));
  v1::ScoreResult& score = *outcome.mutable_score();
  score.set_log_likelihood(totals.log_likelihood);
  score.set_observations(totals.weight);
  score.set_rows(totals.weight_of_rows);
  score.set_left_out(totals.left_out);
  score.set_impossible(totals.impossible_rows);
  outcome.set_unseen(totals.unseen_rows);
  if (!task.command.has_header()) return absl::OkStatus();
  const StratumLines lines(task);
  while (true) {
    EMFOLD_ASSIGN_OR_RETURN(const std::vector<ResultLines> parts,
                            session->ScoreRows(distribution->parameters(), request.options(), ""));
    if (parts.empty()) return absl::OkStatus();
    for (const ResultLines& part : parts) lines.Add(part, format, outcome);
  }
}

absl::Status Work(const StratumTask& task, Reply::Stratum& outcome) {
  SingleRankTransport alone;
  const auto give_way = [] {
    PausableTask::PausePoint();
    return absl::OkStatus();
  };
  Cluster cluster(alone, task.limits, {.give_way = give_way});
  EMFOLD_ASSIGN_OR_RETURN(const Resident rows, Load(cluster, task));
  return task.command.has_fit() ? Fit(cluster, rows, task.command.fit(), outcome)
                                : Score(cluster, *rows, task, outcome);
}

}  // namespace

absl::Status WorkOnStratum(const StratumTask& task, Reply::Stratum& outcome) {
  if (task.command.has_score() && !task.task.has_spec()) {
    StratumLines(task).AddUnscored(outcome);
    return absl::OkStatus();
  }
  absl::Status status = Work(task, outcome);
  outcome.set_lacks_memory(MemoryBudget::IsRefusal(status));
  return status;
}

}  // namespace emfold
