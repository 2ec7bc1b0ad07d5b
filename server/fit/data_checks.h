// A fit's first round: it profiles the data, refuses what cannot be fitted, and builds the model.
#ifndef EMFOLD_SERVER_FIT_DATA_CHECKS_H_
#define EMFOLD_SERVER_FIT_DATA_CHECKS_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/fit/plan.h"
#include "worker/model/estimator.h"
#include "worker/runtime/load.h"

namespace emfold {

struct CheckedFit {
  // With the categories that rows of positive weight have.
  std::shared_ptr<const Model> model;
  DataSummary data;
  std::vector<std::string> warnings;
};

absl::StatusOr<CheckedFit> CheckData(Cluster& cluster, const ResidentDataset& dataset,
                                     const FitPlan& plan);

absl::Status EveryCellMissing(const std::string& column);
absl::Status NoLabels(const std::string& column);

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_DATA_CHECKS_H_
