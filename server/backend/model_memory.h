#ifndef EMFOLD_SERVER_BACKEND_MODEL_MEMORY_H_
#define EMFOLD_SERVER_BACKEND_MODEL_MEMORY_H_

#include <string>

#include "server/backend/backend.h"

namespace emfold {

// Fetches a stored model for the holder of a turn on the cluster, and keeps its memory claimed for
// as long as this object lives. The turn is yielded while the model is read from the disk.
class ModelMemory {
 public:
  ModelMemory(const Backend& backend, Turn& turn)
      : backend_(backend), turn_(turn), claim_(backend.cluster.memory()) {}

  // These work like the methods of ModelCatalog with the same names.
  absl::StatusOr<StoredModel> Find(const std::string& model);
  absl::StatusOr<StoredModel> FindUsed(const std::string& id,
                                       ModelKinds kinds = ModelKinds::kSingle);

 private:
  absl::StatusOr<StoredModel> Fetch(absl::FunctionRef<absl::StatusOr<StoredModel>(MakeRoom)> find);

  const Backend& backend_;
  Turn& turn_;
  MemoryBudget::Claim claim_;
};

}  // namespace emfold

#endif  // EMFOLD_SERVER_BACKEND_MODEL_MEMORY_H_
