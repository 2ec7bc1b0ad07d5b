// A Draw holds the state of sampling one observation: the model's arrays, the random generator and
// the cells drawn so far. The Sampler makes one and passes it to Generative::Sample of the root,
// and each family writes its cells into it. A node reads its predictors through CovariateReader.
//
// The caller may fill in cells beforehand. A predictor that the Draw already holds is used as it
// is, so a forecast and a parametric bootstrap draw responses for given predictors.
#ifndef EMFOLD_WORKER_MODEL_NODE_DRAW_H_
#define EMFOLD_WORKER_MODEL_NODE_DRAW_H_

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "worker/base/random.h"

namespace emfold {

// One cell. NaN with no label is a missing one.
struct DrawnCell {
  double number = std::numeric_limits<double>::quiet_NaN();
  const std::string* label = nullptr;

  bool is_missing() const { return label == nullptr && std::isnan(number); }
};

// What was drawn for one column: a cell, or a list of further values. It starts as a missing cell.
struct DrawnValue {
  DrawnCell cell;
  bool is_list = false;
  std::vector<DrawnValue> items;
};

class Draw {
 public:
  // Where an input's cells go.
  struct Target {
    int column;
    // How many sequences enclose the cells, as in ColumnUse.
    int level;
    // Whether some node models the column, rather than only using it as a predictor.
    bool is_described;
    // Whether the caller supplies its cells. A missing one then stays missing.
    bool is_given = false;
    // Under `keeps_lengths`: how many of a sequence's first steps keep the caller's cells.
    int kept_steps = 0;
  };

  // The limit on the cells in the sequences of one observation, which is held in memory whole.
  static constexpr int64_t kMaxCells = int64_t{1} << 24U;

  Draw(const double* model_parameters, const double* model_coefficients, KeyedRandom generator,
       int64_t length, std::span<const Target> targets, std::span<DrawnValue> columns)
      : parameters(model_parameters),
        coefficients(model_coefficients),
        random(generator),
        usual_length(length),
        targets_(targets),
        columns_(columns) {}

  // These write and read the cell of the current step. A cell that belongs to an enclosing level is
  // the same for all the steps.
  void Set(int input, DrawnCell cell) { At(input).cell = cell; }
  double Recall(int input);
  // The cell `lag` steps earlier, for a lag from 0 up to step().
  DrawnCell CellOf(int input, int lag = 0) { return At(input, lag).cell; }
  // Whether the input is a predictor whose cell nobody else will supply, so the node must draw it.
  bool Lacks(int input) {
    return !targets_[input].is_described && !targets_[input].is_given && CellOf(input).is_missing();
  }

  // The current step of the innermost sequence, from 0.
  int64_t step() const { return steps_.back(); }

  // Makes a list of `length` steps for each input in [first_input, end_input), and calls
  // `draw_step` for each step. Past kMaxCells it draws nothing, and is_too_long() becomes true.
  void ForEachStep(int first_input, int end_input, double length,
                   absl::FunctionRef<void()> draw_step);
  // Calls `draw_step` for one step of a sequence whose earlier steps the Draw already holds.
  void AtStep(int64_t step, absl::FunctionRef<void()> draw_step);
  bool is_too_long() const { return is_too_long_; }

  const double* parameters;
  const double* coefficients;
  KeyedRandom random;
  // The length of a sequence that has no model of its length.
  int64_t usual_length;
  // Whether the caller has filled in every list, whose length then replaces the model's.
  bool keeps_lengths = false;

 private:
  void ForEachGivenStep(int first_input, int end_input, absl::FunctionRef<void()> draw_step);
  DrawnValue& At(int input, int lag = 0);

  std::span<const Target> targets_;
  std::span<DrawnValue> columns_;
  // The step of each open sequence, outermost first.
  std::vector<int64_t> steps_;
  double cells_left_ = kMaxCells;
  bool is_too_long_ = false;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_NODE_DRAW_H_
