#ifndef EMFOLD_SERVER_STORE_MODEL_CATALOG_H_
#define EMFOLD_SERVER_STORE_MODEL_CATALOG_H_

#include <list>
#include <memory>
#include <string>

#include "server/store/draft_file.h"
#include "server/store/shelf.h"
#include "worker/model/distribution.h"
#include "worker/model/running_statistics.h"

namespace emfold {

struct StoredModel {
  // Without the spec.
  v1::Model info;
  std::shared_ptr<const Distribution> distribution;
  std::shared_ptr<const RunningStatistics> running;
};

// The models that the service keeps. Each is a file, and the latest to be used are also in memory.
class ModelCatalog {
 public:
  ModelCatalog(const StateDirectory& directory, Database& database, int64_t cache_bytes);

  // Takes the name over from any model that has it.
  absl::Status Add(const StoredModel& model);
  // By id or by name.
  absl::StatusOr<StoredModel> Find(const std::string& model);
  // By id, even if only its jobs still know it.
  absl::StatusOr<StoredModel> FindUsed(const std::string& id);
  absl::StatusOr<Page<v1::Model>> List(const PageRequest& page);
  absl::Status Remove(const std::string& model);
  // Removes some of those that have had no name since before then.
  absl::Status Expire(absl::Time before);

  // Add in two steps, for a model that appears together with something else.
  absl::Status WriteFile(const StoredModel& model, DraftFile::Size size = DraftFile::Size::kVital);
  void Enter(Transaction& sql, v1::Model model, bool inherits_name = false);
  // In place of Enter.
  void Discard(const v1::Model& model);

 private:
  struct Cached {
    StoredModel model;
    int64_t bytes;
  };

  absl::StatusOr<StoredModel> Complete(absl::StatusOr<v1::Model> info);
  void Remember(const StoredModel& model);

  const StateDirectory& directory_;
  Database& database_;
  Shelf shelf_;
  const int64_t cache_bytes_;
  absl::Mutex mutex_;
  // The most recently used first. That one stays whatever its size.
  std::list<Cached> cache_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace emfold

#endif  // EMFOLD_SERVER_STORE_MODEL_CATALOG_H_
