// Viterbi finds the likeliest path of states through each of a block's sequences, for the decoder
// of an `hmm` (see Rabiner, 1989). With A the transitions and b_t the density of step t under each
// state:
//
//   best_t(j) = log b_t(j) + max over i of (best_(t-1)(i) + log A_ij)
//
// Like a Trellis, it keeps only a checkpoint before each page, and recomputes a page to trace back
// through it.
#ifndef EMFOLD_WORKER_MODEL_HIDDEN_VITERBI_H_
#define EMFOLD_WORKER_MODEL_HIDDEN_VITERBI_H_

#include <cstdint>
#include <span>
#include <vector>

#include "worker/model/hidden/chain.h"
#include "worker/model/hidden/trellis.h"
#include "worker/model/node/steps.h"

namespace emfold {

// One step of the recursion: moves `best` on to step t of a page, and sets `came_from` to each
// state's best predecessor. It then subtracts the highest value from `best`, and returns that.
// `spare` is as long as `best`.
double StepViterbi(const Chain& chain, const Emission& emission, int t, bool opens,
                   std::span<double> best, std::span<double> spare, int* came_from);

class Viterbi {
 public:
  // Runs the forward recursion over all the pages.
  Viterbi(const Steps& steps, const Chain& chain, Emit emit);

  // Gives the state of each step in a page's runs. Pages must be traced in order from the last to
  // the first.
  void Trace(int64_t page, Emit emit, std::span<int> states);

 private:
  void Compute(int64_t page, Emit emit);

  Steps steps_;
  Chain chain_;
  // For each state, the log-density of the likeliest path that ends in it, less the highest.
  std::vector<double> best_;
  std::vector<double> next_;
  std::vector<double> checkpoints_;
  // For each step of the page: the best predecessor of each state, and the likeliest final state.
  std::vector<int> came_from_;
  std::vector<int> likeliest_;
  int state_ = 0;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_HIDDEN_VITERBI_H_
