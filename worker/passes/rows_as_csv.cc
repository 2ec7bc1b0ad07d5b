#include "worker/passes/rows_as_csv.h"

#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "proto/cpp/support/text.h"
#include "worker/base/pause.h"

namespace emfold {

void AppendCsvCell(absl::string_view cell, char end, std::string& csv) {
  absl::StrAppend(&csv, "\"", absl::StrReplaceAll(cell, {{"\"", "\"\""}}), "\"");
  csv += end;
}

ResultLines RowsAsCsv(const Shard& shard,
                      const google::protobuf::RepeatedPtrField<std::string>& columns) {
  std::vector<int> indices;
  indices.reserve(columns.size());
  for (const std::string& name : columns) indices.push_back(shard.schema().IndexOf(name));
  ResultLines results;
  for (int64_t row = 0; row < shard.rows(); ++row) {
    MayPauseAt(row);
    for (const int column : indices) {
      std::string cell = shard.Spelling(column, row);
      if (!cell.empty() && shard.schema()[column].has_unit())
        cell = FormatNumber(shard.encoded().columns[column].numbers[row]);
      AppendCsvCell(cell, column == indices.back() ? '\n' : ',', results.lines.bytes);
    }
  }
  results.EndLine(shard.observations().begin);
  return results;
}

}  // namespace emfold
