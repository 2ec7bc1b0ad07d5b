#ifndef EMFOLD_SERVER_JOBS_UPLOAD_H_
#define EMFOLD_SERVER_JOBS_UPLOAD_H_

#include <memory>
#include <string>
#include <vector>

#include "server/jobs/backend.h"
#include "worker/data/splitter.h"

namespace emfold {

// One upload, on the thread of its call. The text is dealt out to the ranks as it arrives, so rank
// 0 never holds more than a piece for each.
class Upload {
 public:
  // Takes the options from the first message, and ignores its content.
  static absl::StatusOr<std::unique_ptr<Upload>> Begin(const Backend& backend,
                                                       const v1::UploadDatasetRequest& first);
  Upload(const Upload&) = delete;
  Upload& operator=(const Upload&) = delete;
  // An upload that did not finish leaves nothing behind.
  ~Upload();

  absl::Status Add(absl::string_view bytes);
  absl::StatusOr<v1::Dataset> Finish();

 private:
  Upload(const Backend& backend, const v1::UploadDatasetRequest& first, v1::ReadOptions options);

  absl::Status DealPieces();
  // These three are errands.
  absl::StatusOr<v1::Dataset> Settle();
  absl::StatusOr<v1::Dataset> Append(const ResidentDataset& rows);
  std::shared_ptr<const ResidentDataset> Keep(ResidentDataset resident) const;

  const Backend& backend_;
  std::string name_;
  bool replace_;
  bool append_;
  v1::ReadOptions options_;
  Splitter splitter_;
  std::vector<std::string> pieces_;
  // Only errands may touch it.
  std::unique_ptr<Load> load_;
};

}  // namespace emfold

#endif  // EMFOLD_SERVER_JOBS_UPLOAD_H_
