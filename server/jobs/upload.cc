#include "server/jobs/upload.h"

#include <algorithm>
#include <utility>

#include "proto/support/status.h"

namespace emfold {

absl::Status Upload::Add(const v1::UploadDatasetRequest& message) {
  const absl::Status status =
      cutter_.Add(message, [this](LoadPiece piece) { return Take(std::move(piece)); });
  return status.ok() ? Keep(message) : Conclude(status);
}

absl::Status Upload::Keep(const v1::UploadDatasetRequest& message) {
  if (backend_.durability == Durability::kNothing) return absl::OkStatus();
  if (!file_) {
    EMFOLD_ASSIGN_OR_RETURN(RecordWriter file,
                            RecordWriter::Create(backend_.directory, intake_.id() + ".upload",
                                                 DraftFile::Size::kBulky));
    file_.emplace(std::move(file));
  }
  if (!message.SerializeToString(&record_))
    return BadInput("a message is too long to keep; send smaller ones");
  return file_->Add(record_);
}

absl::StatusOr<v1::Dataset> Upload::Finish() {
  EMFOLD_RETURN_IF_ERROR(
      Conclude(cutter_.Finish([this](LoadPiece piece) { return Take(std::move(piece)); })));
  if (!file_) return intake_.FinishUpload("");
  EMFOLD_RETURN_IF_ERROR(file_->Publish());
  return intake_.FinishUpload(file_->name());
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
  dealing_ =
      std::async(std::launch::async, &Intake::Parse, &intake_, std::exchange(next_deal_, {}));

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
