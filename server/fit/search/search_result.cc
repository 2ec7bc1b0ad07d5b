#include "server/fit/search/search_result.h"

#include <algorithm>
#include <functional>
#include <iterator>
#include <numeric>
#include <utility>

#include "proto/cpp/api/status.h"
#include "server/fit/search/search_warnings.h"
#include "worker/model/language/order.h"

namespace emfold {
namespace {

std::vector<double> SharesOf(const Model& model, const Point& point) {
  std::vector<double> shares = std::move(model.Occupancies(point.statistics).front());
  const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
  for (double& share : shares) share = total > 0 ? share / total : 0;
  std::sort(shares.begin(), shares.begin() + model.root().real_components(), std::greater());
  return shares;
}

}  // namespace

SearchResult TakeWinner(const CheckedFit& fit, const Estimator& estimator, BestOptima& optima) {
  CandidateRun winner = std::move(optima.TakeLeaders()[0]);
  const Point& point = winner.em_run.best();
  SearchResult result = {.counts = fit.counts,
                         .text = fit.text,
                         .iterations = point.iterations,
                         .stop_reason = winner.em_run.stop_reason(),
                         .shares = SharesOf(*fit.model, point),
                         .smallest_share = fit.model->SmallestShare(point.statistics),
                         .scale = fit.weights.scale,
                         .free_parameters = fit.model->CountFreeParameters(),
                         .warnings = fit.warnings,
                         .starts_at_best = winner.starts};
  if (!winner.em_run.collapse()) {
    std::ranges::move(WarnOfThinComponents(fit, point, optima),
                      std::back_inserter(result.warnings));
    std::ranges::move(estimator.Warnings(point.statistics, point.estimate.parameters),
                      std::back_inserter(result.warnings));
  }
  result.em_run = std::move(winner.em_run);
  result.em_run.Retire();
  return result;
}

absl::StatusOr<std::shared_ptr<const Distribution>> BuildDistribution(Cluster& cluster,
                                                                      const Model& model,
                                                                      const Point& point) {
  std::shared_ptr<const Distribution> fitted;
  EMFOLD_RETURN_IF_ERROR(cluster.Compute(model.sizes().parameters, [&]() -> absl::Status {
    v1::ModelSpec spec = model.Describe(point.estimate.parameters);
    OrderComponents(spec, model.Occupancies(point.statistics));
    EMFOLD_ASSIGN_OR_RETURN(fitted, Distribution::Build(std::move(spec)));
    return absl::OkStatus();
  }));
  return fitted;
}

}  // namespace emfold
