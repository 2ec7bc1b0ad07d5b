// Writes scores as Parquet. This is built as a module of its own, which is linked with Arrow.

#include <arrow/builder.h>
#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>
#include <parquet/arrow/writer.h>

#include <cmath>
#include <memory>
#include <optional>
#include <utility>

#include "client/cli/output/row_text.h"
#include "client/cli/output/score_sink.h"
#include "proto/cpp/api/job_state.h"

namespace emfold {
namespace {

// NOLINTNEXTLINE(misc-multiple-inheritance): Arrow's base class has the two parents.
class Stream final : public arrow::io::OutputStream {
 public:
  explicit Stream(ScoreSink::Output output) : output_(std::move(output)) {}

  // Arrow's own status would lose the code.
  const absl::Status& failure() const { return failure_; }

  arrow::Status Write(const void* data, int64_t size) override {
    if (failure_.ok())
      failure_ = output_({static_cast<const char*>(data), static_cast<size_t>(size)});
    position_ += size;
    return failure_.ok() ? arrow::Status::OK() : arrow::Status::IOError("");
  }
  arrow::Result<int64_t> Tell() const override { return position_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

 private:
  ScoreSink::Output output_;
  absl::Status failure_;
  int64_t position_ = 0;
};

// Converts one batch of scores to Arrow arrays.
class Columns {
 public:
  explicit Columns(const v1::ScoredRows& rows) : rows_(rows) {}

  // In the order of ScoreColumns.
  arrow::Result<arrow::ArrayVector> Build() && {
    if (!rows_.id_column().empty()) ARROW_RETURN_NOT_OK(AddTexts(rows_.ids()));
    for (const v1::TableColumn* kept : KeptColumns(rows_))
      ARROW_RETURN_NOT_OK(kept->numbers().empty() ? AddTexts(kept->texts())
                                                  : AddNumbers(kept->numbers()));
    ARROW_RETURN_NOT_OK(
        Add<arrow::DoubleBuilder>([this](int i) { return std::optional(rows_.log_density(i)); }));
    ARROW_RETURN_NOT_OK(
        Add<arrow::Int32Builder>([this](int i) { return IfPossible(i, rows_.component(i)); }));
    if (!rows_.labels().empty())
      ARROW_RETURN_NOT_OK(
          Add<arrow::StringBuilder>([this](int i) { return UnlessEmpty(LabelOf(rows_, i)); }));
    for (int k = 0; k < rows_.components(); ++k) {
      ARROW_RETURN_NOT_OK(Add<arrow::DoubleBuilder>([this, k](int i) {
        return IfPossible(i, rows_.posteriors((i * rows_.components()) + k));
      }));
    }
    ARROW_RETURN_NOT_OK(Add<arrow::StringBuilder>(
        [this](int i) { return std::optional(NameOf(rows_.status(i))); }));
    return std::move(arrays_);
  }

 private:
  static std::optional<std::string> UnlessEmpty(const std::string& text) {
    return text.empty() ? std::nullopt : std::optional(text);
  }

  template <typename Value>
  std::optional<Value> IfPossible(int row, Value value) const {
    return rows_.component(row) < 0 ? std::nullopt : std::optional(value);
  }

  template <typename Builder, typename CellOf>
  arrow::Status Add(const CellOf& cell_of) {
    Builder builder;
    for (int i = 0; i < rows_.log_density_size(); ++i) {
      const auto cell = cell_of(i);
      ARROW_RETURN_NOT_OK(cell ? builder.Append(*cell) : builder.AppendNull());
    }
    return builder.Finish(&arrays_.emplace_back());
  }

  arrow::Status AddTexts(const google::protobuf::RepeatedPtrField<std::string>& texts) {
    return Add<arrow::StringBuilder>([&texts](int i) { return UnlessEmpty(texts[i]); });
  }

  arrow::Status AddNumbers(const google::protobuf::RepeatedField<double>& numbers) {
    return Add<arrow::DoubleBuilder>([&numbers](int i) {
      return std::isnan(numbers[i]) ? std::nullopt : std::optional(numbers[i]);
    });
  }

  const v1::ScoredRows& rows_;
  arrow::ArrayVector arrays_;
};

class ParquetSink final : public ScoreSink {
 public:
  explicit ParquetSink(Output output) : stream_(std::make_shared<Stream>(std::move(output))) {}

  absl::Status Write(const std::vector<std::string>& names, const v1::ScoredRows& rows) override {
    return Explained(WriteBatch(names, rows));
  }
  absl::Status Finish() override {
    if (writer_ == nullptr) return absl::FailedPreconditionError("there are no scores to write");
    return Explained(writer_->Close());
  }

 private:
  absl::Status Explained(const arrow::Status& status) const {
    if (status.ok() || !stream_->failure().ok()) return stream_->failure();
    return absl::InternalError("cannot write Parquet: " + status.message());
  }

  arrow::Status WriteBatch(const std::vector<std::string>& names, const v1::ScoredRows& rows) {
    ARROW_ASSIGN_OR_RAISE(const arrow::ArrayVector arrays, Columns(rows).Build());
    if (writer_ == nullptr) ARROW_RETURN_NOT_OK(Open(names, arrays));
    return writer_->WriteRecordBatch(
        *arrow::RecordBatch::Make(writer_->schema(), rows.log_density_size(), arrays));
  }

  arrow::Status Open(const std::vector<std::string>& names, const arrow::ArrayVector& arrays) {
    // A row group waits in memory until it is whole.
    constexpr int64_t kCellsInGroup = 8'000'000;
    arrow::FieldVector fields;
    for (size_t j = 0; j < names.size(); ++j)
      fields.push_back(arrow::field(names[j], arrays[j]->type()));
    parquet::WriterProperties::Builder properties;
    properties.compression(parquet::Compression::SNAPPY)
        ->enable_page_checksum()
        ->max_row_group_length(1 + (kCellsInGroup / std::ssize(names)));
    ARROW_ASSIGN_OR_RAISE(writer_, parquet::arrow::FileWriter::Open(arrow::Schema(fields),
                                                                    arrow::default_memory_pool(),
                                                                    stream_, properties.build()));
    return arrow::Status::OK();
  }

  std::shared_ptr<Stream> stream_;
  std::unique_ptr<parquet::arrow::FileWriter> writer_;
};

}  // namespace

ScoreSink* EmfoldNewParquetSink(const ScoreSink::Output& output) { return new ParquetSink(output); }

}  // namespace emfold
