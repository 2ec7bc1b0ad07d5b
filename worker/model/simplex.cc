#include "worker/model/simplex.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace emfold {

namespace {

// Too small to move any figure. It keeps an estimate apart from a zero that the user gave, which
// stays zero and counts as no parameter.
constexpr double kSmallestEstimate = 1e-100;

}  // namespace

void UpdateProbability(Members sharing, double part, double whole) {
  const double old = sharing[0].parameters[0];
  if (whole <= 0 || old == 0 || old == 1) return;
  SetAll(sharing, 0, std::clamp(part / whole, kSmallestEstimate, std::nextafter(1.0, 0.0)));
}

void UpdateSimplex(const UpdateGroup& group, int first_count, int size) {
  group.ForEachFree(0, [&](Members sharing) {
    std::vector<double> counts(size);
    for (const Member& member : sharing) {
      for (int j = 0; j < size; ++j) counts[j] += member.statistics[first_count + j];
    }
    const double total = std::accumulate(counts.begin(), counts.end(), 0.0);
    if (total <= 0) return;
    for (const Member& member : sharing) {
      for (int j = 0; j < size; ++j) {
        double& probability = member.parameters[j];
        if (probability > 0) probability = std::max(counts[j] / total, kSmallestEstimate);
      }
    }
  });
}

int DrawIndex(std::span<const double> probabilities, KeyedRandom& random) {
  double remaining = random.Uniform();
  int last_possible = 0;
  for (int j = 0; j < std::ssize(probabilities) && remaining > 0; ++j) {
    if (probabilities[j] > 0) last_possible = j;
    remaining -= probabilities[j];
  }
  return last_possible;
}

}  // namespace emfold
