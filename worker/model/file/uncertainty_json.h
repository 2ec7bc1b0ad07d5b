// Reads the key "uncertainty" of a model.json. Beside the trees of the standard errors and the
// intervals, it repeats the estimates that they belong to. So after a hand edit of the model, any
// reader can tell that the errors are stale.
#ifndef EMFOLD_WORKER_MODEL_FILE_UNCERTAINTY_JSON_H_
#define EMFOLD_WORKER_MODEL_FILE_UNCERTAINTY_JSON_H_

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "emfold/v1/model.pb.h"
#include "nlohmann/json.hpp"

namespace emfold {

// The word of `--standard-errors`.
std::string NameOfMethod(v1::Uncertainty::Method method);

// `spec` was read from `model`, the file's top node. Gives nothing if the errors are stale.
absl::StatusOr<std::optional<v1::Uncertainty>> ReadUncertainty(const nlohmann::json& json,
                                                               const nlohmann::json& model,
                                                               const v1::ModelSpec& spec);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_FILE_UNCERTAINTY_JSON_H_
