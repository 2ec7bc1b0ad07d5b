#include "server/backend/upload.h"

#include <algorithm>
#include <utility>

#include "proto/cpp/api/status.h"

namespace emfold {
namespace {

// A caller that takes longer over a piece's worth of bytes has stalled.
constexpr double kStallSeconds = 3;
constexpr absl::Duration kStallPollInterval = absl::Milliseconds(250);

}  // namespace

Upload::Upload(const Backend& backend, std::function<absl::Status()> check)
    : backend_(backend),
      buffers_(backend, std::move(check)),
      watcher_([this] { WatchForStall(); }) {}

Upload::~Upload() {
  const absl::MutexLock lock(&mutex_);
  has_ended_ = true;
}

void Upload::WatchForStall() {
  const absl::MutexLock lock(&mutex_);
  while (!mutex_.AwaitWithTimeout(absl::Condition(&has_ended_), kStallPollInterval)) {
    // Without a file, the ranks have the only copy.
    if (seconds_waited_ + since_asked_.Seconds() < kStallSeconds || (cutter_ && !file_)) continue;
    if (cutter_) SpillToDisk();
    std::string().swap(record_);
    buffers_.Release();
    seconds_waited_ = 0;
    since_asked_.Lap();
  }
}

absl::Status Upload::AwaitBuffers() {
  const absl::MutexLock lock(&mutex_);
  absl::Status status = buffers_.Acquire();
  since_asked_.Lap();
  return status;
}

absl::Status Upload::Begin(std::unique_ptr<Ingestion> ingestion) {
  const absl::MutexLock lock(&mutex_);
  EMFOLD_RETURN_IF_ERROR(buffers_.Acquire());
  seconds_waited_ = 0;
  since_asked_.Lap();
  ingestion_ = std::move(ingestion);
  cutter_.emplace(ingestion_->options(), ReadRules(), backend_.directory.PathOf(""),
                  Splitter::kPieceBytes,
                  ReadBudget{.claim = [this](int64_t bytes) { return ClaimToCut(bytes); }});
  if (buffers_.are_free() && !Ingestion::NeedsFile(backend_)) {
    ingestion_->KeepRowsWhileWaiting();
    return absl::OkStatus();
  }
  EMFOLD_ASSIGN_OR_RETURN(RecordWriter file,
                          RecordWriter::Create(backend_.directory, ingestion_->id() + ".upload",
                                               DraftFile::Size::kBulky));
  file_.emplace(std::move(file));
  return absl::OkStatus();
}

absl::Status Upload::Add(const v1::UploadDatasetRequest& message) {
  const absl::MutexLock lock(&mutex_);
  seconds_waited_ += since_asked_.Seconds();
  bytes_received_ += message.ByteSizeLong();
  if (bytes_received_ >= Splitter::kPieceBytes) {
    seconds_waited_ = 0;
    bytes_received_ = 0;
  }
  absl::Status status = parse_status_;
  if (cutter_) {
    status = cutter_->Add(message, [this](LoadPiece piece) { return AddPiece(std::move(piece)); });
    if (!status.ok()) status = ParseRemaining(status);
  }
  if (status.ok()) status = WriteToFile(message);
  since_asked_.Lap();
  return status;
}

absl::Status Upload::WriteToFile(const v1::UploadDatasetRequest& message) {
  if (!file_) return absl::OkStatus();
  if (!message.SerializeToString(&record_))
    return BadInput("a message is too long to keep; send smaller ones");
  return file_->Add(record_);
}

absl::StatusOr<v1::Dataset> Upload::Finish() {
  const absl::MutexLock lock(&mutex_);
  has_ended_ = true;
  EMFOLD_RETURN_IF_ERROR(cutter_ ? ParseRemaining(cutter_->Finish([this](LoadPiece piece) {
    return AddPiece(std::move(piece));
  }))
                                 : parse_status_);
  const bool is_parsed = cutter_.has_value();
  cutter_.reset();
  std::string().swap(record_);
  buffers_.Release();
  // Without a file, it has kept its rows and cannot be crowded out.
  if (!file_) return ingestion_->FinishUpload();
  EMFOLD_RETURN_IF_ERROR(file_->End());
  ingestion_->StoreRows();
  if (is_parsed) {
    absl::StatusOr<v1::Dataset> dataset = ingestion_->FinishUpload();
    if (!ingestion_->is_crowded_out()) return dataset;
  }
  return ReplayUntilLoaded(file_->name());
}

absl::StatusOr<v1::Dataset> Upload::ReplayUntilLoaded(const std::string& file) {
  while (true) {
    EMFOLD_RETURN_IF_ERROR(ingestion_->AwaitMemory());
    EMFOLD_RETURN_IF_ERROR(buffers_.Acquire());
    EMFOLD_ASSIGN_OR_RETURN(RecordReader messages,
                            RecordReader::OpenDraft(backend_.directory, file));
    absl::StatusOr<v1::Dataset> dataset = ingestion_->ReplayUpload(std::move(messages));
    buffers_.Release();
    if (!ingestion_->is_crowded_out()) return dataset;
  }
}

// Each claim takes a turn, so it asks for a little more than it needs.
absl::Status Upload::ClaimToCut(int64_t bytes) {
  if (bytes <= std::max(bytes_to_cut_, ReadBudget::kFreeBytes)) return absl::OkStatus();
  bytes_to_cut_ = bytes + (bytes / 16);
  EMFOLD_RETURN_IF_ERROR(AwaitBatch());
  return parse_status_ = ingestion_->ClaimToCut(bytes_to_cut_);
}

absl::Status Upload::AddPiece(LoadPiece piece) {
  // More parser slots than this would parse faster than one thread can receive.
  constexpr int kMaxPieces = 32;
  const bool is_large = piece.text.size() > 2 * Splitter::kPieceBytes;
  next_batch_.push_back(std::move(piece));
  const int pieces = static_cast<int>(next_batch_.size());
  if (!is_large && pieces < std::min(ingestion_->slots(), kMaxPieces) &&
      buffers_.TryHold(pieces + 1))
    return absl::OkStatus();
  EMFOLD_RETURN_IF_ERROR(SendBatch());
  // The claim for cutting covers only one large piece at a time.
  return is_large ? AwaitBatch() : absl::OkStatus();
}

absl::Status Upload::SendBatch() {
  EMFOLD_RETURN_IF_ERROR(AwaitBatch());
  parsing_ = std::async(std::launch::async, &Ingestion::Parse, ingestion_.get(),
                        std::exchange(next_batch_, {}));
  return absl::OkStatus();
}

absl::Status Upload::AwaitBatch() {
  if (parsing_.valid()) parse_status_ = parsing_.get();
  return parse_status_;
}

absl::Status Upload::ParseRemaining(const absl::Status& cut_status) {
  if (SendBatch().ok() && AwaitBatch().ok()) return cut_status;
  if (ingestion_->is_crowded_out()) SpillToDisk();
  return parse_status_;
}

void Upload::SpillToDisk() {
  if (!AwaitBatch().ok() && ingestion_->is_crowded_out()) parse_status_ = absl::OkStatus();
  ingestion_->DropRows();
  cutter_.reset();
  next_batch_.clear();
}

}  // namespace emfold
