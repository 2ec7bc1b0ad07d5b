#include "client/cli/parquet/parquet_file.h"

#include <arrow/array/util.h>
#include <arrow/io/memory.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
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
  constexpr int64_t kCellsInGroup = 2'000'000;
  parquet::WriterProperties::Builder properties;
  properties.compression(parquet::Compression::SNAPPY)
      ->enable_page_checksum()
      ->max_row_group_length(1 + (kCellsInGroup / schema.num_fields()));
  // Building a dictionary of estimates only to abandon it would take most of the time.
  for (const auto& field : schema.fields()) {
    if (field->type()->id() == arrow::Type::DOUBLE) properties.disable_dictionary(field->name());
  }
  // Only Arrow's own schema has time zones, durations and dictionaries.
  return parquet::arrow::FileWriter::Open(
      schema, arrow::default_memory_pool(), std::move(stream), properties.build(),
      parquet::ArrowWriterProperties::Builder().store_schema()->set_use_threads(true)->build());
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

// Passes Arrow's output on, and keeps an error of the disk, so that it need not pass through Arrow.
// NOLINTNEXTLINE(misc-multiple-inheritance): Arrow's base class has the two parents.
class ParquetFile::Outlet final : public arrow::io::OutputStream {
 public:
  explicit Outlet(OutputFile& file) : file_(&file) {}

  const absl::Status& status() const { return status_; }
  void Disconnect() { file_ = nullptr; }

  arrow::Status Write(const void* data, int64_t size) override {
    if (file_ != nullptr && status_.ok())
      status_ = file_->Write({static_cast<const char*>(data), static_cast<size_t>(size)});
    position_ += size;
    return arrow::Status::OK();
  }
  arrow::Result<int64_t> Tell() const override { return position_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

 private:
  OutputFile* file_;
  absl::Status status_;
  int64_t position_ = 0;
};

ParquetFile::ParquetFile(OutputFile& file) : outlet_(std::make_shared<Outlet>(file)) {}

// Arrow's destructor writes a footer, which would make an unfinished file look whole.
ParquetFile::~ParquetFile() { outlet_->Disconnect(); }

absl::Status ParquetFile::Write(const arrow::RecordBatch& batch) {
  if (writer_ == nullptr)
    EMFOLD_RETURN_IF_ERROR(ExplainWriting(OpenWriter(*batch.schema(), outlet_).Value(&writer_)));
  EMFOLD_RETURN_IF_ERROR(ExplainWriting(writer_->WriteRecordBatch(batch)));
  return outlet_->status();
}

absl::Status ParquetFile::Finish() {
  if (writer_ == nullptr) return absl::FailedPreconditionError("there are no rows to write");
  EMFOLD_RETURN_IF_ERROR(ExplainWriting(writer_->Close()));
  return outlet_->status();
}

}  // namespace emfold
