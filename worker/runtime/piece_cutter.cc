#include "worker/runtime/piece_cutter.h"

#include "proto/support/status.h"
#include "proto/support/text.h"
#include "worker/input/batch_rows.h"

namespace emfold {
absl::Status PieceCutter::Add(const v1::UploadDatasetRequest& message, Sink sink) {
  constexpr size_t kLongestName = 1000;
  const bool starts_file =
      !message.file_name().empty() || (splitter_ == nullptr && !message.content().empty());
  has_batches_ =
      has_batches_ || message.has_batch() || options_.format() == v1::ReadOptions::FORMAT_BATCHES;
  if (has_batches_) {
    if (starts_file || splitter_ != nullptr)
      return BadInput("an upload has either files or batches; send one kind");
    return AddBatch(message.batch(), sink);
  }
  if (starts_file) {
    if (splitter_ != nullptr) EMFOLD_RETURN_IF_ERROR(Split(std::nullopt, sink));
    name_ = std::string(StartOf(message.file_name(), kLongestName));
    splitter_ = std::make_unique<Splitter>(options_, piece_bytes_);
    file_ = nullptr;
  }
  return message.content().empty() ? absl::OkStatus() : Split(message.content(), sink);
}

absl::Status PieceCutter::Finish(Sink sink) {
  if (has_batches_) return absl::OkStatus();
  if (splitter_ == nullptr) splitter_ = std::make_unique<Splitter>(options_);
  return Split(std::nullopt, sink);
}

absl::Status PieceCutter::AddBatch(const v1::Table& batch, Sink sink) {
  EMFOLD_ASSIGN_OR_RETURN(ColumnList columns, ColumnsOf(batch));
  if (CountRows(batch) == 0) return absl::OkStatus();
  if (file_ == nullptr) {
    LoadFile file;
    file.layout.set_format(v1::ReadOptions::FORMAT_BATCHES);
    file.layout.mutable_columns()->Swap(&columns);
    file_ = std::make_shared<const LoadFile>(std::move(file));
  }
  return sink({.file = file_, .text = batch.SerializeAsString()});
}

absl::Status PieceCutter::Split(std::optional<absl::string_view> bytes, Sink sink) {
  // The sink's errors name their own file.
  absl::Status of_sink;
  const auto pass_on = [&](std::string text) {
    if (file_ == nullptr)
      file_ =
          std::make_shared<const LoadFile>(LoadFile{.name = name_, .layout = splitter_->layout()});
    return of_sink = sink({.file = file_, .text = std::move(text)});
  };
  const absl::Status status = bytes ? splitter_->Add(*bytes, pass_on) : splitter_->Finish(pass_on);
  return of_sink.ok() ? LoadFile{.name = name_}.Blame(status) : of_sink;
}

}  // namespace emfold
