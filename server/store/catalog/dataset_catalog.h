// The catalog's datasets. A load adds one, and the dataset RPCs list and delete them. The rows are
// not kept here: each dataset has a DatasetRecord, which says how to load them again.
#ifndef EMFOLD_SERVER_STORE_CATALOG_DATASET_CATALOG_H_
#define EMFOLD_SERVER_STORE_CATALOG_DATASET_CATALOG_H_

#include <string>
#include <vector>

#include "server/store/catalog/catalog_table.h"
#include "server/store/files/records.pb.h"

namespace emfold {

class DatasetCatalog {
 public:
  // What to do if another dataset has the new one's name. By default that is an error.
  struct Succession {
    bool replaces = false;
    // For an append: the id of the dataset that was extended, which must still have the name.
    std::string extends;
  };

  DatasetCatalog(const StateDirectory& directory, Database& database);

  // If the record's last part is an upload, its file must have been published. The file is removed
  // if this call fails.
  absl::Status Add(const v1::Dataset& dataset, const DatasetRecord& record,
                   const Succession& succession);
  // Replaces a dataset's record by one that gives the same rows from other files. Those must have
  // been published, and are removed if this call fails.
  absl::Status Rewrite(const std::string& id, const DatasetRecord& record);
  // `dataset` is an id or a name.
  absl::StatusOr<v1::Dataset> Find(const std::string& dataset);
  absl::StatusOr<Page<v1::Dataset>> List(const PageRequest& page);
  // Whether an unfinished job uses it.
  absl::StatusOr<bool> IsUsed(const std::string& id);
  // FAILED_PRECONDITION if an unfinished job uses the dataset.
  absl::Status Remove(const std::string& dataset);
  // Removes old unnamed datasets that no job has used. One that a job has used is removed when its
  // last job ends.
  absl::Status Expire(absl::Time made_before);

  // These two also see the unlisted datasets that jobs still use. The newest id comes first.
  absl::StatusOr<std::vector<std::string>> Ids();
  absl::StatusOr<DatasetRecord> RecordOf(const std::string& id);

 private:
  const StateDirectory& directory_;
  Database& database_;
  CatalogTable table_;
};

// The file of the state directory that holds the part, or an empty name.
inline const std::string& FileOf(const DatasetPart& part) {
  return part.rows().empty() ? part.upload() : part.rows();
}

// The error for a dataset's name that is in use.
absl::Status NameTaken(const std::string& name);

}  // namespace emfold

#endif  // EMFOLD_SERVER_STORE_CATALOG_DATASET_CATALOG_H_
