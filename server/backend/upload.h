// Receives one UploadDataset call on rank 0. It cuts the messages into pieces as they arrive, and
// sends the pieces to the ranks in batches, through an Ingestion. Rank 0 holds at most two batches:
// the one that the ranks are parsing, and the next. The messages also go to a file, from which the
// dataset can be loaded again.
//
// If other work has the memory, or the caller stalls, the upload spills to disk. The ranks free its
// rows, the remaining messages go only to the file, and the whole file is loaded at the end.
//
// An idle service with Durability::kNothing writes no file, so that upload cannot spill.
#ifndef EMFOLD_SERVER_BACKEND_UPLOAD_H_
#define EMFOLD_SERVER_BACKEND_UPLOAD_H_

#include <cstdint>
#include <functional>
#include <future>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "absl/synchronization/mutex.h"
#include "server/backend/ingestion.h"
#include "server/backend/upload_buffers.h"
#include "server/load/piece_cutter.h"
#include "server/store/files/record_file.h"

namespace emfold {

class Upload {
 public:
  // `check` is polled during a wait, and an error from it ends the wait.
  Upload(const Backend& backend, std::function<absl::Status()> check);
  Upload(const Upload&) = delete;
  Upload& operator=(const Upload&) = delete;
  ~Upload();

  // Call it before receiving each message.
  absl::Status AwaitBuffers();
  // Call Begin once, Add for each message, and then Finish.
  absl::Status Begin(std::unique_ptr<Ingestion> ingestion);
  absl::Status Add(const v1::UploadDatasetRequest& message);
  absl::StatusOr<v1::Dataset> Finish();

 private:
  void WatchForStall();
  absl::Status WriteToFile(const v1::UploadDatasetRequest& message);
  absl::Status ClaimToCut(int64_t bytes);
  absl::Status AddPiece(LoadPiece piece);
  absl::Status SendBatch();
  absl::Status AwaitBatch();
  // Parses the pieces that are left, and returns the error that comes first in the input. If the
  // load is crowded out, it spills and returns no error.
  absl::Status ParseRemaining(const absl::Status& cut_status);
  void SpillToDisk();
  absl::StatusOr<v1::Dataset> ReplayUntilLoaded(const std::string& file);

  const Backend& backend_;
  // Guards the rest against `watcher_`. The caller's thread holds it, except between messages.
  absl::Mutex mutex_;
  UploadBuffers buffers_;
  std::unique_ptr<Ingestion> ingestion_;
  // Empty once the upload has spilled to disk.
  std::optional<PieceCutter> cutter_;
  std::optional<RecordWriter> file_;
  std::string record_;
  std::vector<LoadPiece> next_batch_;
  int64_t bytes_to_cut_ = 0;
  absl::Status parse_status_;
  // The batch that the ranks are parsing. The future's destructor waits for it.
  std::future<absl::Status> parsing_;

  // These detect a stall: the time spent waiting for the caller, and the bytes received, since it
  // last completed a piece's worth.
  Stopwatch since_asked_;
  double seconds_waited_ = 0;
  size_t bytes_received_ = 0;
  bool has_ended_ = false;
  std::jthread watcher_;
};

}  // namespace emfold

#endif  // EMFOLD_SERVER_BACKEND_UPLOAD_H_
