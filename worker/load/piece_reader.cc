#include "worker/load/piece_reader.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "proto/cpp/api/status.h"
#include "proto/cpp/support/formats.h"
#include "worker/input/columnar/columnar_file.h"
#include "worker/input/pieces/splitter.h"
#include "worker/load/columnar_fingerprint.h"

namespace emfold {
namespace {

// What every kind of reader has.
struct Task {
  Command::PieceAssignments::Piece piece;
  std::unique_ptr<SharedFileReader> file;
  PieceParser& parser;

  // Ends a reader's last step, by checking that the file did not change while it was being read.
  absl::StatusOr<bool> Finish() const {
    EMFOLD_RETURN_IF_ERROR(SharedFileReader::Open(piece.file()).status());
    return true;
  }
};

// The table's options have the format of the load's first file, and this file's may differ.
v1::ReadOptions OptionsFor(const FileLayout& layout, v1::ReadOptions options) {
  options.set_format(layout.format());
  return options;
}

class TextReader final : public PieceReader {
 public:
  TextReader(Task task, FileLayout layout)
      : task_(std::move(task)),
        layout_(std::move(layout)),
        splitter_(OptionsFor(layout_, task_.parser.table().options()), task_.parser.table().rules(),
                  Splitter::kPieceBytes, {.claim = [this](int64_t bytes) {
                    // Rank 0 claims this memory after the step, in which it can grow only a little.
                    if (bytes > ReadBudget::kFreeBytes) NoteHeld(bytes);
                    return absl::OkStatus();
                  }}) {}

  absl::StatusOr<bool> Step() override {
    if (task_.piece.is_whole_file()) return Split();
    EMFOLD_ASSIGN_OR_RETURN(std::string text,
                            Read({.begin = task_.piece.begin(), .end = task_.piece.end()}));
    EMFOLD_RETURN_IF_ERROR(task_.parser.Add(std::move(text), layout_, task_.piece.ends_file()));
    return true;
  }

 private:
  absl::StatusOr<std::string> Read(Range range) {
    std::string bytes;
    EMFOLD_RETURN_IF_ERROR(task_.file->Read(range.begin, range.end, bytes));
    EMFOLD_ASSIGN_OR_RETURN(const uint64_t share,
                            task_.file->Fingerprint(range.begin, bytes, task_.piece.file_number()));
    Count(std::ssize(bytes), share);
    return bytes;
  }

  // A compressed block can expand to a thousand pieces, so a step takes only enough to fill one.
  absl::StatusOr<bool> Split() {
    constexpr size_t kBytesAtOnce = 512;
    if (rest_of_block_.empty()) {
      EMFOLD_ASSIGN_OR_RETURN(
          block_, Read(Range{.begin = 0, .end = Splitter::kPieceBytes}.Shifted(position_)));
      position_ += std::ssize(block_);
      rest_of_block_ = block_;
    }
    size_t parsed = 0;
    const auto parse = [&](std::string text, bool ends_file) {
      parsed += text.size();
      return task_.parser.Add(std::move(text), layout_, ends_file);
    };
    const int64_t held_before = bytes_held();
    while (!rest_of_block_.empty() && parsed < Splitter::kPieceBytes &&
           bytes_held() < held_before + (2 * ReadBudget::kFreeBytes)) {
      const absl::string_view bytes = rest_of_block_.substr(0, kBytesAtOnce);
      rest_of_block_.remove_prefix(bytes.size());
      EMFOLD_RETURN_IF_ERROR(splitter_.Add(bytes, parse));
    }
    if (!rest_of_block_.empty() || position_ < task_.piece.file().size()) return false;
    EMFOLD_RETURN_IF_ERROR(splitter_.Finish(parse));
    return task_.Finish();
  }

  Task task_;
  FileLayout layout_;
  // These are used only for a whole file.
  Splitter splitter_;
  std::string block_;
  absl::string_view rest_of_block_;
  int64_t position_ = 0;
};

class ColumnarReader final : public PieceReader {
 public:
  ColumnarReader(Task task, FileLayout layout)
      : task_(std::move(task)), layout_(std::move(layout)) {}

  absl::Status Open() {
    TableBuilder& table = task_.parser.table();
    std::vector<FolderColumn> of_folders;
    for (int j = layout_.columns_size() - layout_.folder_values_size(); j < layout_.columns_size();
         ++j)
      of_folders.push_back({.name = layout_.columns(j).name()});
    EMFOLD_ASSIGN_OR_RETURN(file_,
                            ColumnarFile::Open(task_.file->descriptor(), layout_.format(),
                                               table.choice().WithFolderColumns(of_folders)));
    const auto observe = [this](int64_t offset, absl::string_view bytes) {
      Count(std::ssize(bytes), /*fingerprint=*/0);
      FillSmallGap(fingerprint_.LackingBefore(offset));
      fingerprint_.Observe(offset, bytes);
    };
    EMFOLD_ASSIGN_OR_RETURN(
        const ColumnarFile::Extent extent,
        file_->Begin({.begin = task_.piece.begin(), .end = task_.piece.end()}, observe));
    if (!IsLent(task_.piece.file()))
      fingerprint_ = ColumnarFingerprint(extent.bytes, task_.piece.file_number());
    table.Expect(extent.rows);
    return absl::OkStatus();
  }

  absl::StatusOr<bool> Step() override {
    constexpr int kBatchesInStep = 8;
    for (int i = 0; i < kBatchesInStep && has_rows_; ++i) {
      EMFOLD_ASSIGN_OR_RETURN(has_rows_, file_->Next(rows_));
      EMFOLD_RETURN_IF_ERROR(task_.parser.Add(rows_, layout_));
    }
    if (has_rows_) return false;
    EMFOLD_RETURN_IF_ERROR(ReadWhatDecodingSkipped());
    if (!fingerprint_.NextLacking().empty()) return false;
    Count(/*bytes=*/0, fingerprint_.value());
    return task_.Finish();
  }

 private:
  // Headers and padding would otherwise cost a second read of all that follows them. An error here
  // comes up again in ReadWhatDecodingSkipped.
  void FillSmallGap(Range gap) {
    constexpr int64_t kMaxBytes = 1'000'000;
    std::string bytes;
    if (!gap.empty() && gap.size() <= kMaxBytes && task_.file->Read(gap.begin, gap.end, bytes).ok())
      fingerprint_.Observe(gap.begin, bytes);
  }

  absl::Status ReadWhatDecodingSkipped() {
    constexpr int kBlocksInStep = 256;
    std::string bytes;
    for (int i = 0; i < kBlocksInStep && !fingerprint_.NextLacking().empty(); ++i) {
      const Range range = fingerprint_.NextLacking();
      EMFOLD_RETURN_IF_ERROR(task_.file->Read(range.begin, range.end, bytes));
      fingerprint_.Observe(range.begin, bytes);
    }
    return absl::OkStatus();
  }

  Task task_;
  FileLayout layout_;
  ColumnarFingerprint fingerprint_{{}, 0};
  std::unique_ptr<ColumnarFile> file_;
  v1::Table rows_;
  bool has_rows_ = true;
};

}  // namespace

absl::StatusOr<std::unique_ptr<PieceReader>> PieceReader::Open(
    const Command::PieceAssignments::Piece& piece, const FileLayout& layout, PieceParser& parser) {
  EMFOLD_ASSIGN_OR_RETURN(auto file, SharedFileReader::Open(piece.file()));
  Task task = {.piece = piece, .file = std::move(file), .parser = parser};
  if (!IsColumnar(layout.format())) return std::make_unique<TextReader>(std::move(task), layout);
  auto reader = std::make_unique<ColumnarReader>(std::move(task), layout);
  EMFOLD_RETURN_IF_ERROR(reader->Open());
  return reader;
}

}  // namespace emfold
