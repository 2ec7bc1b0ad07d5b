#include "client/cli/output/parquet_writer.h"

#include "proto/cpp/api/status.h"
#include "proto/cpp/support/module.h"

namespace emfold {

absl::StatusOr<const ParquetWriter*> ParquetWriter::Load() {
  EMFOLD_ASSIGN_OR_RETURN(const auto get, LoadFromModule<decltype(EmfoldParquetWriter)>(
                                              "parquet_writer", "EmfoldParquetWriter"));
  return get();
}

}  // namespace emfold
