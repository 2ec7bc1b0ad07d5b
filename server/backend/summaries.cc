#include "server/backend/summaries.h"

#include <ranges>
#include <string>
#include <utility>
#include <vector>

#include "proto/cpp/api/status.h"
#include "server/fit/summaries/groups_summary.h"
#include "server/fit/summaries/summary.h"

namespace emfold {
namespace {

// A search's progress, in full at first and then in steps of about 1%, always ending with the last.
absl::StatusOr<std::vector<v1::FitProgress>> ReadHistory(JobCatalog& jobs, const std::string& job) {
  constexpr size_t kPointsInFull = 2000;
  std::vector<v1::FitProgress> history;
  for (int64_t sequence = 0;;) {
    EMFOLD_ASSIGN_OR_RETURN(const auto page, jobs.EventsAfter(job, sequence, absl::ZeroDuration()));
    for (const v1::JobEvent& event : page.events) {
      sequence = event.sequence();
      if (!event.has_progress() || !event.progress().stage().empty()) continue;
      if (history.size() > kPointsInFull &&
          100 * history.back().passes() <= 101 * history[history.size() - 2].passes())
        history.pop_back();
      history.push_back(event.progress());
    }
    if (page.finished) return history;
  }
}

absl::Status ReadJob(JobCatalog& jobs, const v1::GetSummaryRequest& request,
                     SummarySources& sources) {
  EMFOLD_ASSIGN_OR_RETURN(sources.job, jobs.Find(request.job()));
  const std::string& id = sources.job.id();
  if (!sources.job.has_fit() && !sources.job.has_update()) {
    return absl::FailedPreconditionError(
        id + " has no summary; only a fit or an update that has succeeded does");
  }
  if (request.view() == v1::GetSummaryRequest::VIEW_UNSPECIFIED) return absl::OkStatus();
  EMFOLD_ASSIGN_OR_RETURN(sources.history, ReadHistory(jobs, id));
  absl::StatusOr<v1::Histograms> histograms = jobs.HistogramsOf(id);
  if (absl::IsFailedPrecondition(histograms.status())) return absl::OkStatus();
  EMFOLD_ASSIGN_OR_RETURN(sources.histograms, std::move(histograms));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<v1::Summary> GetSummary(Catalog& catalog, const v1::GetSummaryRequest& request,
                                       CallMemory& memory) {
  if (request.model().empty() && request.job().empty())
    return BadInput("a summary needs a model, a job or both; name one");
  SummarySources sources;
  if (!request.job().empty()) EMFOLD_RETURN_IF_ERROR(ReadJob(catalog.jobs(), request, sources));
  StoredModel model;
  const auto find_model = [&]() -> absl::Status {
    EMFOLD_ASSIGN_OR_RETURN(
        model, catalog.models().Find(request.model(), memory.AsMakeRoom(),
                                     request.view() == v1::GetSummaryRequest::VIEW_UNSPECIFIED
                                         ? ModelKinds::kAny
                                         : ModelKinds::kSingle));
    if (model.strata != nullptr) return absl::OkStatus();
    sources.model = model.info;
    sources.spec = &model.distribution->spec();
    sources.uncertainty = model.uncertainty.get();
    return absl::OkStatus();
  };
  absl::Status found = request.model().empty() ? absl::OkStatus() : memory.Run(find_model);
  const bool outlives_model = request.view() == v1::GetSummaryRequest::VIEW_REPORT;
  if (!found.ok() && !(outlives_model && absl::IsNotFound(found))) return found;
  if (model.strata == nullptr) return MakeSummary(request, sources);
  std::vector<v1::GroupFit> first;
  for (const std::string& record : *model.strata | std::views::take(kGroupsInSummary))
    first.push_back(ParseStratum(record).fit());
  return SummariseGroups(model.info, sources.job, first, std::ssize(*model.strata));
}

}  // namespace emfold
