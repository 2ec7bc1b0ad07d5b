// Imputes one column at every step of a top-level hmm, as if that step's cell alone were missing.
// ExpectedColumn uses it. The weight of state k at step t is proportional to
//
//   p(state k at t | the steps before t) p(the rest of step t | k) p(the steps after t | k).
//
// Filtering leaves out the last factor. A later step that has the cell as a lag drops its term from
// that factor, as it does for any missing predictor.
//
// The factors are kept in logs. Dividing the usual posteriors by the cell's own density would fail
// wherever that underflows. Only one page is in memory, with a checkpoint before each of the
// others.
#ifndef EMFOLD_WORKER_MODEL_IMPUTING_STEPS_WITHOUT_CELL_H_
#define EMFOLD_WORKER_MODEL_IMPUTING_STEPS_WITHOUT_CELL_H_

#include <cstdint>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "worker/base/aligned_vector.h"
#include "worker/model/imputing/step_states.h"
#include "worker/model/node/generative.h"

namespace emfold {

class StepsWithoutCell {
 public:
  struct Options {
    // The model's inputs: as they are, without the column, and without its lags.
    std::span<const BoundInput> whole;
    std::span<const BoundInput> without_cell;
    std::span<const BoundInput> without_lags;
    // How many later steps have a cell as a lag.
    int lags;
    bool is_filtered;
  };

  // The frame holds a block of sequences, the parameters and the coefficients.
  StepsWithoutCell(const Model& model, const Frame& frame, const Options& options);

  // Reports to the imputer a page at a time, and after each calls `end_page` with its steps.
  void Impute(Imputer& imputer, absl::FunctionRef<void(Range)> end_page) const;

 private:
  using Logs = std::vector<double>;

  // The log-density of each step of a page under each state.
  AlignedVector<double> Emit(Range page, std::span<const BoundInput> inputs,
                             Imputer& imputer) const;
  Frame FrameOf(Range page, std::span<const BoundInput> inputs) const;
  // Calls visit(node, lines) for each bank of states, with its lines of `all`.
  template <typename Visit>
  void ForEachBank(AlignedVector<double>& all, Visit visit) const;

  // Returns the first factor for each step. `filtered` is carried from page to page, and is empty
  // before a sequence's first step.
  std::vector<Logs> Predict(Range page, const AlignedVector<double>& emitted, Logs& filtered) const;
  // Moves the last factor from a step to the one before. Entry j of `later` drops the lagged terms
  // of the next j steps.
  void StepBack(Range page, int t, const AlignedVector<double>& whole,
                const AlignedVector<double>& without_lags, std::vector<Logs>& later) const;
  void ImputeSequence(Range steps, Imputer& imputer, absl::FunctionRef<void(Range)> end_page) const;

  Frame frame_;
  Options options_;
  UnitTree tree_;
  StepStates states_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_IMPUTING_STEPS_WITHOUT_CELL_H_
