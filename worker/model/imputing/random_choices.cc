#include "worker/model/imputing/random_choices.h"

#include <cmath>
#include <utility>

#include "worker/base/pausable_task.h"
#include "worker/model/imputing/step_chains.h"
#include "worker/model/node/simplex.h"

namespace emfold {

std::optional<int> DrawFromLogs(std::vector<double> logs, KeyedRandom& random) {
  if (logs.empty() || !std::isfinite(NormaliseLogs(logs))) return std::nullopt;
  for (double& each : logs) each = std::exp(each);
  return DrawIndex(logs, random);
}

std::vector<int> DrawPath(std::span<const double> initial,
                          std::vector<std::vector<double>> evidence,
                          absl::FunctionRef<std::vector<double>(int64_t step)> transitions_into,
                          KeyedRandom& random) {
  const size_t states = initial.size();
  // Each step's evidence takes in that of all the later steps.
  for (int64_t t = std::ssize(evidence) - 1; t > 0; --t) {
    PausableTask::PausePoint();
    NormaliseLogs(evidence[t]);
    const std::vector<double> later = StepChains::Back(evidence[t], transitions_into(t));
    for (size_t k = 0; k < states; ++k) evidence[t - 1][k] += later[k];
  }
  std::vector<int> path;
  for (int64_t t = 0; t < std::ssize(evidence); ++t) {
    PausableTask::PausePoint();
    const std::vector<double> transitions = t > 0 ? transitions_into(t) : std::vector<double>();
    const double* prior = t > 0 ? &transitions[path.back() * states] : initial.data();
    for (size_t k = 0; k < states; ++k) evidence[t][k] += std::log(prior[k]);
    const std::optional<int> state = DrawFromLogs(std::move(evidence[t]), random);
    if (!state) return {};
    path.push_back(*state);
  }
  return path;
}

}  // namespace emfold
