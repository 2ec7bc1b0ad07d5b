// Turns a fit request into a plan: the options with their defaults, and an expanded spec for each
// model that is to be compared. It reads only the dataset's schema, so it runs when a job is
// submitted, to refuse a bad request at once. It runs again when the job starts.
#ifndef EMFOLD_SERVER_FIT_PLAN_PLAN_H_
#define EMFOLD_SERVER_FIT_PLAN_PLAN_H_

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "emfold/v1/job.pb.h"
#include "worker/data/schema.h"
#include "worker/model/estep/bound_model.h"
#include "worker/model/estep/row_weights.h"
#include "worker/model/language/autos.h"
#include "worker/model/language/ranges.h"

namespace emfold {

// FitOptions with the defaults filled in.
struct SearchOptions {
  uint64_t seed = 0;
  // 0 lets PlanSearchBudget choose the number of starts.
  int restarts = 0;
  int max_iterations = 10'000;
  double tolerance = 1e-8;
  v1::FitOptions::Init init = v1::FitOptions::INIT_UNSPECIFIED;
  double init_fraction = 1;
  bool accelerates = true;
  v1::FitOptions::Criterion select = v1::FitOptions::CRITERION_BIC;
  v1::FitOptions::WeightKind weight_kind = v1::FitOptions::WEIGHT_KIND_UNSPECIFIED;
  double validation_fraction = 0;
  // 0 for EM on all the data.
  int64_t batch_size = 0;
  int epochs = 2;
  int max_batches = std::numeric_limits<int>::max();
  // Absent if no standard errors are wanted.
  std::optional<v1::Uncertainty::Method> standard_errors;
  double level = 0.95;
  int replicates = 200;
};

struct FitPlan {
  JobColumns columns;
  SearchOptions options;
  // A short description of the model, for lists of jobs.
  std::string summary;
  // For a report.
  bool standard_errors_if_cheap = false;

  // If the model has autos: the spec as it was asked for, and their places, for ReplaceAutos.
  v1::ModelSpec spec_with_autos;
  std::vector<AutoPlace> autos;

  // The members from here on are empty while the model has autos to be chosen.
  //
  // An expanded spec for each choice, in no order of size; see LargestFit in data_checks.h.
  // CheckData adds the categories later, because only a pass can tell which occur in rows of
  // positive weight.
  std::vector<CountChoice> choices;
  // Whether the choices may differ in more than their counts.
  bool chooses_structure = false;
  // Every way in which the model reads a column, and the model's step_column().
  std::set<ColumnUse> uses;
  std::string step_column;
  // Whether DescribesGaps is true of the model.
  bool describes_gaps = false;
  Exclusions exclusions;
  // How the --labels column is read, if there is one.
  std::optional<ColumnUse> label_use;
};

class Cluster;

// Claims memory before a plan grows to about this many bytes. An error ends the planning.
using RoomForPlan = std::function<absl::Status(int64_t bytes)>;

// Refuses every mistake that shows without a pass over the rows. The pointers may be null. A caller
// that holds the cluster should pass it, so that checking a large model lets other jobs run.
absl::StatusOr<FitPlan> PlanFit(const v1::SubmitFitRequest& request, const Schema& schema,
                                const v1::ModelSpec* init_from, const Schema* validation,
                                const RoomForPlan& make_room = nullptr, Cluster* cluster = nullptr);

// Fills in a plan's `choices` and the members after it, from a spec that has no autos.
absl::Status PlanModels(const v1::ModelSpec& spec, const Schema& schema,
                        const v1::ModelSpec* init_from, const Schema* validation, FitPlan& plan,
                        const RoomForPlan& make_room = nullptr, Cluster* cluster = nullptr);

// The same for several specs that compete, each of which may have ranges and alternatives. It
// replaces any earlier choices. They are in the order of the specs, and every one has its `text`.
// Only a range gives `counts`, so write a single count as 3..3 to have it in the table. Of each
// spec, only the largest counts are built to be checked; CheckData builds the rest.
absl::Status PlanModels(std::span<const v1::ModelSpec> specs, const Schema& schema,
                        const Schema* validation, FitPlan& plan,
                        const RoomForPlan& make_room = nullptr, Cluster* cluster = nullptr);

// The columns that a pattern or `auto` may use: the named ones, except for those of the weights,
// the labels, the groups and the order, and those that are excluded.
std::vector<std::string> ModelledColumns(const Schema& schema, const JobColumns& columns);

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_PLAN_PLAN_H_
