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
    for (int t = run.begin; t < run.end; ++t) Advance(emission, t, t == run.begin && run.opens);
  }
}

void Viterbi::Advance(const Emission& emission, int t, bool opens) {
  const auto log_transition = [&](int i, int j) {
    return emission.transitions.lines == 0
               ? chain_.log_transitions[i][j]
               : std::log(emission.transitions[(i * chain_.states) + j][t]);
  };
  int* came_from = &came_from_[static_cast<size_t>(t) * chain_.states];
  for (int j = 0; j < chain_.states; ++j) {
    int from = 0;
    double highest = opens ? chain_.log_initial[j] : kImpossible;
    for (int i = 0; !opens && i < chain_.states; ++i) {
      const double via = best_[i] + log_transition(i, j);
      from = via > highest ? i : from;
      highest = std::max(highest, via);
    }
    came_from[j] = from;
    next_[j] = highest + emission.log_densities[j][t];
  }
  const auto top = std::ranges::max_element(next_);
  likeliest_[t] = static_cast<int>(top - next_.begin());
  for (int j = 0; j < chain_.states; ++j)
    best_[j] = *top > kImpossible ? next_[j] - *top : kImpossible;
}

}  // namespace emfold
