#include "worker/model/hidden/varying_chain.h"

#include <algorithm>
#include <limits>
#include <type_traits>

namespace emfold {
namespace {

// Calls use(states). A small number is passed as a constant, so that the loops over it unroll.
template <typename Use>
void WithStates(int states, const Use& use) {
  switch (states) {
    case 2:
      use(std::integral_constant<int, 2>());
      break;
    case 3:
      use(std::integral_constant<int, 3>());
      break;
    case 4:
      use(std::integral_constant<int, 4>());
      break;
    default:
      use(states);
  }
}

// Returns the sum of the step's line of `forward`.
template <typename Count>
double StepForward(Count states, const double* initial, const ForwardPage& page, int t,
                   bool opens) {
  const double* earlier = page.forward[t - 1];
  // The sum starts just above 0, so that its reciprocal stays finite.
  double sum = std::numeric_limits<double>::min();
  for (int j = 0; j < states; ++j) {
    double predicted = 0;
    for (int i = 0; i < states; ++i)
      predicted += earlier[i] * page.transitions[(i * states) + j][t];
    const double joint = (opens ? initial[j] : predicted * page.scales[t - 1]) * page.emitted[t][j];
    page.forward[t][j] = joint;
    sum += joint;
  }
  page.scales[t] = 1 / sum;
  return sum;
}

template <typename Count>
void StepBack(Count states, const ForwardPage& page, int t, bool opens,
              const BackwardState& state) {
  const double scale = page.scales[t];
  double* terms = state.backward_terms[t];
  for (int j = 0; j < states; ++j) {
    state.smoothed[t][j] = (page.forward[t][j] * scale) * state.beta[j];
    terms[j] = (page.emitted[t][j] * scale) * state.beta[j];
  }
  for (int i = 0; i < states; ++i) {
    double beta = 0;
    for (int j = 0; j < states; ++j) beta += page.transitions[(i * states) + j][t] * terms[j];
    state.beta[i] = beta;
  }
  const double scale_before = opens ? 0 : page.scales[t - 1];
  for (int j = 0; j < states; ++j) terms[j] *= scale_before;
}

}  // namespace

double ForwardVaryingSteps(const Chain& chain, const ForwardPage& page,
                           std::span<const Steps::Run> runs) {
  double least = 1;
  WithStates(chain.states, [&](auto states) {
    for (const Steps::Run run : runs) {
      for (int t = run.begin; t < run.end; ++t) {
        const bool opens = run.opens && t == run.begin;
        least = std::min(least, StepForward(states, chain.initial, page, t, opens));
      }
    }
  });
  return least;
}

void BackwardVaryingSteps(const Chain& chain, const ForwardPage& page,
                          std::span<const Steps::Run> runs, const double* weights,
                          const BackwardState& state) {
  WithStates(chain.states, [&](auto states) {
    for (int r = static_cast<int>(runs.size()) - 1; r >= 0; --r) {
      const Steps::Run run = runs[r];
      const double weight = weights[run.sequence];
      if (run.closes)
        std::fill_n(state.beta, chain.states, weight < kernels::kNegligibleWeight ? 0 : weight);
      for (int t = run.end - 1; t >= run.begin; --t)
        StepBack(states, page, t, run.opens && t == run.begin, state);
    }
  });
}

}  // namespace emfold
