// What a forecast reads and writes, worked out from the model, the schema and the options. Rank 0
// makes a plan to check a request and to name its columns, and each Forecaster makes the same one.
#ifndef EMFOLD_WORKER_MODEL_FORECAST_FORECAST_PLAN_H_
#define EMFOLD_WORKER_MODEL_FORECAST_FORECAST_PLAN_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "emfold/v1/model.pb.h"
#include "worker/data/schema.h"
#include "worker/model/compiled/model.h"
#include "worker/model/forecast/future_rows.h"
#include "worker/model/node/draw.h"

namespace emfold {

// A column that the model reads at each step.
struct StepColumn {
  enum class Source : uint8_t {
    kForecast,
    kFutureRows,
    // It is constant within each sequence, and stays so.
    kLastStep,
    // A column of censored=, which is 0 because a forecast is of the exact value.
    kExact,
  };

  std::string name;
  Source source;
  // The input that describes it, or else the first that reads it.
  int input;
  // Whether it is forecast as a label.
  bool is_label = false;
  // For kFutureRows: its cell in each of those rows.
  std::vector<DrawnCell> future;
};

struct ForecastPlan {
  // The model must outlive the plan.
  static absl::StatusOr<ForecastPlan> Of(const Model& model, const Schema& schema,
                                         const v1::ScoreOptions& options,
                                         absl::string_view future_csv);

  // The columns of the result, with no cells.
  v1::Table header;
  bool has_ids = false;
  int steps = 0;
  double level = 0;
  // How many futures are simulated for each sequence.
  int paths = 0;
  // The greatest lags= of the model.
  int lags = 0;
  std::vector<StepColumn> columns;
  // A position in `columns`, or -1 for an input that is read once for a whole sequence.
  std::vector<int> column_of_input;
  FutureRows future;
  bool reads_future = false;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_FORECAST_FORECAST_PLAN_H_
