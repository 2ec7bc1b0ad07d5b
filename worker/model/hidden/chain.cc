#include "worker/model/hidden/chain.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>
#include <vector>

#include "worker/kernels/elementwise.h"
#include "worker/kernels/softmax.h"
#include "worker/kernels/tables.h"
#include "worker/model/hidden/varying_chain.h"
#include "worker/model/node/node.h"
#include "worker/model/node/simplex.h"

namespace emfold {
namespace {

// A scaled step drops probabilities under exp(kSmallestExponent), about 1e-260. While the step's
// sum and every predicted probability stay above this limit, what was dropped is under 1e-58 of
// anything that it could have been added to. Estimated probabilities are floored just above the
// limit, so only structural zeros can force another arithmetic.
constexpr double kMinSafeProbability = kSmallestEstimate / 10;

double ExpOrZero(double log) { return log < kSmallestExponent ? 0 : std::exp(log); }

class ScaledArithmetic final : public Arithmetic {
 public:
  void Emit(const Emission& emission, const Block& steps, const ForwardPage& page) const override {
    kernels::ExponentiateAboutTop(emission.log_densities, steps.rows, page.tops);
    kernels::Transpose(emission.log_densities, page.emitted.Lines(0, steps.real_rows));
    for (int line = 0; line < page.transitions.lines; ++line)
      std::copy_n(emission.transitions[line], steps.rows, page.transitions[line]);
  }

  bool Forward(const Chain& chain, const ForwardPage& page,
               std::span<const Steps::Run> runs) const override {
    const double least = page.varies() ? ForwardVaryingSteps(chain, page, runs)
                                       : kernels::ForwardSteps(chain, page, runs);
    return least >= kMinSafeProbability;
  }

  // The scales lie between 1 and 1 / kMinSafeProbability, so one logarithm serves many.
  double LogDensity(const ForwardPage& page, int begin, int end) const override {
    double sum = std::reduce(page.tops + begin, page.tops + end);
    double product = (end - begin) % 2 == 1 ? page.scales[begin++] : 1;
    for (int t = begin; t < end; t += 2) {
      product *= page.scales[t] * page.scales[t + 1];
      if (product > 1e100) sum -= std::log(std::exchange(product, 1));
    }
    return sum - std::log(product);
  }

  double Filtered(const ForwardPage& page, int step, int state) const override {
    return page.forward[step][state] * page.scales[step];
  }

  void ReadFiltered(const ForwardPage& page, int step, std::span<double> logs) const override {
    for (int j = 0; j < page.states; ++j) {
      logs[j] = std::log(Filtered(page, step, j));
      if (logs[j] < kSmallestExponent) logs[j] = kImpossible;
    }
  }

  void WriteFiltered(std::span<const double> logs, const ForwardPage& page,
                     int step) const override {
    for (int j = 0; j < page.states; ++j) page.forward[step][j] = ExpOrZero(logs[j]);
    page.scales[step] = 1;
  }

  bool Reaches(std::span<const double> after, const ForwardPage& page, int step) const override {
    return DensityOfRest(after, page, step) >= kMinSafeProbability;
  }

  void WriteBeta(std::span<const double> after, double weight, const ForwardPage& page, int step,
                 const BackwardState& state) const override {
    const double factor =
        weight < kernels::kNegligibleWeight ? 0 : weight / DensityOfRest(after, page, step);
    for (int j = 0; j < page.states; ++j) state.beta[j] = factor * ExpOrZero(after[j]);
  }

  void Backward(const Chain& chain, const ForwardPage& page, std::span<const Steps::Run> runs,
                const double* weights, const BackwardState& state) const override {
    if (page.varies()) {
      BackwardVaryingSteps(chain, page, runs, weights, state);
      return;
    }
    kernels::BackwardSteps(chain, page, runs, weights, state);
    const int steps = runs.back().end;
    kernels::AccumulatePairs(chain.states, page.forward.Lines(-1, steps),
                             state.backward_terms.Lines(0, steps), state.pairs);
  }

  double Count(const Chain& chain, ConstTile pairs, int from, int to) const override {
    return chain.transitions[from][to] * pairs[from][to];
  }

  // The backward terms include the weight.
  void Moves(const ForwardPage& page, const BackwardState& state, int from, int begin, int end,
             double /*weight*/, Tile moves) const override {
    for (int j = 0; j < moves.lines; ++j) {
      const double* transition = page.transitions[(from * moves.lines) + j];
      for (int t = begin; t < end; ++t)
        moves[j][t] = page.forward[t - 1][from] * (transition[t] * state.backward_terms[t][j]);
    }
  }

 private:
  double DensityOfRest(std::span<const double> after, const ForwardPage& page, int step) const {
    double sum = 0;
    for (int j = 0; j < page.states; ++j) sum += Filtered(page, step, j) * ExpOrZero(after[j]);
    return sum;
  }
};

// `forward` holds the logs of the filtered probabilities, and `scales` the logs of their sums
// before they were normalised. `transitions` holds logs too.
class LogArithmetic final : public Arithmetic {
 public:
  void Emit(const Emission& emission, const Block& steps, const ForwardPage& page) const override {
    for (int line = 0; line < page.transitions.lines; ++line)
      kernels::LogProbabilities(emission.transitions[line], steps.rows, page.transitions[line]);
    kernels::Transpose(emission.log_densities, page.emitted.Lines(0, steps.real_rows));
    for (int t = 0; t < steps.real_rows; ++t) {
      const std::span<double> line(page.emitted[t], emission.log_densities.lines);
      page.tops[t] = std::ranges::max(line);
      Subtract(page.tops[t], line);
    }
  }

  bool Forward(const Chain& chain, const ForwardPage& page,
               std::span<const Steps::Run> runs) const override {
    for (const Steps::Run run : runs) {
      for (int t = run.begin; t < run.end; ++t)
        StepForward(chain, page, t, t == run.begin && run.opens);
    }
    return true;
  }

  double LogDensity(const ForwardPage& page, int begin, int end) const override {
    return std::reduce(page.tops + begin, page.tops + end) +
           std::reduce(page.scales + begin, page.scales + end);
  }

  double Filtered(const ForwardPage& page, int step, int state) const override {
    return std::exp(page.forward[step][state]);
  }

  void ReadFiltered(const ForwardPage& page, int step, std::span<double> logs) const override {
    std::copy_n(page.forward[step], page.states, logs.begin());
  }

  void WriteFiltered(std::span<const double> logs, const ForwardPage& page,
                     int step) const override {
    std::ranges::copy(logs, page.forward[step]);
  }

  bool Reaches(std::span<const double> /*after*/, const ForwardPage& /*page*/,
               int /*step*/) const override {
    return true;
  }

  // Each step back normalises beta, and applies the weight.
  void WriteBeta(std::span<const double> after, double /*weight*/, const ForwardPage& /*page*/,
                 int /*step*/, const BackwardState& state) const override {
    std::ranges::copy(after, state.beta);
  }

  void Backward(const Chain& chain, const ForwardPage& page, std::span<const Steps::Run> runs,
                const double* weights, const BackwardState& state) const override {
    for (int r = static_cast<int>(runs.size()) - 1; r >= 0; --r) {
      const Steps::Run run = runs[r];
      if (run.closes) std::fill_n(state.beta, chain.states, 0.0);
      for (int t = run.end - 1; t >= run.begin; --t) {
        std::fill_n(state.smoothed[t], chain.states, 0.0);
        if (weights[run.sequence] > 0)
          StepBack(chain, page, t, t > run.begin || !run.opens, weights[run.sequence], state);
      }
    }
  }

  double Count(const Chain& /*chain*/, ConstTile pairs, int from, int to) const override {
    return pairs[from][to];
  }

  void Moves(const ForwardPage& page, const BackwardState& state, int from, int begin, int end,
             double weight, Tile moves) const override {
    for (int j = 0; j < moves.lines; ++j) {
      const double* transition = page.transitions[(from * moves.lines) + j];
      for (int t = begin; t < end; ++t) {
        const double log = page.forward[t - 1][from] + transition[t] + state.backward_terms[t][j];
        moves[j][t] = weight > 0 && log > kSmallestExponent ? weight * std::exp(log) : 0;
      }
    }
  }

 private:
  static double LogTransition(const Chain& chain, const ForwardPage& page, int t, int from,
                              int to) {
    return page.varies() ? page.transitions[(from * chain.states) + to][t]
                         : chain.log_transitions[from][to];
  }

  static void Subtract(double log, std::span<double> line) {
    for (double& value : line) value -= log > kImpossible ? log : 0;
  }

  static void StepForward(const Chain& chain, const ForwardPage& page, int t, bool opens) {
    double* joint = page.forward[t];
    for (int j = 0; j < chain.states; ++j) {
      const auto via = [&](int i) {
        return page.forward[t - 1][i] + LogTransition(chain, page, t, i, j);
      };
      joint[j] = page.emitted[t][j] + (opens ? chain.log_initial[j] : LogSum(chain.states, via));
    }
    page.scales[t] = LogSum(chain.states, [joint](int j) { return joint[j]; });
    Subtract(page.scales[t], std::span(joint, chain.states));
  }

  static void StepBack(const Chain& chain, const ForwardPage& page, int t, bool has_earlier,
                       double weight, const BackwardState& state) {
    // After a far outlier the logs are large, and their rounding would add up over the steps.
    const auto joint = [&](int j) { return page.forward[t][j] + state.beta[j]; };
    Subtract(LogSum(chain.states, joint), std::span(state.beta, chain.states));
    double* backward_terms = state.backward_terms[t];
    for (int j = 0; j < chain.states; ++j) {
      state.smoothed[t][j] = weight * std::exp(joint(j));
      backward_terms[j] = page.emitted[t][j] + state.beta[j] - page.scales[t];
    }
    for (int i = 0; has_earlier && i < chain.states; ++i) {
      const auto via = [&](int j) {
        return LogTransition(chain, page, t, i, j) + backward_terms[j];
      };
      state.beta[i] = LogSum(chain.states, via);
      for (int j = 0; !page.varies() && j < chain.states; ++j) {
        const double log = page.forward[t - 1][i] + via(j);
        if (log > kSmallestExponent) state.pairs[i][j] += weight * std::exp(log);
      }
    }
  }
};

// The initial probabilities, A and its transpose, all padded; and then the logs.
template <typename T>
BasicTile<T> PaddedLines(int states, T* coefficients) {
  const int64_t width = kernels::PadStates(states);
  return {.data = coefficients, .lines = static_cast<int>(1 + (2 * width)), .stride = width};
}

// A line with a value for each step also has room for the step before.
int64_t StrideOfSteps(int steps) { return steps + (kLineStride - kBlockRows); }

}  // namespace

int64_t Chain::Length(int states) {
  const int64_t width = kernels::PadStates(states);
  return ((1 + (2 * width)) * width) + kernels::PadStates(int64_t{states + 1} * states);
}

void Chain::Prepare(std::span<const double> first_states, const double* matrix,
                    double* coefficients) {
  const auto size = static_cast<int>(first_states.size());
  const Tile lines = PaddedLines(size, coefficients);
  const ConstTile rows = {.data = matrix, .lines = size, .stride = size};
  std::ranges::copy(first_states, lines[0]);
  for (int row = 0; row < size; ++row) std::copy_n(rows[row], size, lines[1 + row]);
  kernels::Transpose(rows, lines.Lines(1 + static_cast<int>(lines.stride), size));
  const auto log = [](double p) { return std::log(p); };
  std::ranges::transform(first_states, lines[lines.lines], log);
  std::transform(rows[0], rows[size], lines[lines.lines] + size, log);
}

Chain Chain::In(int states, const double* coefficients) {
  const ConstTile lines = PaddedLines(states, coefficients);
  const auto width = static_cast<int>(lines.stride);
  const double* logs = lines[lines.lines];
  return {{.states = states,
           .initial = lines[0],
           .transitions = lines.Lines(1, width),
           .reversed = lines.Lines(1 + width, width)},
          logs,
          {.data = logs + states, .lines = states, .stride = states}};
}

bool Chain::HasZeros() const {
  return std::any_of(log_transitions[0], log_transitions[states],
                     [](double log) { return log < std::log(kMinSafeProbability); });
}

int64_t ForwardPage::Shape::Length() const {
  return (((2 * steps) + 1) * kernels::PadStates(states)) +
         ((2 + transition_lines) * StrideOfSteps(steps));
}

ForwardPage ForwardPage::In(double* memory, Shape shape, bool has_exponents) {
  const auto lines_at = [shape](double* first) {
    const Tile lines = {.data = first, .stride = kernels::PadStates(shape.states)};
    return kernels::Page{.emitted = lines.Lines(0, shape.steps),
                         .forward = lines.Lines(shape.steps + 1, shape.steps),
                         .scales = lines[(2 * shape.steps) + 1] + 1};
  };
  const kernels::Page lines = lines_at(memory);
  const Tile rest = {.data = lines.scales - 1, .stride = StrideOfSteps(shape.steps)};
  return {lines, rest[1], rest.Lines(2, shape.transition_lines), shape.states,
          has_exponents ? lines_at(memory + shape.Length()) : kernels::Page()};
}

ForwardPage ForwardPage::From(int step) const {
  const auto rest_of = [step](const kernels::Page& page) {
    return kernels::Page{.emitted = page.emitted.Lines(step, page.emitted.lines - step),
                         .forward = page.forward.Lines(step, page.forward.lines - step),
                         .scales = page.scales + step};
  };
  return {rest_of(*this), tops + step, varies() ? transitions.Skip(step) : transitions, states,
          exponents.scales != nullptr ? rest_of(exponents) : exponents};
}

const Arithmetic& Arithmetic::Scaled() {
  static const auto& arithmetic = *new ScaledArithmetic();
  return arithmetic;
}

const Arithmetic& Arithmetic::InLogs() {
  static const auto& arithmetic = *new LogArithmetic();
  return arithmetic;
}

}  // namespace emfold
