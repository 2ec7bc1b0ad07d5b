// Writes some columns of a shard as CSV, for rank 0 to gather. A forecast reads its future so.
#ifndef EMFOLD_WORKER_PASSES_ROWS_AS_CSV_H_
#define EMFOLD_WORKER_PASSES_ROWS_AS_CSV_H_

#include <string>

#include "google/protobuf/repeated_ptr_field.h"
#include "worker/data/shard.h"
#include "worker/model/results/result_lines.h"

namespace emfold {

// Appends a quoted cell, and then `end`.
void AppendCsvCell(absl::string_view cell, char end, std::string& csv);

// All the shard's rows, as one line of results. Numbers are plain. No column may hold lists.
ResultLines RowsAsCsv(const Shard& shard,
                      const google::protobuf::RepeatedPtrField<std::string>& columns);

}  // namespace emfold

#endif  // EMFOLD_WORKER_PASSES_ROWS_AS_CSV_H_
