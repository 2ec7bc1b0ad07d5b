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

// The recursions take a "sheaf" of consecutive pages at a time, so that they can work on several
// sequences together. The forward pass keeps its last sheaves, up to a given size, and a checkpoint
// before every sheaf. The backward pass recomputes any other sheaf from its checkpoint, so a long
// sequence needs little memory.
class Trellis final : public Workspace {
 public:
  struct Shape {
    int states;
    int copies;
    // K K if the transitions vary by step, and otherwise 0.
    int transition_lines;
  };

  // `cache_bytes` limits the sheaves that are kept, but at least one is. It affects no result.
  Trellis(Shape shape, int64_t cache_bytes);

  // Its memory for a block whose sequences have this many steps in all.
  int64_t Bytes(int64_t steps) const;

  // The forward pass: scores[c][i] += the log-density of sequence i. If scaled probabilities
  // underflow, it starts again in another arithmetic.
  void Forward(const Steps& steps, std::vector<Chain> chains, Emit emit, Tile scores);

  // Makes a page the current one. Pages must be selected in order from the last to the first.
  // Returns whether it called `emit`, and last of all for this page.
  bool SelectPage(int64_t page, Emit emit);

  // For the current page. The step must lie in a run.
  double LogDensity(int copy, int step) const {
    return arithmetic_->LogDensity(current_pages_[copy], step, step + 1);
  }
  // The same for all of a run, and the first copy.
  void ReadLogDensities(const Steps::Run& run, std::span<double> of_steps) const;
  double Filtered(int copy, int step, int state) const {
    return arithmetic_->Filtered(current_pages_[copy], step, state);
  }
  // smoothed[k][t] = the posterior of state k at step t, times the weight of its sequence. It is
  // 0 outside the runs. Call it for every page or for none, with the same weights.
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
  bool Compute(int64_t sheaf, std::span<const Steps::Run> runs, Emit emit);
  bool IsLikelyToUnderflow() const;
  // The forward recursion over the first pages of a sheaf, once they have been emitted.
  bool Recur(Range pages, std::span<const Steps::Run> runs);
  void SmoothSheaf(int copy, const double* weights);

  int64_t CountSheaves(int64_t steps) const { return (steps + shape_.steps - 1) / shape_.steps; }
  int64_t sheaves() const { return CountSheaves(steps_.size()); }
  int pages_in_sheaf() const { return shape_.steps / kBlockRows; }
  Range PagesOf(int64_t sheaf) const;
  int64_t current_sheaf() const { return current_ / pages_in_sheaf(); }
  bool IsLastInSheaf(int64_t page) const {
    return page + 1 == PagesOf(page / pages_in_sheaf()).end;
  }
  // Where a page begins in its sheaf.
  int FirstStepOf(int64_t page) const {
    return static_cast<int>(page % pages_in_sheaf()) * kBlockRows;
  }

  // There is room for this many sheaves of each copy, or half as many with exponents.
  int64_t CountPlaces(int64_t sheaves) const;
  int64_t places_of_slot() const { return arithmetic_->has_exponents() ? 2 : 1; }
  ForwardPage SheafOf(int64_t sheaf, int copy);

  void Restore(const double* checkpoint, const ForwardPage& sheaf) const;
  void Save(const ForwardPage& sheaf, int step, double* checkpoint) const;
  // A line of `forward`, its exponents and its scale.
  int64_t checkpoint_length() const { return (2 * width_) + 1; }
  double* CheckpointOf(int64_t sheaf, int copy) {
    return &checkpoints_[((sheaf * copies_) + copy) * checkpoint_length()];
  }

  // Copies can share their backward lines if each is done with them after one page.
  int64_t backward_length() const {
    return 2 * width_ * shape_.steps * (pages_in_sheaf() > 1 ? copies_ : 1);
  }
  BackwardState BackwardOf(int copy);

  // That of a whole sheaf.
  ForwardPage::Shape shape_;
  int copies_;
  int64_t width_;
  int64_t cache_bytes_;
  Steps steps_;
  std::vector<Chain> chains_;
  const Arithmetic* arithmetic_ = nullptr;
  int64_t slots_ = 0;
  int64_t current_ = 0;
  std::vector<ForwardPage> current_pages_;
  // Sheaf s is kept in slot s % slots_.
  AlignedVector<double> kept_;
  std::vector<double> checkpoints_;
  std::vector<double> log_densities_;
  // Each copy's beta, its exponents and pairs.
  AlignedVector<double> carried_;
  AlignedVector<double> backward_lines_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_HIDDEN_TRELLIS_H_
