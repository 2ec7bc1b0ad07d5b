#include "worker/scoring/encode_table.h"

#include <utility>

#include "proto/cpp/api/status.h"
#include "worker/comm/single_rank_transport.h"
#include "worker/input/pieces/batch_rows.h"
#include "worker/input/pieces/read_options.h"
#include "worker/input/table/ordering.h"
#include "worker/load/repartition.h"

namespace emfold {

absl::Status TableEncoder::Add(const v1::Table& batch) {
  EMFOLD_ASSIGN_OR_RETURN(const ColumnList columns, ColumnsOf(batch));
  if (!builder_) builder_.emplace(columns, options_);
  return AddBatch(batch, columns, *builder_);
}

DraftTable TableEncoder::Finish() && {
  DraftTable table;
  *table.schema.mutable_options() = options_;
  if (!builder_) return table;
  TableBuilder& builder = *builder_;
  table.schema.set_rows(builder.rows());
  for (int j = 0; j < std::ssize(builder.columns()); ++j) {
    builder.columns()[j].ResolveLabels(/*are_wanted=*/true);
    ColumnInfo column = builder.Describe(j);
    ForEachCell(column, [](v1::Cell& cell) { cell.clear_line(); });
    *table.schema.add_columns() = std::move(column);
  }
  table.rows = std::move(builder).Finish(Schema(table.schema));
  return table;
}

Shard ArrangeTable(const Schema& draft, EncodedRows rows) {
  Command::Pieces pieces;
  pieces.add_pieces()->set_rows(draft.rows());
  SingleRankTransport alone;
  return Repartition(alone, draft, std::move(rows), pieces);
}

absl::StatusOr<Shard> EncodeTable(const v1::Table& table, const v1::ReadOptions& options) {
  EMFOLD_RETURN_IF_ERROR(CheckReadOptions(options));
  TableEncoder encoder(options);
  EMFOLD_RETURN_IF_ERROR(encoder.Add(table));
  DraftTable draft = std::move(encoder).Finish();
  EMFOLD_RETURN_IF_ERROR(ResolveOrdering(draft.schema).status());
  return ArrangeTable(Schema(std::move(draft.schema)), std::move(draft.rows));
}

}  // namespace emfold
