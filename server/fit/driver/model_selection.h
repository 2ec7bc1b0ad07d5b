#ifndef EMFOLD_SERVER_FIT_DRIVER_MODEL_SELECTION_H_
#define EMFOLD_SERVER_FIT_DRIVER_MODEL_SELECTION_H_

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "server/fit/driver/sweeps.h"
#include "server/fit/plan/fit_data.h"
#include "server/fit/plan/plan.h"
#include "server/fit/search/search.h"
#include "server/fit/uncertainty/likelihood_ratio_test.h"

namespace emfold {

// Fits each candidate number of components to one set of rows, and chooses among them by the plan's
// criterion. It has one Search for each candidate, and the searches share their rounds. Until
// has_ended(), FitDriver calls AddToRound, runs the round, and calls CloseFinished. Sweeps
// let the searches start from each other's fits. Under --select blrt, a LikelihoodRatioTest follows
// the searches.
class ModelSelection {
 public:
  struct Outcome {
    // It has the figures of every candidate, but not `passes`.
    v1::FitResult result;
    const Search* search;
    const SearchResult* search_result;
  };

  // Folds the rows if that pays, checks the data, and draws any subsample. The plan must outlive
  // the selection.
  //
  // `setups` is empty, or has one for each of the plan's choices. With setups, the caller has
  // already compared the candidates, so they share one budget and make no sweeps. A checkpoint does
  // not hold the setups: the caller must pass the same ones to the selection that reads it. They
  // also suit a refit without outliers.
  static absl::StatusOr<std::unique_ptr<ModelSelection>> Begin(
      Cluster& cluster, const FitPlan& plan, FitData data,
      std::span<const SearchSetup> setups = {});
  ModelSelection(const ModelSelection&) = delete;
  ModelSelection& operator=(const ModelSelection&) = delete;
  ~ModelSelection() = default;

  const FitData& data() const { return data_; }
  // See LargestFit.
  const CheckedFit& largest_fit() const { return searches_[largest_]->fit(); }
  double passes() const;
  bool has_ended() const;

  // Adds the searches' next passes to a round, and returns whether an E-step is among them.
  absl::StatusOr<bool> AddToRound(Round& round);
  // Call after each round, to close the sessions of the searches that have finished.
  void CloseFinished();
  // The progress of the best start, without `passes`. Absent until some start has an objective.
  std::optional<v1::FitProgress> DescribeProgress() const;
  // Returns the best candidate. Requires has_ended().
  Outcome Choose() const;

  absl::Status Serialise(Archive& archive);

 private:
  ModelSelection(Cluster& cluster, const FitPlan& plan, FitData data)
      : plan_(plan), data_(std::move(data)), neighbours_(cluster, plan.columns.weights) {}

  absl::Status BeginSearches(Cluster& cluster, std::vector<CheckedFit> fits,
                             std::span<const SearchSetup> setups);
  // Once all the searches wait, begins the next sweep or releases them.
  absl::Status AdvanceSweeps();
  bool HaveSearchesEnded() const;
  void StopLosingSearches();

  const FitPlan& plan_;
  FitData data_;
  OpenNeighbours neighbours_;
  std::vector<std::unique_ptr<Search>> searches_;
  size_t largest_ = 0;
  // Null if there are none, and once they have ended.
  std::unique_ptr<Sweeps> sweeps_;
  // Null unless the criterion is the test.
  std::unique_ptr<LikelihoodRatioTest> test_;
};

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_DRIVER_MODEL_SELECTION_H_
