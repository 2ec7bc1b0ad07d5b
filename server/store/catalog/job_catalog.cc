#include "server/store/catalog/job_catalog.h"

#include <utility>

#include "proto/cpp/api/job_state.h"
#include "proto/cpp/api/status.h"
#include "proto/cpp/support/text.h"
#include "server/store/catalog/stamps.h"
#include "server/store/files/record_file.h"
#include "server/store/files/score_file.h"

namespace emfold {
namespace {

void WarnOfReplacing(const v1::Model& model, v1::Job& outcome) {
  if (model.replaced().empty()) return;
  const std::string warning = absl::StrCat("the name ", Quoted(model.name()),
                                           " was in use; the model that it replaced stays as ",
                                           model.replaced(), " until it is deleted");
  if (outcome.has_fit()) outcome.mutable_fit()->add_warnings(warning);
  if (outcome.has_update()) outcome.mutable_update()->add_warnings(warning);
}

// The rows that a fit's report draws are the user's data. They lie in this file, which the dataset
// owns, and never in the database, whose log would keep them after they were deleted.
std::string SampleFileOf(const std::string& job) { return job + ".sample"; }

// Moves the rows out of `histograms`, into a message of their own. It is empty if there are none.
std::string TakeSample(v1::Histograms& histograms) {
  v1::Histograms sample;
  sample.set_allocated_random_rows(histograms.release_random_rows());
  sample.set_allocated_first_steps(histograms.release_first_steps());
  return sample.SerializeAsString();
}

bool HasFile(Transaction& sql, const std::string& file) {
  return sql.Number("SELECT 1 FROM files WHERE name = ?", {file}) != 0;
}

}  // namespace

std::string CheckpointOf(const std::string& job) { return job + ".checkpoint"; }

JobCatalog::JobCatalog(const StateDirectory& directory, Database& database, ModelCatalog& models,
                       Observer observer)
    : directory_(directory),
      database_(database),
      models_(models),
      table_(directory, "job", "`emfold jobs` lists them"),
      observer_(std::move(observer)) {}

absl::StatusOr<std::vector<v1::Job>> JobCatalog::LoadUnfinished() {
  return database_.Get<std::vector<v1::Job>>([this](Transaction& sql) {
    for (int state = v1::JOB_STATE_QUEUED; state <= v1::JobState_MAX; ++state) {
      for (int64_t count = sql.Number("SELECT count(*) FROM items WHERE state = ?", {state});
           count > 0; --count)
        observer_(v1::JOB_STATE_UNSPECIFIED, static_cast<v1::JobState>(state));
    }
    std::vector<v1::Job> jobs;
    for (const std::string& cell :
         sql.Column("SELECT info FROM items WHERE state IN (?, ?) ORDER BY number",
                    {int64_t{v1::JOB_STATE_QUEUED}, int64_t{v1::JOB_STATE_RUNNING}}))
      jobs.push_back(sql.Parse<v1::Job>(cell));
    return jobs;
  });
}

absl::StatusOr<v1::Job> JobCatalog::Add(v1::Job job, const JobDefinition& definition) {
  EMFOLD_RETURN_IF_ERROR(database_.Write([&](Transaction& sql) -> absl::Status {
    if (const std::string first = table_.IdOfAlias(sql, job.request_id()); !first.empty()) {
      EMFOLD_ASSIGN_OR_RETURN(job, table_.InfoOf<v1::Job>(sql, first));
      return absl::OkStatus();
    }
    for (const std::string& item :
         {job.dataset(), job.validation_dataset(), job.future_dataset(), definition.model()}) {
      if (item.empty()) continue;
      if (sql.Number("SELECT 1 FROM items WHERE id = ?", {item}) == 0)
        return absl::AbortedError(
            absl::StrCat(item, " was replaced or deleted meanwhile; try again"));
      sql.Run("REPLACE INTO uses VALUES (?, ?)", {job.id(), item});
    }
    table_.Add(sql, job.id(), job.request_id(), job);
    CatalogTable::SetDetails(sql, job.id(), definition);
    CatalogTable::AddFile(sql, job.id(), CheckpointOf(job.id()));
    SetState(sql, job, v1::JOB_STATE_QUEUED, *job.mutable_create_time() = Now());
    return absl::OkStatus();
  }));
  return job;
}

absl::StatusOr<v1::Job> JobCatalog::Find(const std::string& job) {
  absl::StatusOr<v1::Job> found =
      database_.Get<v1::Job>([&](Transaction& sql) { return table_.InfoOf<v1::Job>(sql, job); });
  if (found.ok()) found->set_waiting_for(WaitingFor(*found));
  return found;
}

absl::StatusOr<std::optional<v1::Job>> JobCatalog::FindRequest(const std::string& request_id) {
  return database_.Get<std::optional<v1::Job>>(
      [&](Transaction& sql) -> absl::StatusOr<std::optional<v1::Job>> {
        const std::string id = table_.IdOfAlias(sql, request_id);
        if (id.empty()) return std::nullopt;
        return table_.InfoOf<v1::Job>(sql, id);
      });
}

absl::StatusOr<Page<v1::Job>> JobCatalog::List(const PageRequest& page) {
  EMFOLD_ASSIGN_OR_RETURN(Page<v1::Job> found, database_.Get<Page<v1::Job>>([&](Transaction& sql) {
    return table_.List<v1::Job>(sql, page);
  }));
  for (v1::Job& job : found.items) job.set_waiting_for(WaitingFor(job));
  return found;
}

absl::Status JobCatalog::Remove(const std::string& job) {
  return database_.WriteEvenIfFull([&](Transaction& sql) -> absl::Status {
    EMFOLD_ASSIGN_OR_RETURN(const auto found, table_.InfoOf<v1::Job>(sql, job));
    if (!IsFinished(found.state()))
      return absl::FailedPreconditionError(absl::StrCat(job, " has not finished; cancel it first"));
    Delete(sql, found);
    return absl::OkStatus();
  });
}

absl::Status JobCatalog::Expire(absl::Time before) {
  return database_.WriteEvenIfFull([&](Transaction& sql) {
    for (const std::string& id : table_.IdleSince(sql, before))
      Delete(sql, table_.InfoOf<v1::Job>(sql, id).value_or(v1::Job()));
    return absl::OkStatus();
  });
}

void JobCatalog::Delete(Transaction& sql, const v1::Job& job) {
  table_.Unlist(sql, job.id());
  for (const std::string& file :
       sql.Column("DELETE FROM files WHERE name = ? RETURNING name", {SampleFileOf(job.id())}))
    sql.OnCommit([this, file] { directory_.Remove(file); });
  sql.OnCommit([this, state = job.state()] { observer_(state, v1::JOB_STATE_UNSPECIFIED); });
}

absl::StatusOr<JobDefinition> JobCatalog::DefinitionOf(const std::string& job) {
  return database_.Get<JobDefinition>(
      [&](Transaction& sql) { return table_.DetailsOf<JobDefinition>(sql, job); });
}

absl::Status JobCatalog::Amend(const v1::Job& job, const JobDefinition& definition) {
  return database_.WriteEvenIfFull([&](Transaction& sql) {
    CatalogTable::Update(sql, job.id(), job);
    CatalogTable::SetDetails(sql, job.id(), definition);
    return absl::OkStatus();
  });
}

absl::StatusOr<v1::Job> JobCatalog::Finish(const std::string& job, const JobEnd& end) {
  if (end.model) EMFOLD_RETURN_IF_ERROR(models_.WriteFile(*end.model));
  std::optional<v1::Histograms> histograms = end.histograms;
  const std::string sample = histograms ? TakeSample(*histograms) : "";
  v1::Job found;
  const auto finish = [&](Transaction& sql) -> absl::Status {
    const absl::StatusOr<v1::Job> stored = table_.InfoOf<v1::Job>(sql, job);
    if (end.model && (!stored.ok() || IsFinished(stored->state())))
      models_.RemoveFile(end.model->info);
    EMFOLD_ASSIGN_OR_RETURN(found, stored);
    if (IsFinished(found.state())) return absl::OkStatus();
    StorePending(sql, found);
    if (!sample.empty()) {
      const std::string file = SampleFileOf(job);
      sql.OnRollback([this, file] { directory_.Remove(file); });
      EMFOLD_RETURN_IF_ERROR(WriteRecord(directory_, file, DraftFile::Size::kVital, sample));
      CatalogTable::AddFile(sql, found.dataset(), file);
    }
    ReleaseInputs(sql, found);
    if (end.has_scores) {
      for (const std::string& file : ScoreFilesOf(job)) CatalogTable::AddFile(sql, job, file);
    }
    if (histograms) CatalogTable::SetDetails(sql, job, *histograms);
    v1::Job outcome = end.job;
    outcome.clear_state();
    if (end.model)
      WarnOfReplacing(models_.Insert(sql, end.model->info, end.inherits_name), outcome);
    found.MergeFrom(outcome);
    found.clear_waiting_for();
    SetState(sql, found, end.job.state(), *found.mutable_end_time() = Now());
    return absl::OkStatus();
  };
  EMFOLD_RETURN_IF_ERROR(end.job.state() == v1::JOB_STATE_SUCCEEDED
                             ? database_.Write(finish)
                             : database_.WriteEvenIfFull(finish));
  ClearWait(job);
  return found;
}

void JobCatalog::ReleaseInputs(Transaction& sql, const v1::Job& job) {
  CatalogTable::MarkIdle(sql, job.id());
  sql.Run("DELETE FROM details WHERE id = ?", {job.id()});
  sql.Run("DELETE FROM files WHERE owner = ?", {job.id()});
  sql.OnCommit([this, file = CheckpointOf(job.id())] { directory_.Remove(file); });
  for (const std::string& item :
       sql.Column("DELETE FROM uses WHERE job = ? RETURNING item", {job.id()})) {
    const bool is_unnamed_dataset =
        sql.Number("SELECT kind = 'dataset' AND alias IS NULL FROM items WHERE id = ?", {item}) !=
        0;
    // An upload whose rows a report draws stays until the client deletes it, or it expires.
    const bool awaits_report = item == job.dataset() && HasFile(sql, SampleFileOf(job.id()));
    if (is_unnamed_dataset && awaits_report) CatalogTable::MarkIdle(sql, item);
    if (is_unnamed_dataset && !awaits_report && !CatalogTable::IsUsed(sql, item)) {
      table_.Unlist(sql, item);
    } else {
      table_.DeleteIfUnused(sql, item);
    }
  }
}

absl::StatusOr<v1::Histograms> JobCatalog::HistogramsOf(const std::string& job) {
  return database_.Get<v1::Histograms>([&](Transaction& sql) -> absl::StatusOr<v1::Histograms> {
    EMFOLD_ASSIGN_OR_RETURN(const auto found, table_.InfoOf<v1::Job>(sql, job));
    if (found.has_fit()) {
      if (auto kept = table_.DetailsOf<v1::Histograms>(sql, job); kept.ok()) {
        // The dataset may go at any moment, and its rows with it.
        kept->MergeFromString(ReadRecord(directory_, SampleFileOf(job)).value_or(""));
        return kept;
      }
    }
    return absl::FailedPreconditionError(absl::StrCat(
        job, " keeps no histograms; only a fit that has succeeded does, without no_histograms"));
  });
}

absl::Status JobCatalog::CheckHasScores(const std::string& job) {
  return database_.Read([&](Transaction& sql) {
    if (HasFile(sql, ScoreFilesOf(job)[0])) return absl::OkStatus();
    return absl::FailedPreconditionError(
        absl::StrCat(job, " keeps no rows; submit a score job with keep_rows"));
  });
}

}  // namespace emfold
