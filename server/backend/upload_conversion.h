#ifndef EMFOLD_SERVER_BACKEND_UPLOAD_CONVERSION_H_
#define EMFOLD_SERVER_BACKEND_UPLOAD_CONVERSION_H_

#include <string>
#include <utility>
#include <vector>

#include "server/cluster/resident_dataset.h"
#include "server/cluster/turns.h"
#include "server/store/catalog/dataset_catalog.h"

namespace emfold {

// The migration of a dataset whose uploads were stored as their messages, as they were before
// format 3. It needs their rows, so it rides on a reload. Unless it is committed, it leaves
// nothing.
class UploadConversion {
 public:
  UploadConversion(const StateDirectory& directory, DatasetRecord record)
      : directory_(directory), record_(std::move(record)) {}
  UploadConversion(const UploadConversion&) = delete;
  UploadConversion& operator=(const UploadConversion&) = delete;
  ~UploadConversion();

  // Does nothing for a part that is no such upload, or after a failure.
  void Convert(Cluster& cluster, int part, const ResidentDataset& rows, Turn& turn);
  absl::Status Commit(DatasetCatalog& catalog, const std::string& id, const Schema& whole);

 private:
  const StateDirectory& directory_;
  DatasetRecord record_;
  std::vector<std::string> written_;
  absl::Status status_;
};

}  // namespace emfold

#endif  // EMFOLD_SERVER_BACKEND_UPLOAD_CONVERSION_H_
