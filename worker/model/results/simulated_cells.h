// A shard's modelled cells, drawn afresh from a model, for a replicate of the parametric bootstrap.
// An OpenModel holds them, and its passes then read them in place of the real ones.
//
// The replicate keeps all that the likelihood conditions on: the predictors, the weights, the
// lengths of the sequences, their first steps under lags=, and which cells are missing. Only the
// gaps that an optional(...) describes are drawn. An observation's draws are keyed by its number.
//
// Drawing a cell takes as long as tens of passes over it, so the cells are kept between passes.
#ifndef EMFOLD_WORKER_MODEL_RESULTS_SIMULATED_CELLS_H_
#define EMFOLD_WORKER_MODEL_RESULTS_SIMULATED_CELLS_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "worker/base/random.h"
#include "worker/model/estep/bound_model.h"
#include "worker/model/node/draw.h"

namespace emfold {

// Says why no data like the real data can be drawn from the model, if none can.
std::optional<std::string> FindObstacleToSimulation(const Model& model);

// For the whole dataset: what a SimulatedCells keeps, and at most what Simulate takes besides.
struct SimulationBytes {
  int64_t kept = 0;
  int64_t temporary = 0;
};
SimulationBytes BytesToSimulate(const Model& model, const Schema& schema);

class SimulatedCells {
 public:
  // `real` is the model that will read the cells, bound to the real ones.
  explicit SimulatedCells(BoundModel real);
  SimulatedCells(const SimulatedCells&) = delete;
  SimulatedCells& operator=(const SimulatedCells&) = delete;
  ~SimulatedCells() = default;

  // Draws from `generator`, which describes the same columns and is bound to the same real cells.
  // The result reads the new cells, and is valid until the next call.
  BoundModel Simulate(const BoundModel& generator, std::span<const double> parameters,
                      KeyedRandom random);

 private:
  // The arrays of one input that reads a modelled column.
  struct Cells {
    int input = 0;
    bool has_drawn_gaps = false;
    CellVector<double> numbers;
    // Each code is its own category.
    CellVector<uint32_t> codes;
    absl::flat_hash_map<absl::string_view, uint32_t> code_of_label;
    std::vector<CellVector<double>> derived;
    Bags bags;
  };

  // Writes the cells of one item of a level.
  void Write(const DrawnValue& value, int level, int64_t item, Cells& cells) const;
  uint32_t CodeOf(DrawnCell cell, const Cells& cells) const;
  BoundInput Bind(Cells& cells) const;

  BoundModel real_;
  std::vector<Cells> cells_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_RESULTS_SIMULATED_CELLS_H_
