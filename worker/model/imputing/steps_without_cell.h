// Imputes one column at every step of a sequence, as if that step's cell alone were missing.
// ExpectedColumn uses it. The weight of state k at step t is proportional to
//
//   p(state k at t | the steps before t) p(the rest of step t | k) p(the steps after t | k).
//
// Filtering leaves out the last factor. A later step that has the cell as a lag drops its term from
// that factor, as it does for any missing predictor. LaggedCell can then put those terms back.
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
#include "worker/model/imputing/step_chains.h"
#include "worker/model/node/generative.h"

namespace emfold {

// What the rest of a sequence says about the states around one step.
struct StepContext {
  int64_t step = 0;
  // For each state: its probability at the step, given the earlier steps.
  StepChains::Logs before;
  // How many later steps have the step's cell as a lag.
  int later_steps = 0;
  // For each state at the last of those: the density of the remaining steps, times a constant.
  StepChains::Logs after;
};

class StepsWithoutCell {
 public:
  struct Options {
    // The model's inputs: as they are, without the column, and without its lags.
    std::span<const BoundInput> whole;
    std::span<const BoundInput> without_cell;
    std::span<const BoundInput> without_lags;
    // How many of a sequence's first steps are only predictors.
    int skipped_steps;
    // How many later steps have a cell as a lag.
    int lags;
    bool is_filtered;
  };
  using PageSink = absl::FunctionRef<void(std::span<const StepContext>)>;

  // The frame holds a block of sequences, the parameters and the coefficients.
  StepsWithoutCell(const StepChains& chains, const Frame& frame, const Options& options)
      : chains_(chains), frame_(frame), options_(options) {}

  // Reports one sequence to the imputer a page at a time, and calls `end_page` after each.
  void Impute(int row, Imputer& imputer, PageSink end_page) const;
  // The log-density of each of its steps that is not skipped, given the earlier ones. The first
  // also has that of the observation's other cells.
  std::vector<double> LogDensities(int row) const;

 private:
  using Logs = StepChains::Logs;
  using Lines = AlignedVector<double>;

  // What the forward pass carries from page to page.
  struct Filter {
    Logs logs;
    // If false, `logs` is already the prediction for the next step.
    bool has_started = false;
  };

  std::vector<Range> PagesOf(int row) const;
  Frame FrameOf(Range page, std::span<const BoundInput> inputs) const;
  // Calls visit(node, tile) for each bank of states. `all` has a line for each state.
  void ForEachBank(Lines& all, absl::FunctionRef<void(const Node&, Tile)> visit) const;
  // The log-density of each step of a page under each state. It is Node::Score's if there is no
  // imputer.
  Lines Emit(Range page, std::span<const BoundInput> inputs, Imputer* imputer) const;

  // Moves the filter over a page, and calls visit(t, first factor, log-density) for each step.
  void Predict(Range page, const Lines& emitted, Filter& filter,
               absl::FunctionRef<void(int, Logs, double)> visit) const;
  // Moves the last factor from a step to the one before. Entry j of `later` drops the lagged terms
  // of the next j steps.
  void StepBack(Range page, int t, const Lines& whole, const Lines& without_lags,
                std::vector<Logs>& later) const;

  const StepChains& chains_;
  Frame frame_;
  Options options_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_IMPUTING_STEPS_WITHOUT_CELL_H_
