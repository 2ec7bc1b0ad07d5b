// What a search found: the best fit of one model, and the figures that FitResult reports.
#ifndef EMFOLD_SERVER_FIT_SEARCH_SEARCH_RESULT_H_
#define EMFOLD_SERVER_FIT_SEARCH_SEARCH_RESULT_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "emfold/v1/job.pb.h"
#include "server/fit/plan/data_checks.h"
#include "server/fit/search/race.h"
#include "worker/base/archive.h"
#include "worker/model/compiled/distribution.h"

namespace emfold {

struct SearchResult {
  // As in CountChoice.
  std::vector<int> counts;
  std::string text;
  std::shared_ptr<const Distribution> distribution;
  EmRun em_run;
  int iterations = 0;
  v1::FitResult::StopReason stop_reason = {};
  // The fitted model's score on the whole data, including any rows that a fraction held out.
  ModelSession::ScoreTotals totals = {};
  // The share of the weight that each top-level component has, the largest first and any noise
  // last, and the least of those apart from the noise's.
  std::vector<double> shares;
  double smallest_share = 0;
  // What the criteria multiply the weights by. See WeightKind.
  double scale = 1;
  int64_t free_parameters = 0;
  std::vector<std::string> warnings;
  int starts = 0;
  int starts_at_best = 0;
  Race::Tally tally;

  // Without the distribution, which follows from the run.
  void Serialise(Archive& archive);
};

// Takes the best of the optima, and fills in all that follows from it and from the model. That
// leaves `distribution`, `totals`, `starts` and `tally`.
SearchResult TakeWinner(const CheckedFit& fit, const Estimator& estimator, BestOptima& optima);

// The model at this point, with its components in order.
absl::StatusOr<std::shared_ptr<const Distribution>> BuildDistribution(Cluster& cluster,
                                                                      const Model& model,
                                                                      const Point& point);

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_SEARCH_SEARCH_RESULT_H_
