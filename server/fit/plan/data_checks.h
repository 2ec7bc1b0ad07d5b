// Checks that need a pass over the rows. ModelSelection calls CheckData before it searches: that
// profiles the columns, refuses what cannot be fitted, and builds the models. The checks that need
// only the schema are in plan.h.
#ifndef EMFOLD_SERVER_FIT_PLAN_DATA_CHECKS_H_
#define EMFOLD_SERVER_FIT_PLAN_DATA_CHECKS_H_

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/cluster/cluster.h"
#include "server/cluster/resident_dataset.h"
#include "server/fit/plan/plan.h"
#include "server/fit/plan/profile.h"
#include "server/fit/plan/weight_kind.h"
#include "worker/model/compiled/distribution.h"
#include "worker/model/mstep/estimator.h"

namespace emfold {

// One model that is ready to be fitted, with what the profile showed of the data.
struct CheckedFit {
  // The number of components for each range in the spec. Empty if it has no range.
  std::vector<int> counts;
  // Its categories are those that occur in rows of positive weight.
  std::shared_ptr<const Model> model;
  DataSummary data;
  WeightKind weights;
  std::vector<std::string> warnings;
  // The weight of the observations that lack a mixture's predictor.
  double left_out = 0;
  // As in CountChoice.
  std::string text;
  int structure = 0;
  // Its position among the plan's choices.
  size_t choice = 0;
};

// The last of the fits that have the most parameters. Requires at least one.
const CheckedFit& LargestFit(std::span<const CheckedFit> fits);

// Returns one fit for each of the plan's choices, except those that have more components
// than the data has distinct rows. It is an error if none is left.
absl::StatusOr<std::vector<CheckedFit>> CheckData(Cluster& cluster, const ResidentDataset& dataset,
                                                  const FitPlan& plan,
                                                  ProfileCache* cache = nullptr);

// Like CheckData, for a batch that is to update a fitted model. The batch may be a single row.
absl::StatusOr<CheckedFit> CheckBatch(Cluster& cluster, const ResidentDataset& batch,
                                      const FitPlan& plan, const v1::ModelSpec& fitted);

// Applies CheckAngles to the rows of positive weight. It makes a pass only if some row fails.
absl::Status CheckWeightedAngles(Cluster& cluster, const ResidentDataset& dataset,
                                 const Model& model, const std::string& weights);

// Called at the end of a fit. Checks the held-out data's angles, and adds a warning to the result
// if that data has labels that the model does not know.
absl::Status CheckHeldOut(Cluster& cluster, const ResidentDataset& held_out,
                          const Distribution& fitted, const std::string& weights,
                          v1::FitResult& result);

// The errors for a modelled column with no values, and for an empty --labels column.
absl::Status EveryCellMissing(const std::string& column);
absl::Status NoLabels(const std::string& column);

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_PLAN_DATA_CHECKS_H_
