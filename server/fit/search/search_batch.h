// Runs the Searches of several models in shared rounds. A model that cannot be fitted to the data
// drops out, and the others go on. The caller adds the models, and then calls RunRound until
// has_ended().
#ifndef EMFOLD_SERVER_FIT_SEARCH_SEARCH_BATCH_H_
#define EMFOLD_SERVER_FIT_SEARCH_SEARCH_BATCH_H_

#include <cstddef>
#include <deque>
#include <memory>

#include "absl/status/status.h"
#include "server/fit/search/search.h"

namespace emfold {

class SearchBatch {
 public:
  // The plan and the data must outlive the batch. The searches read only the plan's `columns`,
  // `options` and `label_use`, so the models need not be among its choices.
  SearchBatch(Cluster& cluster, const FitPlan& plan, const FitData& data)
      : cluster_(cluster), plan_(plan), data_(data), neighbours_(cluster, plan.columns.weights) {}
  SearchBatch(const SearchBatch&) = delete;
  SearchBatch& operator=(const SearchBatch&) = delete;
  ~SearchBatch() = default;

  // The models are numbered from 0, in the order of these calls.
  absl::Status Add(CheckedFit fit, SearchSetup setup);
  size_t size() const { return entries_.size(); }

  bool has_ended() const;
  // Runs one round in which no other work has a part.
  absl::Status RunRound();
  double passes() const;

  // Null until the model's search has ended, and if it dropped out. The result's memory stays
  // claimed while the batch lives. Its `totals` have the entropy, and its `em_run` any collapse.
  const SearchResult* result(size_t model) const;
  // Why the model dropped out, or OK.
  const absl::Status& failure(size_t model) const { return entries_[model].failure; }

 private:
  struct Entry {
    // Null from the end of the round in which it dropped out.
    std::unique_ptr<Search> search;
    absl::Status failure;

    bool is_running() const {
      return failure.ok() && search != nullptr && !search->search_result();
    }
    // Keeps an error that shows the model to be unfit, and returns any other.
    absl::Status Absorb(absl::Status status);
  };

  absl::Status AddToRound(Round& round);
  void CloseFinished();

  Cluster& cluster_;
  const FitPlan& plan_;
  const FitData& data_;
  OpenNeighbours neighbours_;
  std::deque<Entry> entries_;
  double passes_of_failures_ = 0;
};

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_SEARCH_SEARCH_BATCH_H_
