#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <arrow/ipc/reader.h>
#include <arrow/util/iterator.h>

#include <algorithm>
#include <string_view>
#include <utility>

#include "worker/input/record_batches/batch_source.h"

namespace emfold {
namespace {

arrow::ipc::IpcReadOptions OptionsFor(std::vector<int> fields) {
  arrow::ipc::IpcReadOptions options;
  options.use_threads = false;
  options.included_fields = std::move(fields);
  return options;
}

class IpcFileSource final : public BatchSource {
 public:
  IpcFileSource(ArrowFile file, int64_t size, const arrow::ipc::RecordBatchFileReader& reader)
      : file_(std::move(file)),
        bytes_{.begin = 0, .end = size},
        schema_(reader.schema()),
        parts_(reader.num_record_batches()) {}

  const arrow::Schema& schema() const override { return *schema_; }
  int parts() const override { return parts_; }

  // Arrow does not say where a batch lies, so each part stands for an equal share of the file.
  std::vector<Range> BytesOf(int part, const std::vector<int>& /*fields*/) const override {
    return {bytes_.Part(part, parts_)};
  }

  arrow::Result<arrow::RecordBatchIterator> Read(Range parts,
                                                 const std::vector<int>& fields) override {
    ARROW_ASSIGN_OR_RAISE(const auto reader,
                          arrow::ipc::RecordBatchFileReader::Open(file_, OptionsFor(fields)));
    return arrow::MakeFunctionIterator(
        [reader, parts]() mutable -> arrow::Result<std::shared_ptr<arrow::RecordBatch>> {
          if (parts.empty()) return nullptr;
          return reader->ReadRecordBatch(static_cast<int>(parts.begin++));
        });
  }

 private:
  ArrowFile file_;
  Range bytes_;
  std::shared_ptr<arrow::Schema> schema_;
  int parts_;
};

class IpcStreamSource final : public BatchSource {
 public:
  IpcStreamSource(ArrowFile file, int64_t size) : file_(std::move(file)), size_(size) {}

  arrow::Status Open() {
    constexpr std::string_view kEndMark("\xFF\xFF\xFF\xFF\0\0\0\0", 8);
    ARROW_ASSIGN_OR_RAISE(const auto reader, NewReader({}));
    schema_ = reader->schema();
    ARROW_ASSIGN_OR_RAISE(const auto end,
                          file_->ReadAt(size_ - std::ssize(kEndMark), kEndMark.size()));
    has_end_mark_ = std::string_view(*end) == kEndMark;
    return arrow::Status::OK();
  }

  const arrow::Schema& schema() const override { return *schema_; }
  int parts() const override { return 1; }

  // The format allows a stream to omit its end mark, so that gives only a note.
  std::vector<std::string> Notes() const override {
    if (has_end_mark_) return {};
    return {"the Arrow stream has no end mark, so it may have been cut short"};
  }

  std::vector<Range> BytesOf(int /*part*/, const std::vector<int>& /*fields*/) const override {
    return {{.begin = 0, .end = size_}};
  }

  arrow::Result<arrow::RecordBatchIterator> Read(Range /*parts*/,
                                                 const std::vector<int>& fields) override {
    ARROW_ASSIGN_OR_RAISE(const auto reader, NewReader(fields));
    return arrow::MakeIteratorFromReader(reader);
  }

 private:
  arrow::Result<std::shared_ptr<arrow::ipc::RecordBatchStreamReader>> NewReader(
      const std::vector<int>& fields) const {
    ARROW_ASSIGN_OR_RAISE(const auto bytes,
                          arrow::io::RandomAccessFile::GetStream(file_, 0, size_));
    return arrow::ipc::RecordBatchStreamReader::Open(bytes, OptionsFor(fields));
  }

  ArrowFile file_;
  int64_t size_;
  std::shared_ptr<arrow::Schema> schema_;
  bool has_end_mark_ = false;
};

}  // namespace

arrow::Result<std::unique_ptr<BatchSource>> OpenIpc(const ArrowFile& file) {
  constexpr std::string_view kSignatureOfFile = "ARROW1";
  ARROW_ASSIGN_OR_RAISE(const int64_t size, file->GetSize());
  ARROW_ASSIGN_OR_RAISE(const auto start, file->ReadAt(0, kSignatureOfFile.size()));
  if (std::string_view(*start) == kSignatureOfFile) {
    ARROW_ASSIGN_OR_RAISE(const auto reader,
                          arrow::ipc::RecordBatchFileReader::Open(file, OptionsFor({})));
    return std::make_unique<IpcFileSource>(file, size, *reader);
  }
  auto stream = std::make_unique<IpcStreamSource>(file, size);
  ARROW_RETURN_NOT_OK(stream->Open());
  return stream;
}

}  // namespace emfold
