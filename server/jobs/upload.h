#ifndef EMFOLD_SERVER_JOBS_UPLOAD_H_
#define EMFOLD_SERVER_JOBS_UPLOAD_H_

#include <future>
#include <vector>

#include "server/jobs/intake.h"
#include "worker/runtime/piece_cutter.h"

namespace emfold {
// Deals an upload out to the ranks as it arrives. Rank 0 holds two deals at most: the one that the
// lanes are parsing, and the next.
class Upload {
 public:
  Upload(const Backend& backend, Intake& intake)
      : backend_(backend), intake_(intake), cutter_(intake.options()) {}
  Upload(const Upload&) = delete;
  Upload& operator=(const Upload&) = delete;
  ~Upload();

  absl::Status Add(const v1::UploadDatasetRequest& message);
  // Returns when every piece has been parsed.
  absl::Status Finish();

 private:
  absl::Status Take(LoadPiece piece);
  absl::Status Deal();
  absl::Status AwaitDeal();
  // Parses what is left, and returns the earliest fault.
  absl::Status Conclude(const absl::Status& of_cutting);

  const Backend& backend_;
  Intake& intake_;
  PieceCutter cutter_;
  std::vector<LoadPiece> next_deal_;
  // The errand behind `dealing_` has it to itself.
  std::vector<LoadPiece> current_deal_;
  std::future<absl::Status> dealing_;
  absl::Status of_parsing_;
};

}  // namespace emfold

#endif  // EMFOLD_SERVER_JOBS_UPLOAD_H_
