// A Trellis runs the forward-backward algorithm (Rabiner, 1989) over a block's sequences, for every
// copy of an `hmm`. Hmm::Score runs the forward pass, and Hmm::Accumulate and the decoder run the
// backward pass. With A the transitions and b_t the density of step t under each state:
//
//   alpha_t(j) = b_t(j) sum over i of alpha_(t-1)(i) A_ij
//   beta_t(i)  = sum over j of A_ij b_(t+1)(j) beta_(t+1)(j)
//
// The posterior of state j at step t is proportional to alpha_t(j) beta_t(j).
#ifndef EMFOLD_WORKER_MODEL_HIDDEN_TRELLIS_H_
#define EMFOLD_WORKER_MODEL_HIDDEN_TRELLIS_H_

#include <cstdint>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "worker/base/aligned_vector.h"
#include "worker/model/hidden/chain.h"
#include "worker/model/node/steps.h"
#include "worker/model/node/workspace.h"

namespace emfold {

// Computes the log-densities of a page's steps, and their transitions if those vary.
using Emit = absl::FunctionRef<Emission(const Block&)>;

// The forward pass keeps its last pages, up to a given size, and a checkpoint before every page.
// The backward pass recomputes any other page from its checkpoint, so a long sequence needs little
// memory.
class Trellis final : public Workspace {
 public:
  // `page_bytes` limits the pages that are kept, but at least one is. It affects no result.
  // `transition_lines` is K K if the transitions vary by step, and otherwise 0.
  Trellis(int64_t page_bytes, int transition_lines)
      : page_bytes_(page_bytes), transition_lines_(transition_lines) {}

  // Its memory for a block whose sequences have this many steps in all.
  int64_t Bytes(int states, int copies, int64_t steps) const;

  // The forward pass: scores[c][i] += the log-density of sequence i. If scaled probabilities
  // underflow, it starts again in another arithmetic.
  void Forward(const Steps& steps, std::vector<Chain> chains, Emit emit, Tile scores);

  // Makes a page the current one. Pages must be selected in order from the last to the first.
  // Returns whether it recomputed the page, and so called `emit`.
  bool SelectPage(int64_t page, Emit emit);

  // For the current page. The step must lie in a run.
  double LogDensity(int copy, int step) const {
    return arithmetic_->LogDensity(PageOf(current_, copy), step, step + 1);
  }
  // The same for all of a run, and the first copy.
  void ReadLogDensities(const Steps::Run& run, std::span<double> of_steps) const;
  double Filtered(int copy, int step, int state) const {
    return arithmetic_->Filtered(PageOf(current_, copy), step, state);
  }
  // smoothed[k][t] = the posterior of state k at step t, times the weight of its sequence. It is
  // 0 outside the runs.
  void Smooth(int copy, const double* weights, Tile smoothed);

  // For transitions that vary, straight after Smooth with the same copy and weights. These two give
  // a line for each state j, about the move from state `from` into j at each step: its posterior
  // times the sequence's weight, which is 0 where no move is made; and its probability.
  void Moves(int copy, const double* weights, int from, Tile moves);
  void Transitions(int copy, int from, Tile probabilities) const;

  // For constant transitions, after Smooth on every page: adds their expected counts to a row-major
  // matrix.
  void AddTransitions(int copy, double* counts);

 private:
  bool TryForward(const Arithmetic& arithmetic, Emit emit);
  bool Compute(int64_t page, Emit emit);
  int states() const { return chains_[0].states; }
  int copies() const { return static_cast<int>(chains_.size()); }
  int64_t PageLength(int states) const { return ForwardPage::Length(states, transition_lines_); }
  // There is room for this many pages of each copy, or half as many with exponents.
  int64_t CountPlaces(int states, int copies, int64_t pages) const;
  int64_t places_of_slot() const { return arithmetic_->has_exponents() ? 2 : 1; }
  void Restore(const double* checkpoint, const ForwardPage& page) const;
  void Save(const ForwardPage& page, int step, double* checkpoint) const;
  ForwardPage PageOf(int64_t page, int copy) const;
  // A line of `forward`, its exponents and its scale.
  static int64_t CheckpointLength(int64_t width) { return (2 * width) + 1; }
  double* CheckpointOf(int64_t page, int copy) {
    return &checkpoints_[((page * copies()) + copy) * CheckpointLength(width_)];
  }
  BackwardState BackwardOf(int copy);

  int64_t page_bytes_;
  int transition_lines_;
  Steps steps_;
  std::vector<Chain> chains_;
  const Arithmetic* arithmetic_ = nullptr;
  int64_t width_ = 0;
  int64_t slots_ = 0;
  int64_t current_ = 0;
  // Page p is kept in slot p % slots_.
  mutable AlignedVector<double> pages_;
  std::vector<double> checkpoints_;
  std::vector<double> log_densities_;
  // Each copy's beta, its exponents and pairs, and then the lines that all the copies share.
  AlignedVector<double> carried_;
  AlignedVector<double> shared_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_HIDDEN_TRELLIS_H_
