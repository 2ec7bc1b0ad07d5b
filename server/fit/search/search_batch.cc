#include "server/fit/search/search_batch.h"

#include <algorithm>
#include <utility>

#include "proto/cpp/api/status.h"
#include "server/fit/plan/search_budget.h"

namespace emfold {

absl::Status SearchBatch::Entry::Absorb(absl::Status status) {
  if (!absl::IsInvalidArgument(status)) return status;
  failure.Update(status);
  return absl::OkStatus();
}

absl::Status SearchBatch::Add(CheckedFit fit, SearchSetup setup) {
  EMFOLD_ASSIGN_OR_RETURN(std::unique_ptr<Search> search,
                          Search::Begin(cluster_, plan_, data_, std::move(fit), std::move(setup),
                                        {.neighbours = &neighbours_, .is_in_batch = true}));
  entries_.push_back({.search = std::move(search)});
  return absl::OkStatus();
}

bool SearchBatch::has_ended() const { return std::ranges::none_of(entries_, &Entry::is_running); }

absl::Status SearchBatch::AddToRound(Round& round) {
  double cost = 0;
  for (Entry& entry : entries_) {
    if (!entry.is_running() || cost >= kMaxCostOfRound) continue;
    const size_t first_part = round.parts();
    const absl::StatusOr<double> own = entry.search->AddToRound(round);
    EMFOLD_RETURN_IF_ERROR(entry.Absorb(own.status()));
    EMFOLD_RETURN_IF_ERROR(round.status());
    round.HandleOutcomes(first_part,
                         [&entry](absl::Status status) { return entry.Absorb(std::move(status)); });
    cost += own.value_or(0);
  }
  return absl::OkStatus();
}

void SearchBatch::CloseFinished() {
  for (Entry& entry : entries_) {
    if (entry.search == nullptr) continue;
    entry.search->CloseIfDone();
    if (!entry.failure.ok()) passes_of_failures_ += std::exchange(entry.search, nullptr)->passes();
  }
}

absl::Status SearchBatch::RunRound() {
  Round round;
  EMFOLD_RETURN_IF_ERROR(AddToRound(round));
  EMFOLD_RETURN_IF_ERROR(round.Run(cluster_));
  CloseFinished();
  return absl::OkStatus();
}

double SearchBatch::passes() const {
  double passes = passes_of_failures_;
  for (const Entry& entry : entries_)
    passes += entry.search != nullptr ? entry.search->passes() : 0;
  return passes;
}

const SearchResult* SearchBatch::result(size_t model) const {
  const Search* search = entries_[model].search.get();
  if (search == nullptr) return nullptr;
  const std::optional<SearchResult>& found = search->search_result();
  return found ? &*found : nullptr;
}

}  // namespace emfold
