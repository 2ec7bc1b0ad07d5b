#include "client/cli/output/parquet_module.h"

#include "proto/cpp/api/status.h"
#include "proto/cpp/support/module.h"

namespace emfold {
namespace {

using Entry = decltype(&EmfoldNewParquetSink);

absl::StatusOr<Entry> FindEntry() {
  return LoadFromModule<decltype(EmfoldNewParquetSink)>("parquet_writer", "EmfoldNewParquetSink");
}

}  // namespace

absl::Status CheckCanWriteParquet() { return FindEntry().status(); }

absl::StatusOr<std::unique_ptr<ScoreSink>> NewParquetSink(const ScoreSink::Output& output) {
  EMFOLD_ASSIGN_OR_RETURN(const Entry entry, FindEntry());
  return std::unique_ptr<ScoreSink>(entry(output));
}

}  // namespace emfold
