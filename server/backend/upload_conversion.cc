#include "server/backend/upload_conversion.h"

#include "proto/cpp/api/ids.h"
#include "server/backend/row_file.h"
#include "server/store/catalog/stamps.h"

namespace emfold {

UploadConversion::~UploadConversion() {
  for (const std::string& file : written_) directory_.Remove(file);
}

void UploadConversion::Convert(Cluster& cluster, int part, const ResidentDataset& rows,
                               Turn& turn) {
  DatasetPart& own = *record_.mutable_parts(part);
  if (own.upload().empty() || !status_.ok()) return;
  own.clear_upload();
  own.set_rows(written_.emplace_back(NewId(kDatasetId) + ".rows"));
  status_ = WriteRowFile(cluster, rows, directory_, own.rows(), turn);
}

absl::Status UploadConversion::Commit(DatasetCatalog& catalog, const std::string& id,
                                      const Schema& whole) {
  if (written_.empty() || !status_.ok()) return status_;
  *record_.mutable_schema() = whole.info();
  // From here on, the catalog keeps the files or removes them.
  written_.clear();
  return catalog.Rewrite(id, record_);
}

}  // namespace emfold
