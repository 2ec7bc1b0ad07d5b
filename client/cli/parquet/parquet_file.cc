#include "client/cli/parquet/parquet_file.h"

#include <arrow/array/util.h>
#include <arrow/io/memory.h>
#include <arrow/record_batch.h>
#include <parquet/arrow/writer.h>

#include <string>
#include <utility>

#include "proto/cpp/api/status.h"
#include "proto/cpp/support/text.h"

namespace emfold {
namespace {

arrow::Result<std::unique_ptr<parquet::arrow::FileWriter>> OpenWriter(
    const arrow::Schema& schema, std::shared_ptr<arrow::io::OutputStream> stream) {
  // A row group waits in memory until it is whole.
  constexpr int64_t kCellsInGroup = 8'000'000;
  parquet::WriterProperties::Builder properties;
  properties.compression(parquet::Compression::SNAPPY)
      ->enable_page_checksum()
      ->max_row_group_length(1 + (kCellsInGroup / schema.num_fields()));
  // Only Arrow's own schema has time zones, durations and dictionaries.
  return parquet::arrow::FileWriter::Open(
      schema, arrow::default_memory_pool(), std::move(stream), properties.build(),
      parquet::ArrowWriterProperties::Builder().store_schema()->build());
}

arrow::Status WriteOneNull(const std::shared_ptr<arrow::Field>& field) {
  const auto schema = arrow::schema({field->WithNullable(true)});
  ARROW_ASSIGN_OR_RAISE(const auto null, arrow::MakeArrayOfNull(field->type(), 1));
  ARROW_ASSIGN_OR_RAISE(const auto writer,
                        OpenWriter(*schema, std::make_shared<arrow::io::MockOutputStream>()));
  return writer->WriteRecordBatch(*arrow::RecordBatch::Make(schema, 1, {null}));
}

}  // namespace

bool ParquetCanHold(const std::shared_ptr<arrow::Field>& field) { return WriteOneNull(field).ok(); }

absl::Status ExplainWriting(const arrow::Status& status) {
  if (status.ok()) return absl::OkStatus();
  return absl::FailedPreconditionError("cannot write Parquet: " + Printable(status.message()));
}

// Holds Arrow's output, so that an error of the disk need not pass through Arrow.
// NOLINTNEXTLINE(misc-multiple-inheritance): Arrow's base class has the two parents.
class ParquetFile::Pending final : public arrow::io::OutputStream {
 public:
  std::string Take() { return std::exchange(bytes_, {}); }

  arrow::Status Write(const void* data, int64_t size) override {
    bytes_.append(static_cast<const char*>(data), size);
    position_ += size;
    return arrow::Status::OK();
  }
  arrow::Result<int64_t> Tell() const override { return position_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

 private:
  std::string bytes_;
  int64_t position_ = 0;
};

ParquetFile::ParquetFile(OutputFile& file) : file_(file), pending_(std::make_shared<Pending>()) {}

ParquetFile::~ParquetFile() = default;

absl::Status ParquetFile::Write(const arrow::RecordBatch& batch) {
  if (writer_ == nullptr)
    EMFOLD_RETURN_IF_ERROR(ExplainWriting(OpenWriter(*batch.schema(), pending_).Value(&writer_)));
  EMFOLD_RETURN_IF_ERROR(ExplainWriting(writer_->WriteRecordBatch(batch)));
  return Flush();
}

absl::Status ParquetFile::Finish() {
  if (writer_ == nullptr) return absl::FailedPreconditionError("there are no rows to write");
  EMFOLD_RETURN_IF_ERROR(ExplainWriting(writer_->Close()));
  return Flush();
}

absl::Status ParquetFile::Flush() { return file_.Write(pending_->Take()); }

}  // namespace emfold
