#include "server/jobs/score_task.h"

#include <string>
#include <utility>
#include <vector>

#include "proto/cpp/api/status.h"
#include "server/cluster/model_session.h"
#include "server/fit/plan/data_checks.h"
#include "server/fit/summaries/scored_samples.h"
#include "server/jobs/future_dataset.h"
#include "server/jobs/strata_tasks.h"
#include "server/store/files/score_file.h"
#include "worker/model/estep/row_weights.h"
#include "worker/model/results/score_warnings.h"
#include "worker/scoring/score_plan.h"

namespace emfold {
namespace {

// The first step computes the totals. If the rows' results are wanted, each later step writes the
// next window of every shard to the disk.
class ScoreTask final : public Task {
 public:
  // Without a writer, only the totals are wanted. `memory` covers the future.
  ScoreTask(const Assignment& assignment, std::string future_csv, MemoryBudget::Claim memory,
            std::shared_ptr<const Distribution> distribution, std::unique_ptr<ScoreWriter> writer)
      : cluster_(assignment.backend.cluster),
        turn_(assignment.turn),
        request_(assignment.definition.score()),
        future_csv_(std::move(future_csv)),
        memory_(std::move(memory)),
        dataset_(assignment.dataset),
        distribution_(std::move(distribution)),
        writer_(std::move(writer)) {}

  int64_t steps() const override { return steps_; }

  absl::StatusOr<std::optional<JobEnd>> Step() override {
    if (++steps_ == 1) {
      EMFOLD_RETURN_IF_ERROR(ScoreTotals());
      if (writer_ != nullptr) return std::nullopt;
    } else {
      EMFOLD_ASSIGN_OR_RETURN(const bool found_rows, SpoolNextWindow());
      if (found_rows) return std::nullopt;
    }
    for (const std::string& warning :
         ScoreWarnings(model(), *dataset_->schema(), request_.options(), counts_))
      result_.add_warnings(warning);
    JobEnd end = {.has_scores = writer_ != nullptr};
    *end.job.mutable_score() = result_;
    return end;
  }

 private:
  const Model& model() const { return *distribution_->model(); }

  absl::Status ScoreTotals() {
    EMFOLD_RETURN_IF_ERROR(
        CheckWeightedAngles(cluster_, *dataset_, model(), request_.weight_column()));
    const auto& kept = request_.options().keep_columns();
    const JobColumns columns = {.weights = request_.weight_column(),
                                .kept = {kept.begin(), kept.end()}};
    EMFOLD_ASSIGN_OR_RETURN(
        session_, ModelSession::Open(cluster_, *dataset_, distribution_->model(), columns));
    EMFOLD_ASSIGN_OR_RETURN(const ModelSession::ScoreTotals totals,
                            session_->ScoreNow(distribution_->parameters()));
    if (request_.keep_history()) {
      Round round;
      SampleHistory(*session_, round, *distribution_, *result_.mutable_history());
      EMFOLD_RETURN_IF_ERROR(round.Run(cluster_));
    }
    EMFOLD_RETURN_IF_ERROR(
        CheckTotalWeight(totals.weight + totals.left_out, request_.weight_column()));
    result_.set_observations(totals.weight);
    result_.set_rows(totals.weight_of_rows);
    result_.set_left_out(totals.left_out);
    result_.set_impossible(totals.impossible_rows);
    if (totals.impossible_rows == 0) result_.set_log_likelihood(totals.log_likelihood);
    counts_ = {.impossible = totals.impossible_rows, .unseen = totals.unseen_rows};
    return absl::OkStatus();
  }

  absl::StatusOr<bool> SpoolNextWindow() {
    EMFOLD_ASSIGN_OR_RETURN(const auto parts, session_->ScoreRows(distribution_->parameters(),
                                                                  request_.options(), future_csv_));
    absl::Status status;
    for (const ResultLines& part : parts) {
      status.Update(writer_->Write(part));
      counts_.cells_left_missing += part.cells_left_missing;
    }
    if (parts.empty()) turn_.StandAside([&] { status = writer_->Publish(); });
    EMFOLD_RETURN_IF_ERROR(status);
    return !parts.empty();
  }

  Cluster& cluster_;
  Turn& turn_;
  v1::SubmitScoreRequest request_;
  std::string future_csv_;
  MemoryBudget::Claim memory_;
  Resident dataset_;
  std::shared_ptr<const Distribution> distribution_;
  std::unique_ptr<ScoreWriter> writer_;
  int64_t steps_ = 0;
  std::unique_ptr<ModelSession> session_;
  v1::ScoreResult result_;
  ScoreCounts counts_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Task>> MakeScoreTask(const Assignment& assignment) {
  const auto& [backend, job, definition, turn, dataset, models] = assignment;
  EMFOLD_ASSIGN_OR_RETURN(const StoredModel model,
                          models.FindUsed(definition.model(), ModelKinds::kAny));
  if (model.strata != nullptr) return MakeStrataScoreTask(assignment, model);
  const Model& structure = *model.distribution->model();
  const v1::SubmitScoreRequest& request = definition.score();
  std::string future_csv;
  MemoryBudget::Claim memory(backend.cluster.memory());
  if (!job.future_dataset().empty()) {
    EMFOLD_ASSIGN_OR_RETURN(const Resident future,
                            backend.residency.Acquire(job.future_dataset(), turn));
    absl::StatusOr<std::string> csv =
        GatherFuture(backend.cluster, *future, structure, *dataset->schema(), memory);
    if (absl::IsInvalidArgument(csv.status())) return InContext("--future", csv.status());
    EMFOLD_RETURN_IF_ERROR(csv.status());
    future_csv = *std::move(csv);
  }
  EMFOLD_ASSIGN_OR_RETURN(const ResultFormat format,
                          PlanScore(request, *dataset->schema(), structure, future_csv));
  std::unique_ptr<ScoreWriter> writer;
  const v1::ScoreOptions& options = request.options();
  if (request.keep_rows() || options.impute() || options.has_forecast()) {
    EMFOLD_ASSIGN_OR_RETURN(ScoreWriter created,
                            ScoreWriter::Create(backend.directory, job.id(), format));
    writer = std::make_unique<ScoreWriter>(std::move(created));
  }
  return std::make_unique<ScoreTask>(assignment, std::move(future_csv), std::move(memory),
                                     model.distribution, std::move(writer));
}

}  // namespace emfold
