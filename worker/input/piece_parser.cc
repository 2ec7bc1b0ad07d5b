#include "worker/input/piece_parser.h"

#include <optional>

#include "proto/support/status.h"
#include "worker/input/batch_rows.h"
#include "worker/input/csv_rows.h"
#include "worker/input/transcode.h"

namespace emfold {
absl::Status PieceParser::Add(std::string text, const FileLayout& layout) {
  if (layout.format() == v1::ReadOptions::FORMAT_BATCHES || IsColumnar(layout.format())) {
    v1::Table batch;
    return batch.ParseFromString(text) ? Add(batch, layout)
                                       : absl::DataLossError("a batch is unreadable");
  }
  // An array's pieces are not whole lines, so a repair would depend on where they were cut.
  const bool is_array = layout.format() == v1::ReadOptions::FORMAT_JSON_ARRAY;
  if (table_.options().encoding().empty() && !is_array) {
    const std::optional<int64_t> line = RepairLegacyLines(text);
    if (line && !report_.has_legacy_line()) report_.set_legacy_line(report_.lines() + *line);
  }
  return IsJson(layout.format()) ? json_rows_.Add(std::move(text), is_array)
                                 : AddCsvRows(std::move(text), layout, table_, report_);
}

absl::Status PieceParser::Add(const v1::Table& batch, const FileLayout& layout) {
  // A caller may give each batch its columns in another order.
  EMFOLD_ASSIGN_OR_RETURN(const ColumnList columns,
                          IsColumnar(layout.format()) ? layout.columns() : ColumnsOf(batch));
  EMFOLD_RETURN_IF_ERROR(AddBatch(batch, columns, table_));
  report_.set_rows(report_.rows() + CountRows(batch));
  return absl::OkStatus();
}

}  // namespace emfold
