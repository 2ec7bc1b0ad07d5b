// A forecast's future is a dataset, so that it can be any file that loads. When the score job
// starts, it gathers the columns that it needs into CSV, which every rank is sent.
#ifndef EMFOLD_SERVER_JOBS_FUTURE_DATASET_H_
#define EMFOLD_SERVER_JOBS_FUTURE_DATASET_H_

#include <string>

#include "absl/status/statusor.h"
#include "server/cluster/resident_dataset.h"

namespace emfold {

// Returns the model's covariates and the column that groups `data`, as far as the future has them.
// `memory` grows to cover the text.
absl::StatusOr<std::string> GatherFuture(Cluster& cluster, const ResidentDataset& future,
                                         const Model& model, const Schema& data,
                                         MemoryBudget::Claim& memory);

}  // namespace emfold

#endif  // EMFOLD_SERVER_JOBS_FUTURE_DATASET_H_
