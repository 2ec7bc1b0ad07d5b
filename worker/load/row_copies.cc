#include "worker/load/row_copies.h"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "worker/base/pause.h"
#include "worker/kernels/tile.h"

namespace emfold {
namespace {

template <typename T>
CellVector<T> CopyCells(const ShufflePlan& plan, const CellVector<T>& cells) {
  CellVector<T> room;
  Reserve(room, plan.size() + kRowGroup);
  return plan.Move(cells, std::move(room));
}

}  // namespace

ShufflePlan MoveList(Transport& transport, const ShufflePlan& of_rows, const Nesting& before,
                     Nesting& after) {
  for (const double length : of_rows.Move(before.lengths.numbers)) {
    MayPauseAt(after.size());
    after.Add(length);
  }
  after.on_lower_ranks = SumOverRanks(transport, after.starts.back()).on_lower_ranks;
  return of_rows.OfParts(before.starts, after.starts);
}

EncodedRows CopyRowsAlong(Transport& transport, const ShufflePlan& of_rows, const Shard& source,
                          std::span<const int> columns) {
  EncodedRows copied;
  std::map<const Nesting*, ShufflePlan> of_cells;
  for (const int j : columns) {
    MayPause();
    const Nesting* list = source.ListOf(j);
    if (list != nullptr && !of_cells.contains(list))
      of_cells.emplace(list, MoveList(transport, of_rows, *list, copied.lists.emplace_back()));
    const ShufflePlan& plan = list == nullptr ? of_rows : of_cells.at(list);
    const ColumnInfo& info = source.schema()[j];
    const EncodedColumn& from = source.encoded().columns[j];
    EncodedColumn& to = copied.columns.emplace_back();
    if (EncodedColumn::HasNumbers(info)) to.numbers = CopyCells(plan, from.numbers);
    if (EncodedColumn::HasCodes(info)) to.codes = CopyCells(plan, from.codes);
    if (EncodedColumn::HasSpellings(info)) to.spellings = plan.Move(from.spellings);
    if (info.has_originals()) to.originals = plan.Move(from.originals);
  }
  return copied;
}

SchemaInfo DescribeCopy(Transport& transport, const Schema& source, std::span<const int> columns,
                        const EncodedRows& copied, int64_t rows) {
  SchemaInfo schema;
  *schema.mutable_options() = source.options();
  *schema.mutable_rules() = source.info().rules();
  schema.set_file_size(std::max(source.info().file_size(), source.rows()));
  for (const int j : columns) *schema.add_columns() = source[j];
  CountCells(transport, copied, rows, schema);
  return schema;
}

void CountCells(Transport& transport, const EncodedRows& encoded, int64_t rows,
                SchemaInfo& schema) {
  schema.set_rows(SumOverRanks(transport, rows).total);
  std::vector<int64_t> cells;
  cells.reserve(encoded.lists.size());
  for (const Nesting& list : encoded.lists)
    cells.push_back(SumOverRanks(transport, list.starts.back()).total);
  const Schema lists(schema);
  for (int j = 0; j < lists.size(); ++j) {
    schema.mutable_columns(j)->mutable_column()->set_cells(
        lists.ListOf(j) < 0 ? schema.rows() : cells[lists.ListOf(j)]);
  }
}

}  // namespace emfold
