#include "server/fit/search/finalists.h"

#include <cmath>
#include <utility>

namespace emfold {
namespace {

// An optimum on the subsample reaches the final stage if it is within this margin of the best, in
// nats for each square root of the subsample's rows.
constexpr double kMarginToReachFinal = 0.2;

}  // namespace

// Every leader goes on, since the best may yet collapse.
std::vector<CandidateRun> ResumeLeaders(BestOptima& optima, const EmContext& full) {
  std::vector<CandidateRun> finalists;
  for (CandidateRun& leader : optima.TakeLeaders()) {
    leader.em_run.Resume(full);
    if (leader.em_run.stopped()) {
      optima.Add(std::move(leader));
    } else {
      finalists.push_back(std::move(leader));
    }
  }
  return finalists;
}

std::vector<CandidateRun> RestartLeaders(BestOptima& optima, const EmContext& sample) {
  const std::vector<CandidateRun> leaders = std::exchange(optima, {}).TakeLeaders();
  const double margin =
      kMarginToReachFinal * std::sqrt(sample.data.weight_of_rows * sample.data.unit_weight);
  std::vector<CandidateRun> finalists;
  for (const CandidateRun& leader : leaders) {
    const EmRun& best = leaders[0].em_run;
    const EmRun& own = leader.em_run;
    if (own.collapse().has_value() != best.collapse().has_value() ||
        own.merit() < best.merit() - margin)
      break;
    Estimate start = {.parameters = sample.estimator->Soften(own.last().estimate.parameters,
                                                             kShareAfterSubsample)};
    finalists.push_back({.em_run = EmRun(own.number(), std::move(start)), .starts = leader.starts});
  }
  return finalists;
}

}  // namespace emfold
