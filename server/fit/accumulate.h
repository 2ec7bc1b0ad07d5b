#ifndef EMFOLD_SERVER_FIT_ACCUMULATE_H_
#define EMFOLD_SERVER_FIT_ACCUMULATE_H_

#include <string>

#include "emfold/v1/model.pb.h"
#include "worker/model/distribution.h"
#include "worker/runtime/resident_dataset.h"

namespace emfold {

// One E-step with no M-step.
absl::StatusOr<v1::AccumulateResponse> Accumulate(Cluster& cluster, const ResidentDataset& dataset,
                                                  const Distribution& distribution,
                                                  const std::string& weights);

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_ACCUMULATE_H_
