#include "server/store/job_catalog.h"

#include <algorithm>
#include <utility>

#include "proto/support/job_state.h"
#include "proto/support/status.h"
#include "server/store/score_file.h"
#include "server/store/stamps.h"

namespace emfold {

std::string CheckpointOf(const std::string& job) { return job + ".checkpoint"; }

JobCatalog::JobCatalog(const StateDirectory& directory, Database& database, ModelCatalog& models,
                       Observer observer)
    : directory_(directory),
      database_(database),
      models_(models),
      shelf_(directory, "job", "`emfold jobs` lists them"),
      observer_(std::move(observer)) {}

absl::StatusOr<std::vector<v1::Job>> JobCatalog::Survey() {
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

absl::StatusOr<v1::Job> JobCatalog::Add(v1::Job job, const JobOrder& order) {
  EMFOLD_RETURN_IF_ERROR(database_.Write([&](Transaction& sql) -> absl::Status {
    if (const std::string first = shelf_.IdOfAlias(sql, job.request_id()); !first.empty()) {
      EMFOLD_ASSIGN_OR_RETURN(job, shelf_.InfoOf<v1::Job>(sql, first));
      return absl::OkStatus();
    }
    for (const std::string& item : {job.dataset(), job.validation_dataset(), order.model()}) {
      if (item.empty()) continue;
      if (sql.Number("SELECT 1 FROM items WHERE id = ?", {item}) == 0)
        return absl::AbortedError(
            absl::StrCat(item, " was replaced or deleted meanwhile; try again"));
      sql.Run("REPLACE INTO uses VALUES (?, ?)", {job.id(), item});
    }
    shelf_.Add(sql, job.id(), job.request_id(), job);
    Shelf::SetDetails(sql, job.id(), order);
    Shelf::Own(sql, job.id(), CheckpointOf(job.id()));
    Move(sql, job, v1::JOB_STATE_QUEUED, *job.mutable_create_time() = Now());
    return absl::OkStatus();
  }));
  return job;
}

absl::StatusOr<v1::Job> JobCatalog::Find(const std::string& job) {
  return database_.Get<v1::Job>([&](Transaction& sql) { return shelf_.InfoOf<v1::Job>(sql, job); });
}

absl::StatusOr<std::optional<v1::Job>> JobCatalog::FindRequest(const std::string& request_id) {
  return database_.Get<std::optional<v1::Job>>(
      [&](Transaction& sql) -> absl::StatusOr<std::optional<v1::Job>> {
        const std::string id = shelf_.IdOfAlias(sql, request_id);
        if (id.empty()) return std::nullopt;
        return shelf_.InfoOf<v1::Job>(sql, id);
      });
}

absl::StatusOr<Page<v1::Job>> JobCatalog::List(const PageRequest& page) {
  return database_.Get<Page<v1::Job>>(
      [&](Transaction& sql) { return shelf_.List<v1::Job>(sql, page); });
}

absl::Status JobCatalog::Remove(const std::string& job) {
  return shelf_.MakeRoom(database_, [&](Transaction& sql) -> absl::Status {
    EMFOLD_ASSIGN_OR_RETURN(const auto found, shelf_.InfoOf<v1::Job>(sql, job));
    if (!IsFinished(found.state()))
      return absl::FailedPreconditionError(absl::StrCat(job, " has not finished; cancel it first"));
    Forget(sql, found);
    return absl::OkStatus();
  });
}

absl::Status JobCatalog::Expire(absl::Time before) {
  return shelf_.MakeRoom(database_, [&](Transaction& sql) {
    for (const std::string& id : shelf_.IdleSince(sql, before))
      Forget(sql, shelf_.InfoOf<v1::Job>(sql, id).value_or(v1::Job()));
    return absl::OkStatus();
  });
}

void JobCatalog::Forget(Transaction& sql, const v1::Job& job) {
  shelf_.Unlist(sql, job.id());
  sql.OnCommit([this, state = job.state()] { observer_(state, v1::JOB_STATE_UNSPECIFIED); });
}

absl::StatusOr<JobOrder> JobCatalog::OrderOf(const std::string& job) {
  return database_.Get<JobOrder>(
      [&](Transaction& sql) { return shelf_.DetailsOf<JobOrder>(sql, job); });
}

absl::Status JobCatalog::Amend(const v1::Job& job, const JobOrder& order) {
  return database_.Write([&](Transaction& sql) {
    Shelf::Update(sql, job.id(), job);
    Shelf::SetDetails(sql, job.id(), order);
    return absl::OkStatus();
  });
}

void JobCatalog::NoteStart(const std::string& job) { AddNote(job, {}); }

void JobCatalog::NoteProgress(const std::string& job, int64_t step,
                              const v1::FitProgress& progress) {
  Note note = {.step = step};
  *note.event.mutable_progress() = progress;
  AddNote(job, std::move(note));
}

void JobCatalog::AddNote(const std::string& job, Note note) {
  *note.event.mutable_time() = Now();
  const absl::MutexLock lock(&mutex_);
  if (std::vector<Note>& notes = notes_[job]; notes.size() < kMostNotes)
    notes.push_back(std::move(note));
}

absl::Status JobCatalog::Flush() {
  std::vector<std::string> ids;
  {
    const absl::MutexLock lock(&mutex_);
    for (const auto& [id, notes] : notes_) ids.push_back(id);
  }
  if (ids.empty()) return absl::OkStatus();
  return database_.Write([&](Transaction& sql) {
    for (const std::string& id : ids) {
      if (absl::StatusOr<v1::Job> job = shelf_.InfoOf<v1::Job>(sql, id);
          job.ok() && !IsFinished(job->state())) {
        ApplyNotes(sql, *job);
        Shelf::Update(sql, id, *job);
      } else {
        sql.OnCommit([this, id] { ForgetNotes(id, kMostNotes); });
      }
    }
    return absl::OkStatus();
  });
}

void JobCatalog::ApplyNotes(Transaction& sql, v1::Job& job) {
  std::vector<Note> notes;
  {
    const absl::MutexLock lock(&mutex_);
    notes = notes_[job.id()];
  }
  sql.OnCommit([this, id = job.id(), count = notes.size()] { ForgetNotes(id, count); });
  int64_t last_step = sql.Number(
      "SELECT step FROM events WHERE job = ? ORDER BY sequence DESC LIMIT 1", {job.id()});
  for (Note& note : notes) {
    if (job.state() == v1::JOB_STATE_QUEUED)
      Move(sql, job, v1::JOB_STATE_RUNNING, *job.mutable_start_time() = note.event.time());
    if (note.step <= last_step) continue;
    last_step = note.step;
    *job.mutable_progress() = note.event.progress();
    AddEvent(sql, job.id(), std::move(note));
  }
}

void JobCatalog::ForgetNotes(const std::string& job, size_t count) {
  const absl::MutexLock lock(&mutex_);
  std::vector<Note>& notes = notes_[job];
  notes.erase(notes.begin(), notes.begin() + static_cast<int64_t>(std::min(count, notes.size())));
  if (notes.empty()) notes_.erase(job);
}

void JobCatalog::Move(Transaction& sql, v1::Job& job, v1::JobState state,
                      const google::protobuf::Timestamp& time) {
  sql.OnCommit([this, from = job.state(), state] { observer_(from, state); });
  job.set_state(state);
  sql.Run("UPDATE items SET state = ?, info = ? WHERE id = ?", {int64_t{state}, &job, job.id()});
  Note note;
  *note.event.mutable_time() = time;
  *note.event.mutable_job() = job;
  AddEvent(sql, job.id(), std::move(note));
}

void JobCatalog::AddEvent(Transaction& sql, const std::string& job, Note note) {
  note.event.set_sequence(1 + sql.Number("SELECT max(sequence) FROM events WHERE job = ?", {job}));
  sql.Run("INSERT INTO events VALUES (?, ?, ?, ?)",
          {job, note.event.sequence(), note.step, &note.event});
  sql.OnCommit([this, job] {
    const absl::MutexLock lock(&mutex_);
    if (const auto bell = bells_.extract(job)) bell.mapped()->Notify();
  });
}

absl::StatusOr<v1::Job> JobCatalog::Finish(const std::string& job, const JobEnd& end) {
  if (end.model) EMFOLD_RETURN_IF_ERROR(models_.WriteFile(*end.model));
  v1::Job found;
  EMFOLD_RETURN_IF_ERROR(database_.Write([&](Transaction& sql) -> absl::Status {
    const absl::StatusOr<v1::Job> stored = shelf_.InfoOf<v1::Job>(sql, job);
    if (end.model && (!stored.ok() || IsFinished(stored->state())))
      models_.Discard(end.model->info);
    EMFOLD_ASSIGN_OR_RETURN(found, stored);
    if (IsFinished(found.state())) return absl::OkStatus();
    ApplyNotes(sql, found);
    LetGo(sql, found);
    if (end.model) models_.Enter(sql, end.model->info, end.inherits_name);
    if (end.has_scores) {
      for (const std::string& file : ScoreFilesOf(job)) Shelf::Own(sql, job, file);
    }
    if (end.histograms) Shelf::SetDetails(sql, job, *end.histograms);
    v1::Job outcome = end.job;
    outcome.clear_state();
    found.MergeFrom(outcome);
    Move(sql, found, end.job.state(), *found.mutable_end_time() = Now());
    return absl::OkStatus();
  }));
  return found;
}

void JobCatalog::LetGo(Transaction& sql, const v1::Job& job) {
  Shelf::MarkIdle(sql, job.id());
  sql.Run("DELETE FROM details WHERE id = ?", {job.id()});
  sql.Run("DELETE FROM files WHERE owner = ?", {job.id()});
  sql.OnCommit([this, file = CheckpointOf(job.id())] { directory_.Remove(file); });
  for (const std::string& item :
       sql.Column("DELETE FROM uses WHERE job = ? RETURNING item", {job.id()})) {
    const bool is_unnamed_dataset =
        sql.Number("SELECT kind = 'dataset' AND alias IS NULL FROM items WHERE id = ?", {item}) !=
        0;
    if (is_unnamed_dataset && !Shelf::IsUsed(sql, item)) {
      shelf_.Unlist(sql, item);
    } else {
      shelf_.Release(sql, item);
    }
  }
}

absl::StatusOr<JobCatalog::News> JobCatalog::ReadNews(const std::string& job, int64_t sequence) {
  constexpr int64_t kMostEvents = 256;
  return database_.Get<News>([&](Transaction& sql) -> absl::StatusOr<News> {
    EMFOLD_ASSIGN_OR_RETURN(const auto found, shelf_.InfoOf<v1::Job>(sql, job));
    News news;
    for (const std::string& cell : sql.Column(
             "SELECT event FROM events WHERE job = ? AND sequence > ? ORDER BY sequence LIMIT ?",
             {job, sequence, kMostEvents}))
      news.events.push_back(sql.Parse<v1::JobEvent>(cell));
    news.finished = IsFinished(found.state()) && news.events.size() < kMostEvents;
    return news;
  });
}

absl::StatusOr<JobCatalog::News> JobCatalog::EventsAfter(const std::string& job, int64_t sequence,
                                                         absl::Duration patience) {
  std::shared_ptr<absl::Notification> bell;
  {
    const absl::MutexLock lock(&mutex_);
    bell = bells_.try_emplace(job, std::make_shared<absl::Notification>()).first->second;
  }
  absl::StatusOr<News> news = ReadNews(job, sequence);
  if (news.ok() && news->events.empty() && !news->finished &&
      bell->WaitForNotificationWithTimeout(patience))
    news = ReadNews(job, sequence);
  const absl::MutexLock lock(&mutex_);
  bell = nullptr;
  if (const auto found = bells_.find(job); found != bells_.end() && found->second.use_count() == 1)
    bells_.erase(found);
  return news;
}

absl::StatusOr<v1::Histograms> JobCatalog::HistogramsOf(const std::string& job) {
  return database_.Get<v1::Histograms>([&](Transaction& sql) -> absl::StatusOr<v1::Histograms> {
    EMFOLD_ASSIGN_OR_RETURN(const auto found, shelf_.InfoOf<v1::Job>(sql, job));
    if (found.has_fit()) {
      if (auto kept = shelf_.DetailsOf<v1::Histograms>(sql, job); kept.ok()) return kept;
    }
    return absl::FailedPreconditionError(absl::StrCat(
        job, " keeps no histograms; only a fit that has succeeded does, without no_histograms"));
  });
}

absl::Status JobCatalog::CheckHasScores(const std::string& job) {
  return database_.Read([&](Transaction& sql) {
    if (sql.Number("SELECT 1 FROM files WHERE name = ?", {ScoreFilesOf(job)[0]}) != 0)
      return absl::OkStatus();
    return absl::FailedPreconditionError(
        absl::StrCat(job, " keeps no rows; submit a score job with keep_rows"));
  });
}

}  // namespace emfold
