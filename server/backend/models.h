// Makes the catalog's entries for models that were fitted, updated or imported.
#ifndef EMFOLD_SERVER_BACKEND_MODELS_H_
#define EMFOLD_SERVER_BACKEND_MODELS_H_

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "server/backend/call_memory.h"

namespace emfold {

// Makes an entry with a new id, which the caller has yet to add to the catalog.
StoredModel NewModel(std::shared_ptr<const Distribution> distribution, RunningStatistics running,
                     const v1::FittedData& fitted_data, const std::string& name,
                     const std::string& job);

// The same for a fit by groups, from its serialised StratumRecords.
StoredModel NewModelOfStrata(const std::string& column, std::vector<std::string> strata,
                             const v1::FittedData& fitted_data, const std::string& name,
                             const std::string& job);

// Hands the model's model.json to `write`, as WriteModelFile does.
void ExportModel(const StoredModel& model, absl::FunctionRef<bool(absl::string_view)> write);

// Receives a model.json, checks it, and stores the model. `next` returns each part of the text, and
// then nullopt. The parts are spooled to the disk, so a slow caller holds no memory.
absl::StatusOr<v1::Model> ImportModel(const Backend& backend, const std::string& name,
                                      absl::FunctionRef<std::optional<absl::string_view>()> next,
                                      CallMemory& memory);

}  // namespace emfold

#endif  // EMFOLD_SERVER_BACKEND_MODELS_H_
