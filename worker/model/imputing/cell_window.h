// One row whose cells the caller chooses, in a form that nodes can score and impute. Forecasts use
// it for a step that has not happened, and MissingPredictors for a trial value of a predictor. It
// serves only nodes that read one cell of each input.
#ifndef EMFOLD_WORKER_MODEL_IMPUTING_CELL_WINDOW_H_
#define EMFOLD_WORKER_MODEL_IMPUTING_CELL_WINDOW_H_

#include <cstdint>
#include <vector>

#include "worker/model/estep/bound_model.h"
#include "worker/model/node/covariate_reader.h"
#include "worker/model/node/generative.h"

namespace emfold {

// Whether some label of an input is not a plain number.
bool HasWords(const Input& input);

// A cell of the data. A label that the model does not know is missing.
DrawnCell ReadCell(const Input& input, const BoundInput& cells, int64_t cell);
inline DrawnCell ReadCell(const BoundModel& bound, int input, int64_t cell) {
  return ReadCell(bound.model().inputs()[input], bound.inputs()[input], cell);
}

class CellWindow {
 public:
  explicit CellWindow(const BoundModel& bound);
  CellWindow(const CellWindow&) = delete;
  CellWindow& operator=(const CellWindow&) = delete;
  ~CellWindow() = default;

  // Sets what the input's node will read, which for a lag is an earlier step's cell.
  void Set(int input, DrawnCell cell);

  // The same frame, with the window as its one row.
  Frame FrameFor(const Unit& unit, const Frame& frame) const;

  // These work in the scratch of `frame`, whose parameters and coefficients must be set.
  double LogDensity(const Unit& unit, const Frame& frame) const;
  // Reports what the unit expects of its missing cells, with this weight, as if they were those of
  // the frame's first row.
  void Impute(const Unit& unit, const Frame& frame, double weight, Imputer& imputer) const;

 private:
  struct Cells {
    std::vector<double> numbers;
    std::vector<uint32_t> codes;
    std::vector<std::vector<double>> derived;
  };

  const Model& model_;
  // The row's position in each array, which leaves room for its lags.
  int offset_ = 0;
  std::vector<Cells> cells_;
  std::vector<BoundInput> inputs_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_IMPUTING_CELL_WINDOW_H_
