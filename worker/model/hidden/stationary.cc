#include "worker/model/hidden/stationary.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <utility>

#include "worker/base/pausable_task.h"
#include "worker/model/math/linear_algebra.h"

namespace emfold {
namespace {

// Long sequences need about 20 steps. Many short ones need more, and the next M-step goes on.
constexpr int kMaxSteps = 200;
constexpr int kMaxHalvings = 30;
// The share of the sequences that is added to both sides of a step's ratio, to keep it finite.
constexpr double kDamping = 1e-3;

// The chain with its states eliminated from the last to the second.
class ReducedChain {
 public:
  explicit ReducedChain(SquareMatrix transitions) : reduced_(std::move(transitions)) {
    for (int n = reduced_.size() - 1; n > 0; --n) {
      double* row = reduced_[n];
      row[n] = std::max(std::accumulate(row, row + n, 0.0), kSmallestEstimate * kSmallestEstimate);
      for (int j = 0; j < n; ++j) row[j] /= row[n];
      for (int i = 0; i < n; ++i) {
        for (int j = 0; j < n; ++j) reduced_[i][j] += reduced_[i][n] * row[j];
      }
    }
  }

  std::vector<double> Stationary() const {
    std::vector<double> pi(reduced_.size(), 1.0);
    for (int n = 1; n < reduced_.size(); ++n) {
      double inflow = 0;
      for (int i = 0; i < n; ++i) inflow += pi[i] * reduced_[i][n];
      pi[n] = std::max(inflow / reduced_[n][n], kSmallestEstimate);
      NormaliseRows(std::span(pi).first(n + 1), n + 1);
    }
    return pi;
  }

  // The h with h - A h = f and h_0 = 0. Requires that f has the mean 0 under pi.
  std::vector<double> SolvePoisson(std::vector<double> f) const {
    for (int n = reduced_.size() - 1; n > 0; --n) {
      f[n] /= reduced_[n][n];
      for (int i = 0; i < n; ++i) f[i] += reduced_[i][n] * f[n];
    }
    f[0] = 0;
    for (int n = 1; n < reduced_.size(); ++n)
      f[n] += std::inner_product(reduced_[n], reduced_[n] + n, f.begin(), 0.0);
    return f;
  }

 private:
  // Among the states up to n: column n has the probabilities of entering n, the diagonal that of
  // leaving it, and row n where it then goes.
  SquareMatrix reduced_;
};

// Q for given counts.
class Objective {
 public:
  Objective(int states, const double* counts)
      : first_(counts, counts + states), moves_(states, counts + states) {}

  double At(const SquareMatrix& transitions) const {
    return WeightedLogs(moves_.values(), transitions.values()) +
           WeightedLogs(first_, ReducedChain(transitions).Stationary());
  }

  // The derivative of the first states' term. Each row is shifted to a mean of 0 under A.
  SquareMatrix GradientOfFirstStates(const SquareMatrix& transitions) const {
    const int states = transitions.size();
    const ReducedChain chain(transitions);
    const std::vector<double> pi = chain.Stationary();
    std::vector<double> excess(states, -sequences());
    for (int k = 0; k < states; ++k) excess[k] += first_[k] / pi[k];
    const std::vector<double> h = chain.SolvePoisson(std::move(excess));
    SquareMatrix gradient(states);
    for (int i = 0; i < states; ++i) {
      const double mean = std::inner_product(h.begin(), h.end(), transitions[i], 0.0);
      for (int j = 0; j < states; ++j) gradient[i][j] = pi[i] * (h[j] - mean);
    }
    return gradient;
  }

  // For each transition, the terms of its logit's derivative that are positive, over those that are
  // negative. Multiplying by a power of it goes uphill. With no first states it gives n_ij / n_i.
  SquareMatrix Ratios(const SquareMatrix& transitions) const {
    const int states = transitions.size();
    const std::vector<double> pi = ReducedChain(transitions).Stationary();
    SquareMatrix ratios = GradientOfFirstStates(transitions);
    for (int i = 0; i < states; ++i) {
      const double departures = std::accumulate(moves_[i], moves_[i] + states, 0.0);
      const double damping = kDamping * sequences() * pi[i];
      for (int j = 0; j < states; ++j) {
        const double pull = ratios[i][j];
        const double counted = transitions[i][j] > 0 ? moves_[i][j] / transitions[i][j] : 0;
        ratios[i][j] = (counted + std::max(pull, 0.0) + damping) /
                       (departures + std::max(-pull, 0.0) + damping);
      }
    }
    return ratios;
  }

 private:
  static double WeightedLogs(const std::vector<double>& counts,
                             const std::vector<double>& probabilities) {
    double sum = 0;
    for (size_t j = 0; j < counts.size(); ++j)
      sum += counts[j] > 0 ? counts[j] * std::log(probabilities[j]) : 0;
    return sum;
  }

  double sequences() const { return std::accumulate(first_.begin(), first_.end(), 0.0); }

  std::vector<double> first_;
  SquareMatrix moves_;
};

// Moves to the best of the powers 1, 1/2, 1/4... of the ratios. Returns whether any raised Q.
bool StepUphill(const Objective& objective, SquareMatrix& transitions) {
  const std::vector<double> from = transitions.values();
  SquareMatrix ratios = objective.Ratios(transitions);
  double highest = objective.At(transitions);
  bool has_risen = false;
  for (int halving = 0; halving < kMaxHalvings; ++halving) {
    SquareMatrix trial(transitions.size());
    for (size_t j = 0; j < from.size(); ++j) {
      double& ratio = ratios.values()[j];
      trial.values()[j] = from[j] > 0 ? std::max(from[j] * ratio, kSmallestEstimate) : 0;
      ratio = std::sqrt(ratio);
    }
    if (!std::ranges::all_of(trial.values(), [](double p) { return std::isfinite(p); })) break;
    NormaliseRows(trial.values(), trial.size());
    const double value = objective.At(trial);
    if (value > highest) {
      highest = value;
      transitions = std::move(trial);
      has_risen = true;
    } else if (has_risen) {
      break;
    }
  }
  return has_risen;
}

// The table of the members' counts and those of the prior on their transitions, without any at a
// structural zero.
std::vector<double> PooledCounts(Members sharing, const ChainLayout& layout) {
  std::vector<double> counts(static_cast<size_t>(layout.states + 1) * layout.states);
  for (int j = 0; j < std::ssize(counts); ++j) {
    const bool is_transition = j >= layout.states;
    if (is_transition && sharing[0].parameters[j] == 0) continue;
    counts[j] = SumOf(sharing, static_cast<int>(layout.first_count) + j);
    if (is_transition) counts[j] += PriorSum(sharing, layout.transitions, j);
  }
  return counts;
}

}  // namespace

bool IsIrreducible(int states, const double* transitions) {
  const SquareMatrix matrix(states, transitions);
  // Every state must be reached from the first, both along the transitions and against them.
  for (const bool is_reversed : {false, true}) {
    std::vector<int> reached = {0};
    for (size_t next = 0; next < reached.size(); ++next) {
      const int i = reached[next];
      for (int j = 0; j < states; ++j) {
        const double probability = is_reversed ? matrix[j][i] : matrix[i][j];
        if (probability > 0 && std::ranges::find(reached, j) == reached.end()) reached.push_back(j);
      }
    }
    if (std::ssize(reached) < states) return false;
  }
  return true;
}

std::vector<double> StationaryDistribution(int states, const double* transitions) {
  return ReducedChain(SquareMatrix(states, transitions)).Stationary();
}

void UpdateStationaryChain(const UpdateGroup& group, const ChainLayout& layout) {
  const int states = layout.states;
  group.ForEachFree(layout.transitions, [&](Members sharing) {
    const Objective objective(states, PooledCounts(sharing, layout).data());
    SquareMatrix transitions(states, sharing[0].parameters + states);
    for (int step = 0; step < kMaxSteps && StepUphill(objective, transitions); ++step)
      PausableTask::PausePoint();
    for (const Member& member : sharing)
      std::ranges::copy(transitions.values(), member.parameters + states);
  });
  for (const Member& member : group.members) {
    std::ranges::copy(StationaryDistribution(states, member.parameters + states),
                      member.parameters);
  }
}

void StationaryChainGradient(const double* table, int states, const double* counts,
                             double* gradient) {
  const SquareMatrix transitions(states, table + states);
  const SquareMatrix of_first = Objective(states, counts).GradientOfFirstStates(transitions);
  for (int j = states; j < (states + 1) * states; ++j)
    gradient[j] = table[j] > 0 ? (counts[j] / table[j]) + of_first.values()[j - states] : 0;
}

}  // namespace emfold
