#include "server/load/piece_cutter.h"

#include "proto/cpp/api/status.h"
#include "proto/cpp/support/formats.h"
#include "proto/cpp/support/text.h"
#include "worker/input/bytes/file_kind.h"
#include "worker/input/bytes/limits.h"
#include "worker/input/columnar/columnar_file.h"
#include "worker/input/pieces/batch_rows.h"

namespace emfold {

absl::Status PieceCutter::Add(const v1::UploadDatasetRequest& message, Sink sink) {
  if (options_.format() == v1::ReadOptions::FORMAT_BATCHES && message.file_name().empty())
    return JoinBatch(message, sink);
  const bool starts_file =
      !message.file_name().empty() || (arriving_ == nullptr && !message.content().empty());
  has_batches_ =
      has_batches_ || message.has_batch() || options_.format() == v1::ReadOptions::FORMAT_BATCHES;
  if (has_batches_) {
    if (starts_file || arriving_ != nullptr)
      return BadInput("an upload has either files or batches; send one kind");
    return AddBatch(message.batch(), sink);
  }
  if (starts_file) {
    if (arriving_ != nullptr) EMFOLD_RETURN_IF_ERROR(AddBytes("", /*is_last=*/true, sink));
    BeginFile(message.file_name());
  }
  return message.content().empty() ? absl::OkStatus()
                                   : AddBytes(message.content(), /*is_last=*/false, sink);
}

absl::Status PieceCutter::Finish(Sink sink) {
  if (has_batches_) return joiner_.Finish();
  if (arriving_ == nullptr) BeginFile("");
  return AddBytes("", /*is_last=*/true, sink);
}

void PieceCutter::BeginFile(const std::string& name) {
  constexpr size_t kLongestName = 1000;
  const std::string kept(StartOf(name, kLongestName));
  arriving_ = std::make_unique<ArrivingFile>(
      ArrivingFile{.name = kept, .pieces = TextPieces(kept, rules_)});
}

absl::Status PieceCutter::JoinBatch(const v1::UploadDatasetRequest& message, Sink sink) {
  has_batches_ = true;
  EMFOLD_RETURN_IF_ERROR(joiner_.Add(message.content(), budget_));
  if (!message.has_batch()) return absl::OkStatus();
  if (joiner_.is_empty()) return AddBatch(message.batch(), sink);
  EMFOLD_ASSIGN_OR_RETURN(const v1::Table batch, joiner_.Join(message.batch()));
  return AddBatch(batch, sink);
}

absl::Status PieceCutter::AddBatch(const v1::Table& batch, Sink sink) {
  EMFOLD_ASSIGN_OR_RETURN(ColumnList columns, ColumnsOf(batch));
  if (CountRows(batch) == 0) return absl::OkStatus();
  if (batches_ == nullptr) {
    LoadFile file;
    file.layout.set_format(v1::ReadOptions::FORMAT_BATCHES);
    file.layout.mutable_columns()->Swap(&columns);
    batches_ = std::make_shared<const LoadFile>(std::move(file));
  }
  return sink({.file = batches_, .text = batch.SerializeAsString()});
}

absl::Status PieceCutter::AddBytes(absl::string_view bytes, bool is_last, Sink sink) {
  // The sink's errors already name their file, which may be an earlier one.
  absl::Status of_sink;
  const absl::Status status =
      Cut(bytes, is_last, [&](std::string piece, const FileLayout& layout, bool ends_file) {
        return of_sink = sink(arriving_->pieces.Next(std::move(piece), layout, ends_file));
      });
  return of_sink.ok() ? LoadFile{.name = arriving_->name}.WithFileName(status) : of_sink;
}

absl::Status PieceCutter::Cut(absl::string_view bytes, bool is_last, LayoutSink sink) {
  ArrivingFile& file = *arriving_;
  if (file.splitter == nullptr && file.spool == nullptr) {
    file.start.append(bytes.begin(), bytes.end());
    if (file.start.size() < kSignatureBytes && !is_last) return absl::OkStatus();
    EMFOLD_RETURN_IF_ERROR(ChooseSplitterOrSpool());
    bytes = file.start;
  }
  if (file.spool != nullptr) {
    EMFOLD_RETURN_IF_ERROR(file.spool->Add(bytes));
    file.spooled_bytes += std::ssize(bytes);
    if (!is_last) return absl::OkStatus();
    return IsColumnar(file.format)
               ? CutColumnar(sink)
               : SplitSheet(file.spool->descriptor(), options_, piece_bytes_, budget_, sink);
  }
  const auto pass_on = [&](std::string text, bool ends_file) {
    return sink(std::move(text), file.splitter->layout(), ends_file);
  };
  EMFOLD_RETURN_IF_ERROR(file.splitter->Add(bytes, pass_on));
  return is_last ? file.splitter->Finish(pass_on) : absl::OkStatus();
}

absl::Status PieceCutter::ChooseSplitterOrSpool() {
  ArrivingFile& file = *arriving_;
  file.format = FormatBySignature(file.start, options_);
  if (!IsColumnar(file.format) && file.format != v1::ReadOptions::FORMAT_XLSX) {
    file.splitter = std::make_unique<Splitter>(options_, rules_, piece_bytes_, budget_);
    return absl::OkStatus();
  }
  EMFOLD_ASSIGN_OR_RETURN(file.spool, Spool::Create(spool_folder_));
  return absl::OkStatus();
}

// The last piece is empty, so that even a file without rows gives one.
absl::Status PieceCutter::CutColumnar(LayoutSink sink) const {
  constexpr size_t kMaxBytes = size_t{1} << 30U;
  EMFOLD_ASSIGN_OR_RETURN(const auto file,
                          ColumnarFile::Open(arriving_->spool->descriptor(), arriving_->format,
                                             ColumnChoice(options_).WithFolderColumns(
                                                 FolderColumnsOf(arriving_->name, rules_))));
  EMFOLD_RETURN_IF_ERROR(
      budget_.claim(BytesToDecode(file->layout().columns_size(), arriving_->spooled_bytes)));
  EMFOLD_RETURN_IF_ERROR(file->Begin(file->Divide(1)[0], /*observe=*/nullptr).status());
  v1::Table rows;
  for (bool has_rows = true; has_rows;) {
    EMFOLD_ASSIGN_OR_RETURN(has_rows, file->Next(rows));
    if (rows.ByteSizeLong() > kMaxBytes)
      return BadInput(
          "its rows are too large to upload; use --remote, or leave some --columns out");
    EMFOLD_RETURN_IF_ERROR(sink(rows.SerializeAsString(), file->layout(), !has_rows));
  }
  return absl::OkStatus();
}

}  // namespace emfold
