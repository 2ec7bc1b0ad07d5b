// Implements ParquetWriter, which is all that the command sees of this folder.
#include <arrow/record_batch.h>

#include <exception>
#include <future>

#include "client/cli/output/parquet_writer.h"
#include "client/cli/parquet/parquet_file.h"
#include "client/cli/parquet/score_batch.h"
#include "client/cli/parquet/table_converter.h"
#include "proto/cpp/api/status.h"

namespace emfold {
namespace {

// Arrow's Parquet reader reports some errors by throwing.
template <typename Work>
absl::Status CallArrow(const Work& work) {
  try {
    return ExplainWriting(work());
  } catch (const std::exception& error) {
    return ExplainWriting(arrow::Status::Invalid(error.what()));
  }
}

class ArrowParquetWriter final : public ParquetWriter {
 public:
  absl::Status WriteScores(const Batches<v1::ScoredRows>& scores, OutputFile& file) const override {
    ParquetFile parquet(file);
    // Each batch is encoded while the next arrives.
    std::future<absl::Status> writing = std::async(std::launch::deferred, absl::OkStatus);
    const auto write = [&](const v1::ScoredRows& rows) {
      const auto batch = ScoreBatch(rows);
      EMFOLD_RETURN_IF_ERROR(ExplainWriting(batch.status()));
      EMFOLD_RETURN_IF_ERROR(writing.get());
      writing = std::async([&parquet, next = *batch] { return parquet.Write(*next); });
      return absl::OkStatus();
    };
    EMFOLD_RETURN_IF_ERROR(scores(write));
    EMFOLD_RETURN_IF_ERROR(writing.get());
    return parquet.Finish();
  }

  absl::Status WriteSample(const Batches<v1::Table>& rows, OutputFile& file) const override {
    return WriteImputed(rows, {}, file);
  }

  absl::Status WriteImputed(const Batches<v1::Table>& rows, const ImputedInput& input,
                            OutputFile& file) const override {
    TableConverter converter(input);
    EMFOLD_RETURN_IF_ERROR(rows([&](const v1::Table& table) {
      return CallArrow([&] { return converter.Inspect(table); });
    }));
    ParquetFile parquet(file);
    const auto write = [&](const v1::Table& table) -> absl::Status {
      arrow::RecordBatchVector batches;
      EMFOLD_RETURN_IF_ERROR(CallArrow([&] { return converter.Convert(table).Value(&batches); }));
      for (const auto& batch : batches) EMFOLD_RETURN_IF_ERROR(parquet.Write(*batch));
      return absl::OkStatus();
    };
    EMFOLD_RETURN_IF_ERROR(rows(write));
    EMFOLD_RETURN_IF_ERROR(CallArrow([&] { return converter.Finish(); }));
    return parquet.Finish();
  }
};

}  // namespace

const ParquetWriter* EmfoldParquetWriter() {
  static const ArrowParquetWriter writer;
  return &writer;
}

}  // namespace emfold
