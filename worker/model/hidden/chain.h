// The coefficients of a hidden Markov chain, and three implementations of the forward and backward
// recursions over some pages of steps. Trellis calls them.
//
// One works with probabilities that are rescaled at each step (Rabiner, 1989), through the kernels
// of kernels/chain.h. Where those would underflow, the second gives each probability its own
// exponent. The third works with logs, for impossible or absurdly unlikely steps. The first and the
// third also take a matrix of transitions for each step.
#ifndef EMFOLD_WORKER_MODEL_HIDDEN_CHAIN_H_
#define EMFOLD_WORKER_MODEL_HIDDEN_CHAIN_H_

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>

#include "worker/kernels/chain.h"
#include "worker/model/node/node.h"
#include "worker/model/node/steps.h"

namespace emfold {

// A view of one copy's coefficients: the kernels' padded probabilities, and their logs.
struct Chain : kernels::Chain {
  // The number of coefficients.
  static int64_t Length(int states);
  // `matrix` has the transitions, row by row.
  static void Prepare(std::span<const double> first_states, const double* matrix,
                      double* coefficients);
  static Chain In(int states, const double* coefficients);

  // Whether some move is impossible. A state can then fall any distance behind and still matter.
  bool HasZeros() const;

  const double* log_initial;
  ConstTile log_transitions;
};

// What the recursions need to know of a page's steps. Each line has a value for each step.
struct Emission {
  // With C copies and K states, line k C + c is for state k of copy c.
  Tile log_densities;
  // Line (c K + i) K + j has the probability of moving from state i into state j at the step, which
  // must be at least kSmallestEstimate. It has no lines if the transitions are the chain's own.
  ConstTile transitions = {};
};

// The forward pass over one page, or over several taken as one, with a line for each step. What the
// numbers mean depends on the arithmetic.
struct ForwardPage : kernels::Page {
  // The log-density under the step's likeliest state, which `emitted` is relative to.
  double* tops;
  // Line i K + j is for the move from i into j, as in Emission. It too may have no lines.
  Tile transitions;
  int states;
  // For `emitted` and `forward`, under Arithmetic::WithExponents.
  kernels::Page exponents;

  struct Shape {
    int states;
    int transition_lines;
    int steps = kBlockRows;

    // A page takes this many doubles, and twice as many with exponents.
    int64_t Length() const;
  };

  // The memory must have started as zeros, which the padding of every line has to stay.
  static ForwardPage In(double* memory, Shape shape, bool has_exponents);

  // A view in which `step` is the first.
  ForwardPage From(int step) const;

  bool varies() const { return transitions.lines > 0; }
};

struct BackwardState : kernels::BackwardLines {
  // Sums over the steps so far, from which the transition counts follow.
  Tile pairs;
  // Under Arithmetic::WithExponents.
  double* exponents_of_beta;
};

// The faster kinds come first. Each is exact unless its Forward says otherwise.
class Arithmetic {
 public:
  static const Arithmetic& Scaled();
  static const Arithmetic& WithExponents();
  static const Arithmetic& InLogs();

  virtual ~Arithmetic() = default;

  bool has_exponents() const { return this == &WithExponents(); }

  // Fills `page.emitted`, `page.tops` and `page.transitions` from one copy's lines. It may
  // overwrite the log-densities.
  virtual void Emit(const Emission& emission, const Block& steps,
                    const ForwardPage& page) const = 0;
  // Returns false if an underflow could matter.
  virtual bool Forward(const Chain& chain, const ForwardPage& page,
                       std::span<const Steps::Run> runs) const = 0;

  // The log-density of the steps [begin, end), given the earlier ones.
  virtual double LogDensity(const ForwardPage& page, int begin, int end) const = 0;
  // The probability of a state at a step, given the steps up to it.
  virtual double Filtered(const ForwardPage& page, int step, int state) const = 0;
  // The logs of those probabilities, for all the states.
  virtual void ReadFiltered(const ForwardPage& page, int step, std::span<double> logs) const = 0;
  // The reverse, for the step before a run.
  virtual void WriteFiltered(std::span<const double> logs, const ForwardPage& page,
                             int step) const = 0;

  // Like Forward's result, for a segment's last step: whether the later steps are still explained
  // well enough by the states that it has kept.
  virtual bool Reaches(std::span<const double> after, const ForwardPage& page, int step) const = 0;
  // Starts the backward recursion at a segment's last step, from Seam::after.
  virtual void WriteBeta(std::span<const double> after, double weight, const ForwardPage& page,
                         int step, const BackwardState& state) const = 0;

  // Sets `state.smoothed` to each step's posteriors times the weight of its sequence, and adds to
  // `state.pairs` unless the transitions vary. A sequence of probability 0 must have weight 0.
  // There must be a run, and in the gaps `page.forward` and `state.backward_terms` must be 0.
  virtual void Backward(const Chain& chain, const ForwardPage& page,
                        std::span<const Steps::Run> runs, const double* weights,
                        const BackwardState& state) const = 0;
  // The expected count of one transition.
  virtual double Count(const Chain& chain, ConstTile pairs, int from, int to) const = 0;
  // For transitions that vary, after Backward: moves[j][t] = the posterior of the move from state
  // `from` into state j at step t, times `weight`. It writes only the steps [begin, end), which
  // must lie in one run, and after their sequence's first.
  virtual void Moves(const ForwardPage& page, const BackwardState& state, int from, int begin,
                     int end, double weight, Tile moves) const = 0;
};

// log(sum(exp(term(i)))). Structural zeros cost no exponential.
template <typename Term>
double LogSum(int size, Term term) {
  double top = kImpossible;
  for (int i = 0; i < size; ++i) top = std::max(top, term(i));
  if (top == kImpossible) return top;
  double sum = 0;
  for (int i = 0; i < size; ++i) {
    const double gap = term(i) - top;
    if (gap > -40) sum += std::exp(gap);
  }
  return top + std::log(sum);
}

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_HIDDEN_CHAIN_H_
