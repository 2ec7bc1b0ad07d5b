#include "server/jobs/upload.h"

#include <algorithm>
#include <utility>

#include "proto/support/status.h"

namespace emfold {
Upload::~Upload() { AwaitDeal().IgnoreError(); }

absl::Status Upload::Add(const v1::UploadDatasetRequest& message) {
  const absl::Status status =
      cutter_.Add(message, [this](LoadPiece piece) { return Take(std::move(piece)); });
  return status.ok() ? status : Conclude(status);
}

absl::Status Upload::Finish() {
  return Conclude(cutter_.Finish([this](LoadPiece piece) { return Take(std::move(piece)); }));
}

absl::Status Upload::Take(LoadPiece piece) {
  // More lanes than this could parse faster than one thread can receive.
  constexpr int kMostPieces = 32;
  next_deal_.push_back(std::move(piece));
  return std::ssize(next_deal_) < std::min(backend_.cluster.threads(), kMostPieces)
             ? absl::OkStatus()
             : Deal();
}

absl::Status Upload::Deal() {
  EMFOLD_RETURN_IF_ERROR(AwaitDeal());
  current_deal_ = std::exchange(next_deal_, {});
  dealing_ = backend_.scheduler->Start([this] {
    for (LoadPiece& piece : current_deal_) intake_.load().Add(std::move(piece));
    return intake_.load().CatchUp();
  });
  return absl::OkStatus();
}

absl::Status Upload::AwaitDeal() {
  if (dealing_.valid()) of_parsing_ = dealing_.get();
  return of_parsing_;
}

absl::Status Upload::Conclude(const absl::Status& of_cutting) {
  EMFOLD_RETURN_IF_ERROR(Deal());
  EMFOLD_RETURN_IF_ERROR(AwaitDeal());
  return of_cutting;
}

}  // namespace emfold
