// A forecast's request may name a dataset as its future, in place of holding CSV, so that the
// future can be any file that loads. The job keeps that dataset as a fit keeps its validation data.
// When it starts, it gathers the columns that it needs into CSV, which every rank is sent.
#ifndef EMFOLD_SERVER_JOBS_FUTURE_DATASET_H_
#define EMFOLD_SERVER_JOBS_FUTURE_DATASET_H_

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "emfold/v1/model.pb.h"
#include "server/cluster/resident_dataset.h"

namespace emfold {

// The id or name after "@", if the future is that and no more.
std::optional<std::string> FutureDatasetOf(const v1::ScoreOptions& options);

// Returns the model's covariates and the column that groups `data`, as far as the future has them.
// `memory` grows to cover the text.
absl::StatusOr<std::string> GatherFuture(Cluster& cluster, const ResidentDataset& future,
                                         const Model& model, const Schema& data,
                                         MemoryBudget::Claim& memory);

}  // namespace emfold

#endif  // EMFOLD_SERVER_JOBS_FUTURE_DATASET_H_
