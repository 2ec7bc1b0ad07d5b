// Writes the lines of `emfold forecast`, one for each sequence and step ahead. RowScorer has one
// for a score job that asks for a forecast.
//
// ForecastOrigins finds what each history says of its components and states. From there,
// ForecastMeans gives the state probabilities and the means exactly, and ForecastPaths simulates
// the predictive distribution for the intervals. The parameters are taken as known.
#ifndef EMFOLD_WORKER_MODEL_FORECAST_FORECASTER_H_
#define EMFOLD_WORKER_MODEL_FORECAST_FORECASTER_H_

#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "worker/model/estep/evaluator.h"
#include "worker/model/forecast/forecast_means.h"
#include "worker/model/forecast/forecast_origins.h"
#include "worker/model/forecast/forecast_paths.h"

namespace emfold {

class Forecaster {
 public:
  struct Line {
    // Its position in the whole result.
    int64_t position = 0;
    std::vector<std::string> cells;
    // True of the first line of a sequence that has no forecast.
    bool begins_empty_forecast = false;
  };

  // The options must have passed ResultFormat::Of. The evaluator and the arrays must outlive it.
  Forecaster(Evaluator& evaluator, const double* parameters, const double* coefficients,
             const v1::ScoreOptions& options, absl::string_view future_csv);

  // Starts on the evaluator's block.
  void BeginBlock();
  bool has_lines() const { return next_line_ < end_line_; }
  // Fails if --future has no rows for the line's sequence.
  absl::StatusOr<Line> NextLine();

 private:
  const BoundModel& bound() const { return evaluator_.bound(); }

  absl::Status BeginSequence();
  // These two follow the model from a unit down to its chains.
  void AddMeans(const Unit& unit, double weight);
  void ChooseChains(const Unit& unit, KeyedRandom& random,
                    std::vector<ForecastPaths::Chain>& chosen) const;

  // A step counts from the end of the history, so 0 is the first one ahead and -1 the last known.
  DrawnCell KnownCell(const StepColumn& column, int64_t step) const;
  std::vector<CellMean> AdvanceTo(int64_t step);
  void AddStep(int step, std::vector<std::string>& cells);

  Evaluator& evaluator_;
  Frame frame_;
  uint64_t seed_;
  ForecastPlan plan_;
  UnitTree tree_;
  CellWindow window_;
  ForecastOrigins origins_;
  ForecastPaths paths_;
  std::vector<StepStates> chains_;
  absl::flat_hash_map<const Unit*, int> index_of_chain_;
  absl::flat_hash_map<const Unit*, std::vector<int>> drawing_orders_;
  // False if a forecast column is a predictor of its own step, which only the paths can follow.
  bool has_exact_means_ = true;

  int64_t next_line_ = 0;
  int64_t end_line_ = 0;
  // The rest describe the current sequence, which is this row of the block.
  int row_ = 0;
  std::span<const int> future_rows_;
  KnownCells known_;
  absl::flat_hash_map<const Unit*, std::vector<double>> posteriors_;
  // For each chain that may have produced it: its position in `chains_`, and its means.
  std::vector<std::pair<int, ForecastMeans>> means_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_FORECAST_FORECASTER_H_
