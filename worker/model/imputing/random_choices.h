// The discrete draws of `impute --draws`: a component, and a path of states or labels.
#ifndef EMFOLD_WORKER_MODEL_IMPUTING_RANDOM_CHOICES_H_
#define EMFOLD_WORKER_MODEL_IMPUTING_RANDOM_CHOICES_H_

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "worker/base/random.h"

namespace emfold {

// Draws a position with probability proportional to exp(logs). Returns nothing if all are
// impossible.
std::optional<int> DrawFromLogs(std::vector<double> logs, KeyedRandom& random);

// Draws the path of a Markov chain given the evidence at each step, by filtering backwards and then
// sampling forwards (Chib, "Calculating posterior distributions and modal estimates in Markov
// mixture models", 1996, with time reversed). evidence[t][k] is the log-density of step t's cells
// in state k. The transitions are in row-major order. Returns an empty path if none is possible.
std::vector<int> DrawPath(std::span<const double> initial,
                          std::vector<std::vector<double>> evidence,
                          absl::FunctionRef<std::vector<double>(int64_t step)> transitions_into,
                          KeyedRandom& random);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_IMPUTING_RANDOM_CHOICES_H_
