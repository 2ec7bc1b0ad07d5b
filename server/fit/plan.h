// What a fit request means, worked out from the schema alone when it is submitted.
#ifndef EMFOLD_SERVER_FIT_PLAN_H_
#define EMFOLD_SERVER_FIT_PLAN_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "absl/status/statusor.h"
#include "emfold/v1/job.pb.h"
#include "worker/data/schema.h"
#include "worker/model/bound_model.h"
#include "worker/model/model.h"

namespace emfold {

// FitOptions with the defaults filled in.
struct SearchOptions {
  uint64_t seed = 0;
  int restarts = 10;
  int max_iterations = 10'000;
  double tolerance = 1e-8;
  v1::FitOptions::Init init = v1::FitOptions::INIT_UNSPECIFIED;
};

struct FitPlan {
  // Expanded. The data's categories come later, because rows of weight zero add none.
  v1::ModelSpec spec;
  JobColumns columns;
  // Every way in which the model reads a column, and its Model::step_column.
  std::set<ColumnUse> uses;
  std::string step_column;
  // How the labels are read, if there are any.
  std::optional<ColumnUse> label_use;
  SearchOptions options;
};

// Refuses all that can be refused without a pass over the rows. `init_from` may be null.
absl::StatusOr<FitPlan> PlanFit(const v1::SubmitFitRequest& request, const Schema& schema,
                                const v1::ModelSpec* init_from);

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_PLAN_H_
