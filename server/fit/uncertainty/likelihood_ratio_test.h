// Chooses the number of components by the bootstrap likelihood-ratio test (McLachlan, 1987), for
// --select blrt. It is a state machine that ModelSelection advances once its searches have ended.
//
// It tests K against K + 1, from the smallest K up, until a test fails to reject. If g of n
// replicates gain at least as much as the real data does, then
//
//   p = (g + 1) / (n + 1).
//
// A test stops once g is so large that it could not reject even if no later replicate added to it.
// The p-value is then rougher, but still valid (Besag and Clifford, 1991).
#ifndef EMFOLD_SERVER_FIT_UNCERTAINTY_LIKELIHOOD_RATIO_TEST_H_
#define EMFOLD_SERVER_FIT_UNCERTAINTY_LIKELIHOOD_RATIO_TEST_H_

#include <memory>
#include <span>
#include <vector>

#include "server/fit/search/search.h"
#include "server/fit/uncertainty/null_replicate.h"

namespace emfold {

class LikelihoodRatioTest {
 public:
  // Refuses, before the searches, a fit that the test does not suit.
  static absl::Status Check(const FitPlan& plan, const FitData& data, const CheckedFit& largest);

  // The searches are in order of their counts. The arguments must outlive the test.
  LikelihoodRatioTest(Cluster& cluster, const FitPlan& plan, const FitData& data,
                      std::span<const std::unique_ptr<Search>> searches)
      : cluster_(cluster), plan_(plan), data_(data), searches_(searches) {}

  bool has_ended() const { return has_kept_ || chosen_ + 1 == searches_.size(); }
  // Requires that the searches have ended. It may run commands, and may add no pass.
  absl::Status AddToRound(Round& round);
  // Sets `stage` and its counts.
  void DescribeProgress(v1::FitProgress& progress) const;
  double passes() const { return passes_; }

  // These require has_ended(). The first is a position among the searches.
  size_t chosen() const { return chosen_; }
  // Adds the p-values to the result's candidates, and any warning.
  void Describe(v1::FitResult& result) const;

  absl::Status Serialise(Archive& archive);

 private:
  absl::Status BeginTest();
  absl::Status OpenReplicates(size_t count);
  absl::Status BeginBatch();
  void EndBatch();
  void EndTest();

  Cluster& cluster_;
  const FitPlan& plan_;
  const FitData& data_;
  std::span<const std::unique_ptr<Search>> searches_;
  ReplicateSource source_;

  // The K of the current test, and whether that test failed to reject it.
  size_t chosen_ = 0;
  bool has_kept_ = false;
  std::vector<double> p_values_;
  int failures_ = 0;
  double passes_ = 0;

  // The current test: its n and g before the batch, which is the first `batch_` of `replicates_`.
  int finished_ = 0;
  int as_extreme_ = 0;
  size_t batch_ = 0;
  std::unique_ptr<ModelPair> models_;
  std::vector<std::unique_ptr<NullReplicate>> replicates_;
};

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_UNCERTAINTY_LIKELIHOOD_RATIO_TEST_H_
