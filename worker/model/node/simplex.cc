#include "worker/model/node/simplex.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "worker/base/pausable_task.h"
#include "worker/base/thread_pool.h"

namespace emfold {
namespace {

// The counts of a start or of a prior may be positive at a structural zero, so it skips those.
void SetToShares(std::span<const double> counts, std::span<double> probabilities) {
  double total = 0;
  for (size_t j = 0; j < counts.size(); ++j) total += probabilities[j] > 0 ? counts[j] : 0;
  for (size_t j = 0; total > 0 && j < counts.size(); ++j) {
    if (probabilities[j] > 0) probabilities[j] = std::max(counts[j] / total, kSmallestEstimate);
  }
}

}  // namespace

void UpdateProbability(Members sharing, ProbabilityLayout layout, double part, double whole) {
  part += PriorSum(sharing, layout.parameter, layout.position);
  whole += PriorWeight(sharing, layout.parameter);
  const double old = sharing[0].parameters[layout.position];
  if (whole <= 0 || old == 0 || old == 1) return;
  SetAll(sharing, layout.position,
         std::clamp(part / whole, kSmallestEstimate, std::nextafter(1.0, 0.0)));
}

void UpdateSimplex(const UpdateGroup& group, const SimplexLayout& layout) {
  PausableTask::PausePoint();
  group.ForEachFree(layout.parameter, [&](Members sharing) {
    const std::span<double> probabilities(sharing[0].parameters + layout.position, layout.size);
    std::vector<double> counts(layout.size);
    const int64_t values = std::ssize(sharing) * layout.size;
    ForEachInnerPart(layout.size, values, [&](Range part) {
      for (const Member& member : sharing) {
        const double* own = member.statistics + layout.first_count;
        for (int64_t j = part.begin; j < part.end; ++j) counts[j] += own[j * layout.count_stride];
        const double prior_rows = member.prior->Weight(layout.parameter);
        for (int64_t j = part.begin; prior_rows > 0 && j < part.end; ++j)
          counts[j] += prior_rows * member.prior->values[layout.position + j];
      }
    });
    SetToShares(counts, probabilities);
    ForEachInnerPart(std::ssize(sharing) - 1, values - layout.size, [&](Range part) {
      for (const Member& member : sharing.subspan(1 + part.begin, part.size()))
        std::ranges::copy(probabilities, member.parameters + layout.position);
    });
  });
}

void UpdateChain(const UpdateGroup& group, const ChainLayout& layout) {
  const int64_t states = layout.states;
  ForEachInnerPart(1 + states, states * states, [&](Range rows) {
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      UpdateSimplex(group, {.parameter = row == 0 ? layout.initial : layout.transitions,
                            .position = row * states,
                            .size = layout.states,
                            .first_count = layout.first_count + (row * states)});
    }
  });
}

void SimplexGradient(const double* probabilities, int size, const double* counts, double* gradient,
                     int64_t count_stride) {
  for (int j = 0; j < size; ++j)
    gradient[j] = probabilities[j] > 0 ? counts[j * count_stride] / probabilities[j] : 0;
}

void ChainGradient(const double* probabilities, int states, const double* counts,
                   double* gradient) {
  for (int64_t first = 0; first <= int64_t{states} * states; first += states)
    SimplexGradient(probabilities + first, states, counts + first, gradient + first);
}

double ProbabilityGradient(double probability, double successes, double failures) {
  if (probability == 0 || probability == 1) return 0;
  return (successes / probability) - (failures / (1 - probability));
}

void ExpectCounts(const double* probabilities, int size, double* counts, int64_t count_stride) {
  double total = 0;
  for (int j = 0; j < size; ++j) total += counts[j * count_stride];
  for (int j = 0; j < size; ++j) counts[j * count_stride] = total * probabilities[j];
}

void ExpectChainCounts(const double* probabilities, int states, double* counts) {
  for (int64_t row = 0; row <= states; ++row)
    ExpectCounts(probabilities + (row * states), states, counts + (row * states));
}

void NormaliseRows(std::span<double> values, size_t size) {
  for (size_t first = 0; first < values.size(); first += size) {
    const std::span<double> row = values.subspan(first, size);
    const double sum = std::accumulate(row.begin(), row.end(), 0.0);
    for (double& value : row) value = value > 0 ? std::max(value / sum, kSmallestEstimate) : 0;
  }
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
