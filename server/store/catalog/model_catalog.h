// The catalog's models. Fits, updates and imports add them, and jobs and the model RPCs read them.
//
// Each model is a file (stored_model.h), and the most recently used ones are also cached in memory.
// The cache has its own share of the memory limit. A model that comes from it therefore has `bytes`
// of 0, which means that the caller need not claim memory for it.
#ifndef EMFOLD_SERVER_STORE_CATALOG_MODEL_CATALOG_H_
#define EMFOLD_SERVER_STORE_CATALOG_MODEL_CATALOG_H_

#include <list>
#include <optional>
#include <string>

#include "server/store/catalog/catalog_table.h"
#include "server/store/files/stored_model.h"

namespace emfold {

class ModelCatalog {
 public:
  ModelCatalog(const StateDirectory& directory, Database& database, int64_t cache_bytes);

  // Returns the new entry. If another model has the name, that one loses it but is kept.
  absl::StatusOr<v1::Model> Add(const StoredModel& model);
  // `model` is an id or a name. InfoOf does not read the file.
  absl::StatusOr<v1::Model> InfoOf(const std::string& model);
  absl::StatusOr<StoredModel> Find(const std::string& model, MakeRoom make_room,
                                   ModelKinds kinds = ModelKinds::kSingle);
  // Also finds a model that has been deleted, for a job that still uses it.
  absl::StatusOr<StoredModel> FindUsed(const std::string& id, MakeRoom make_room,
                                       ModelKinds kinds = ModelKinds::kSingle);
  absl::StatusOr<Page<v1::Model>> List(const PageRequest& page);
  absl::Status Remove(const std::string& model);
  // Removes a batch of the models that have been unnamed since before `before`. A model that lost
  // its name to an unrelated one never expires.
  absl::Status Expire(absl::Time before);

  // The two steps of Add, so that JobCatalog can store a model and its job's end atomically.
  absl::Status WriteFile(const StoredModel& model, DraftFile::Size size = DraftFile::Size::kVital);
  v1::Model Insert(Transaction& sql, v1::Model model, bool inherits_name = false);
  // Undoes WriteFile, for a model that will not be inserted.
  void RemoveFile(const v1::Model& model);

 private:
  absl::StatusOr<StoredModel> Load(absl::StatusOr<v1::Model> info, MakeRoom make_room,
                                   ModelKinds kinds);
  std::optional<StoredModel> FindInCache(const std::string& id);
  void AddToCache(const StoredModel& model);

  const StateDirectory& directory_;
  Database& database_;
  CatalogTable table_;
  const int64_t cache_bytes_;
  absl::Mutex mutex_;
  // The most recently used first.
  std::list<StoredModel> cache_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace emfold

#endif  // EMFOLD_SERVER_STORE_CATALOG_MODEL_CATALOG_H_
