// The key "fitted_data" of a model.json, which records how the training rows were grouped and read,
// so that new rows are read alike. Its keys and words are those of the command's flags.
#ifndef EMFOLD_WORKER_MODEL_FILE_FITTED_DATA_JSON_H_
#define EMFOLD_WORKER_MODEL_FILE_FITTED_DATA_JSON_H_

#include "absl/status/status.h"
#include "emfold/v1/model.pb.h"
#include "nlohmann/json.hpp"

namespace emfold {

// Leaves out the fields that are not set.
nlohmann::json FittedDataAsJson(const v1::FittedData& fitted);

absl::Status ReadFittedData(const nlohmann::json& json, v1::FittedData& fitted);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_FILE_FITTED_DATA_JSON_H_
