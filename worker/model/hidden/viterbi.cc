#include "worker/model/hidden/viterbi.h"

#include <algorithm>
#include <cmath>

#include "worker/model/node/node.h"

namespace emfold {

Viterbi::Viterbi(const Steps& steps, const Chain& chain, Emit emit)
    : steps_(steps),
      chain_(chain),
      best_(chain.states),
      next_(chain.states),
      came_from_(static_cast<size_t>(chain.states) * kBlockRows),
      likeliest_(kBlockRows) {
  checkpoints_.reserve(steps.pages() * chain.states);
  for (int64_t page = 0; page < steps.pages(); ++page) {
    checkpoints_.insert(checkpoints_.end(), best_.begin(), best_.end());
    Compute(page, emit);
  }
}

void Viterbi::Trace(int64_t page, Emit emit, std::span<int> states) {
  if (page + 1 < steps_.pages()) {
    std::copy_n(&checkpoints_[page * chain_.states], chain_.states, best_.begin());
    Compute(page, emit);
  }
  const std::vector<Steps::Run> runs = steps_.RunsIn(page);
  if (steps_.PrecedesSeam(page)) state_ = steps_.seam().last_state;
  for (int r = static_cast<int>(runs.size()) - 1; r >= 0; --r) {
    if (runs[r].closes) state_ = likeliest_[runs[r].end - 1];
    for (int t = runs[r].end - 1; t >= runs[r].begin; --t) {
      states[t] = state_;
      state_ = came_from_[(t * chain_.states) + state_];
    }
  }
}

void Viterbi::Compute(int64_t page, Emit emit) {
  const Emission emission = emit(steps_.Page(page));
  for (const Steps::Run& run : steps_.RunsIn(page)) {
    if (steps_.FollowsSeam(page, run)) {
      std::ranges::fill(best_, kImpossible);
      best_[steps_.seam().state_before] = 0;
    }
    for (int t = run.begin; t < run.end; ++t) {
      StepViterbi(chain_, emission, t, t == run.begin && run.opens, best_, next_,
                  &came_from_[static_cast<size_t>(t) * chain_.states]);
      likeliest_[t] = static_cast<int>(std::ranges::max_element(best_) - best_.begin());
    }
  }
}

double StepViterbi(const Chain& chain, const Emission& emission, int t, bool opens,
                   std::span<double> best, std::span<double> spare, int* came_from) {
  const auto log_transition = [&](int i, int j) {
    return emission.transitions.lines == 0
               ? chain.log_transitions[i][j]
               : std::log(emission.transitions[(i * chain.states) + j][t]);
  };
  for (int j = 0; j < chain.states; ++j) {
    int from = 0;
    double highest = opens ? chain.log_initial[j] : kImpossible;
    for (int i = 0; !opens && i < chain.states; ++i) {
      const double via = best[i] + log_transition(i, j);
      from = via > highest ? i : from;
      highest = std::max(highest, via);
    }
    came_from[j] = from;
    spare[j] = highest + emission.log_densities[j][t];
  }
  const double top = std::ranges::max(spare);
  for (int j = 0; j < chain.states; ++j) best[j] = top > kImpossible ? spare[j] - top : kImpossible;
  return top;
}

}  // namespace emfold
