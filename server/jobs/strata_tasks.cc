#include "server/jobs/strata_tasks.h"

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "proto/cpp/api/status.h"
#include "proto/cpp/settings/log.h"
#include "proto/cpp/support/text.h"
#include "server/backend/models.h"
#include "server/fit/plan/fitted_data.h"
#include "server/fit/strata/strata_fit.h"
#include "server/fit/strata/strata_score.h"
#include "server/jobs/checkpoint_file.h"
#include "server/store/files/record_file.h"
#include "server/store/files/score_file.h"

namespace emfold {
namespace {

// A checkpoint that cannot be read only costs the time of fitting its strata again.
std::vector<std::string> ReadFinishedStrata(const StateDirectory& directory,
                                            const std::string& job) {
  std::vector<std::string> records;
  absl::StatusOr<RecordReader> reader = RecordReader::Open(directory, CheckpointOf(job));
  while (reader.ok()) {
    absl::StatusOr<std::string> record = reader->Next();
    if (!record.ok() || record->empty()) break;
    records.push_back(*std::move(record));
  }
  return records;
}

class StrataFitTask final : public Task {
 public:
  StrataFitTask(const Assignment& assignment, std::unique_ptr<StrataFit> fit)
      : backend_(assignment.backend),
        job_(assignment.job),
        request_(assignment.definition.fit()),
        options_(assignment.dataset->schema()->options()),
        fit_(std::move(fit)) {}

  int64_t steps() const override { return fit_->progress().finished_parts(); }
  bool has_checkpoint() const override { return steps() > 0; }

  absl::Status SaveCheckpoint() override {
    EMFOLD_ASSIGN_OR_RETURN(
        RecordWriter writer,
        RecordWriter::Create(backend_.directory, CheckpointOf(job_.id()), DraftFile::Size::kBulky));
    for (const std::string& record : fit_->records()) EMFOLD_RETURN_IF_ERROR(writer.Add(record));
    return writer.Publish();
  }

  absl::StatusOr<std::optional<JobEnd>> Step() override {
    if (!fit_->has_ended()) {
      EMFOLD_RETURN_IF_ERROR(fit_->Advance());
      backend_.catalog.jobs().NoteProgress(job_.id(), steps(), fit_->progress());
      return std::nullopt;
    }
    JobEnd end;
    EMFOLD_RETURN_IF_ERROR(backend_.cluster.ComputeInSlices([&]() -> absl::Status {
      EMFOLD_ASSIGN_OR_RETURN(*end.job.mutable_fit(), fit_->Result());
      return absl::OkStatus();
    }));
    // New rows are then read as a sequence for each group, whose results have its value as their
    // id.
    if (options_.one_sequence()) options_.set_group_by(end.job.fit().by_column());
    options_.clear_one_sequence();
    end.model = NewModelOfStrata(end.job.fit().by_column(), fit_->TakeRecords(),
                                 UpdateFittedData({}, options_), request_.model_name(), job_.id());
    end.job.mutable_fit()->set_model(end.model->info.id());
    return end;
  }

 private:
  const Backend& backend_;
  const v1::Job& job_;
  const v1::SubmitFitRequest& request_;
  v1::ReadOptions options_;
  std::unique_ptr<StrataFit> fit_;
};

class StrataScoreTask final : public Task {
 public:
  StrataScoreTask(Turn& turn, std::unique_ptr<StrataScore> score, std::optional<ScoreWriter> writer)
      : turn_(turn), score_(std::move(score)), writer_(std::move(writer)) {}

  int64_t steps() const override { return steps_; }

  absl::StatusOr<std::optional<JobEnd>> Step() override {
    ++steps_;
    EMFOLD_ASSIGN_OR_RETURN(const std::vector<ResultLines> parts, score_->Advance());
    absl::Status status;
    if (writer_) {
      ScoreWriter& writer = *writer_;
      turn_.StandAside([&] {
        for (const ResultLines& part : parts) status.Update(writer.Write(part));
        if (status.ok() && score_->has_ended()) status = writer.Publish();
      });
    }
    EMFOLD_RETURN_IF_ERROR(status);
    if (!score_->has_ended()) return std::nullopt;
    JobEnd end = {.has_scores = writer_.has_value()};
    *end.job.mutable_score() = score_->Result();
    return end;
  }

 private:
  Turn& turn_;
  std::unique_ptr<StrataScore> score_;
  std::optional<ScoreWriter> writer_;
  int64_t steps_ = 0;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Task>> MakeStrataFitTask(const Assignment& assignment) {
  const auto& [backend, job, definition, turn, dataset, models] = assignment;
  std::vector<std::string> done = ReadFinishedStrata(backend.directory, job.id());
  if (!done.empty())
    LogInfo(absl::StrCat("resumed with ", Counted(std::ssize(done), "group"), " done"), job.id());
  EMFOLD_ASSIGN_OR_RETURN(
      std::unique_ptr<StrataFit> fit,
      StrataFit::Begin(backend.cluster, dataset, definition.fit(), std::move(done)));
  return std::make_unique<StrataFitTask>(assignment, std::move(fit));
}

absl::StatusOr<std::unique_ptr<Task>> MakeStrataScoreTask(const Assignment& assignment,
                                                          const StoredModel& model) {
  const auto& [backend, job, definition, turn, dataset, models] = assignment;
  EMFOLD_ASSIGN_OR_RETURN(std::unique_ptr<StrataScore> score,
                          StrataScore::Begin(backend.cluster, dataset, definition.score(), model));
  std::optional<ScoreWriter> writer;
  if (const std::optional<ResultFormat>& format = score->format()) {
    EMFOLD_ASSIGN_OR_RETURN(ScoreWriter created,
                            ScoreWriter::Create(backend.directory, job.id(), *format));
    writer.emplace(std::move(created));
  }
  return std::make_unique<StrataScoreTask>(turn, std::move(score), std::move(writer));
}

}  // namespace emfold
