#ifndef EMFOLD_SERVER_FIT_STRATA_STRATA_FIT_H_
#define EMFOLD_SERVER_FIT_STRATA_STRATA_FIT_H_

#include <memory>
#include <string>
#include <vector>

#include "server/fit/plan/plan.h"
#include "server/fit/strata/strata_queue.h"

namespace emfold {

// Checks a request that has a `by_column`, as far as the schema allows, and returns the request for
// each stratum.
absl::StatusOr<v1::SubmitFitRequest> RequestOfStrata(const v1::SubmitFitRequest& request,
                                                     const Schema& schema);

// PlanFit for that request, on all the strata together. A bad cell is no reason to refuse it, since
// that fails only its own stratum.
absl::StatusOr<FitPlan> PlanStrata(const v1::SubmitFitRequest& request, const Schema& schema,
                                   const RoomForPlan& make_room, Cluster* cluster = nullptr);

// Runs a fit by groups, a batch of strata at a time.
class StrataFit {
 public:
  // `done` has the StratumRecords that an earlier attempt saved.
  static absl::StatusOr<std::unique_ptr<StrataFit>> Begin(Cluster& cluster, const Resident& dataset,
                                                          const v1::SubmitFitRequest& request,
                                                          std::vector<std::string> done);

  bool has_ended() const { return queue_->is_empty(); }
  absl::Status Advance();

  v1::FitProgress progress() const;
  // A serialised StratumRecord for each stratum, in the order of the values. One that has yet to be
  // fitted is empty.
  const std::vector<std::string>& records() const { return records_; }
  std::vector<std::string> TakeRecords() { return std::move(records_); }
  // Once it has ended. It is an error if no stratum could be fitted.
  absl::StatusOr<v1::FitResult> Result() const;

 private:
  StrataFit(Cluster& cluster, const Schema& schema, int column);

  Command::Subset ListStrata(const FitPlan& plan, const Schema& schema);
  absl::Status Keep(int stratum, std::string record);

  std::string column_;
  int64_t rows_without_value_;
  Command::ForStrata command_;
  std::vector<std::string> values_;
  std::vector<std::string> records_;
  int finished_ = 0;
  int64_t bytes_ = 0;
  MemoryBudget::Claim memory_;
  std::unique_ptr<StrataQueue> queue_;
};

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_STRATA_STRATA_FIT_H_
