// The stage of a fit that finds the standard errors of the chosen model. Like a Search, it is a
// state machine: FitDriver calls AddToRound and runs the round until has_ended(), and may write a
// checkpoint between any two rounds. Each method of `--standard-errors` is one implementation.
#ifndef EMFOLD_SERVER_FIT_UNCERTAINTY_ERROR_STAGE_H_
#define EMFOLD_SERVER_FIT_UNCERTAINTY_ERROR_STAGE_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "emfold/v1/fit.pb.h"
#include "emfold/v1/model.pb.h"
#include "server/cluster/cluster.h"
#include "server/cluster/round.h"
#include "server/fit/plan/fit_data.h"
#include "server/fit/plan/plan.h"
#include "server/fit/search/search.h"
#include "worker/base/archive.h"
#include "worker/model/uncertainty/parameter_errors.h"

namespace emfold {

// The information is a dense matrix, and its eigenvectors take time as the cube of this.
inline constexpr int64_t kMaxParametersOfInformation = 1000;

// The finished search whose errors are wanted. All of it outlives the stage.
struct ChosenFit {
  const FitPlan& plan;
  // `whole` and `training` are the rows that were fitted, which leave out any outliers.
  const FitData& data;
  const Search& search;
  // Its `distribution` has the components in their final order, to which the errors refer. The
  // search's own model and `em_run` may have another order.
  const SearchResult& result;
};

class ErrorStage {
 public:
  struct Outcome {
    v1::Uncertainty::Method method = v1::Uncertainty::METHOD_UNSPECIFIED;
    int replicates = 0;
    // Absent if no honest errors exist. A warning then says why.
    std::optional<ParameterErrors> errors;
    // The positions of the values that the data does not identify.
    std::vector<int64_t> unidentified;
    std::vector<std::string> warnings;
  };

  virtual ~ErrorStage() = default;

  virtual bool has_ended() const = 0;
  // Adds the next passes. It may first run commands of its own.
  virtual absl::Status AddToRound(Round& round) = 0;
  // Sets `stage` and its counts. The driver has set the figures of the chosen model.
  virtual void DescribeProgress(v1::FitProgress& progress) const = 0;
  // Passes over the data so far, counted as in FitResult.
  virtual double passes() const = 0;
  // Requires has_ended().
  virtual Outcome TakeOutcome() = 0;

  // Between rounds: writes all that its rounds have changed, or reads that into a new stage.
  virtual absl::Status Serialise(Archive& archive) = 0;
};

// Refuses, before the search, a model or weights for which the plan's method gives no honest
// errors.
absl::Status CheckErrorsExist(const FitPlan& plan, const CheckedFit& fit);

// The tolerance to which the search must run, so that the errors are those at the maximum.
double ToleranceForErrors(const FitPlan& plan, const CheckedFit& fit);

// Adds the warnings to `result`, and returns the errors without those of unidentified values.
std::optional<v1::Uncertainty> DescribeOutcome(const Model& model, double level,
                                               ErrorStage::Outcome outcome, v1::FitResult& result);

// Begins the stage of the plan's method. A resumed fit calls it again before Serialise.
absl::StatusOr<std::unique_ptr<ErrorStage>> BeginErrorStage(Cluster& cluster,
                                                            const ChosenFit& chosen);

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_UNCERTAINTY_ERROR_STAGE_H_
