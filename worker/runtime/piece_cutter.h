#ifndef EMFOLD_WORKER_RUNTIME_PIECE_CUTTER_H_
#define EMFOLD_WORKER_RUNTIME_PIECE_CUTTER_H_

#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/functional/function_ref.h"
#include "worker/input/splitter.h"
#include "worker/runtime/load.h"

namespace emfold {
// Turns what an upload carries into the pieces of a load. It needs no cluster, so it can run on the
// thread of the call. After an error, parse its pieces all the same: they may hold an earlier
// fault.
class PieceCutter {
 public:
  using Sink = absl::FunctionRef<absl::Status(LoadPiece)>;

  explicit PieceCutter(v1::ReadOptions options, size_t piece_bytes = Splitter::kPieceBytes)
      : options_(std::move(options)), piece_bytes_(piece_bytes) {}

  // Takes the message's file name, bytes and batch.
  absl::Status Add(const v1::UploadDatasetRequest& message, Sink sink);
  absl::Status Finish(Sink sink);

 private:
  absl::Status AddBatch(const v1::Table& batch, Sink sink);
  // No bytes end the file.
  absl::Status Split(std::optional<absl::string_view> bytes, Sink sink);

  v1::ReadOptions options_;
  size_t piece_bytes_;
  bool has_batches_ = false;
  std::string name_;
  // Null until there is a file.
  std::unique_ptr<Splitter> splitter_;
  // Null until the file, or the batches, have given a piece.
  std::shared_ptr<const LoadFile> file_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_RUNTIME_PIECE_CUTTER_H_
