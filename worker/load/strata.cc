#include "worker/load/strata.h"

#include <algorithm>
#include <map>
#include <memory>
#include <numeric>
#include <utility>
#include <vector>

#include "proto/cpp/api/status.h"
#include "worker/base/pause.h"
#include "worker/comm/single_rank_transport.h"
#include "worker/input/table/ordering.h"
#include "worker/input/table/table_builder.h"
#include "worker/load/repartition.h"
#include "worker/load/row_copies.h"

namespace emfold {
namespace {

using Strata = Command::Subset::Strata;

// Sends each row that has a stratum to that stratum's rank, in the order of the rows.
ShufflePlan PlanToOwners(Transport& transport, std::span<const int32_t> stratum_of_row,
                         const Strata& strata) {
  std::vector<int> owner_of_stratum;
  for (int rank = 0; rank < transport.ranks(); ++rank)
    owner_of_stratum.resize(strata.edges(rank + 1), rank);
  RowVector<int> owners;
  owners.reserve(stratum_of_row.size());
  for (const int32_t stratum : stratum_of_row)
    owners.push_back(stratum < 0 ? ShufflePlan::kNowhere : owner_of_stratum[stratum]);
  return ShufflePlan::To(transport, owners);
}

// A counting sort, which keeps the order within each stratum. Returns each row's new position.
RowVector<int64_t> SortByStratum(std::span<const int32_t> stratum_of_row, Range own,
                                 Nesting& strata) {
  std::vector<int64_t> next(own.size());
  for (const int32_t stratum : stratum_of_row) ++next[stratum - own.begin];
  for (const int64_t rows : next) strata.Add(static_cast<double>(rows));
  std::copy_n(strata.starts.begin(), next.size(), next.begin());
  RowVector<int64_t> positions;
  positions.reserve(stratum_of_row.size());
  for (const int32_t stratum : stratum_of_row) positions.push_back(next[stratum - own.begin]++);
  return positions;
}

CellVector<double> FirstResults(const Shard& source, const Strata& strata) {
  const Nesting* steps = strata.results() == Strata::RESULTS_OF_LIST_ITEMS
                             ? source.ListOf(source.schema().IndexOf(strata.step_column()))
                             : nullptr;
  CellVector<double> positions;
  positions.reserve(source.rows());
  for (int64_t row = 0; row < source.rows(); ++row) {
    MayPauseAt(row);
    int64_t position = source.FileRow(row);
    if (steps != nullptr) position = steps->on_lower_ranks + steps->starts[row];
    if (strata.results() == Strata::RESULTS_OF_OBSERVATIONS)
      position = source.observations().begin + source.ObservationOf(row);
    positions.push_back(static_cast<double>(position));
  }
  return positions;
}

absl::Status AddCells(const ColumnInfo& info, const EncodedColumn& from, Range cells,
                      ColumnBuilder& builder) {
  if (info.has_strings()) builder.NoteString();
  // The label of an amount, such as $5, is not read as its number.
  const bool has_texts = EncodedColumn::HasCodes(info) || info.has_spellings();
  if (EncodedColumn::HasNumbers(info) && (!has_texts || !info.unit().empty()))
    return builder.Add(std::span(from.numbers).subspan(cells.begin, cells.size()));
  for (int64_t cell = cells.begin; cell < cells.end; ++cell)
    EMFOLD_RETURN_IF_ERROR(builder.Add(from.Spelling(info, cell)));
  return absl::OkStatus();
}

Range CellsOf(const Shard& shard, int column, Range rows) {
  const Nesting* list = shard.ListOf(column);
  return list == nullptr ? rows
                         : Range{.begin = list->starts[rows.begin], .end = list->starts[rows.end]};
}

absl::Status AddRows(const Shard& strata, Range rows, bool all_labels, TableBuilder& table) {
  for (int j = 0; ColumnBuilder & builder : table.columns()) {
    if (const Nesting* list = strata.ListOf(j)) {
      Nesting& own = table.List(builder.column().list());
      for (int64_t row = rows.begin + own.size(); row < rows.end; ++row)
        own.Add(list->lengths.numbers[row]);
    }
    const ColumnInfo& info = strata.schema()[j];
    const bool wants_labels =
        all_labels || EncodedColumn::HasCodes(info) || info.column().has_first_text();
    if (!wants_labels) builder.ResolveLabels(/*are_wanted=*/false);
    EMFOLD_RETURN_IF_ERROR(
        AddCells(info, strata.encoded().columns[j], CellsOf(strata, j, rows), builder));
    builder.ResolveLabels(wants_labels);
    ++j;
  }
  table.EndRows(rows.size(), /*line=*/0);
  return absl::OkStatus();
}

ColumnInfo DescribeColumn(const TableBuilder& table, int j, const Shard& strata, Range rows) {
  ColumnInfo info = table.Describe(j);
  ForEachCell(info, [&](v1::Cell& cell) {
    cell.clear_line();
    cell.set_row(1 + strata.FileRow(rows.begin + cell.row() - 1));
  });
  const ColumnInfo& whole = strata.schema()[j];
  info.mutable_column()->set_unnamed(whole.column().unnamed());
  if (whole.has_unit()) info.set_unit(whole.unit());
  return info;
}

// An amount, such as $5, went in as its number. This gives it its label back.
void CopyLabelsOfAmounts(const ColumnInfo& whole, std::span<const uint32_t> codes, ColumnInfo& info,
                         EncodedColumn& column) {
  std::map<uint32_t, int64_t> cells_of_code;
  for (const uint32_t code : codes) ++cells_of_code[code];
  cells_of_code.erase(kMissingCode);
  info.clear_labels();
  info.clear_label_counts();
  std::map<uint32_t, uint32_t> own_code = {{kMissingCode, kMissingCode}};
  for (const auto& [code, cells] : cells_of_code) {
    info.add_labels(whole.labels(static_cast<int>(code) - 1));
    info.add_label_counts(cells);
    own_code[code] = info.labels_size();
  }
  info.mutable_column()->set_category_count(info.labels_size());
  column.codes.clear();
  for (const uint32_t code : codes) column.codes.push_back(own_code[code]);
}

void CopyLabelsOfAmounts(const Shard& strata, Range rows, SchemaInfo& schema,
                         EncodedRows& encoded) {
  for (int j = 0; j < schema.columns_size(); ++j) {
    const ColumnInfo& whole = strata.schema()[j];
    if (whole.unit().empty() || !EncodedColumn::HasCodes(whole)) continue;
    const Range cells = CellsOf(strata, j, rows);
    CopyLabelsOfAmounts(
        whole, std::span(strata.encoded().columns[j].codes).subspan(cells.begin, cells.size()),
        *schema.mutable_columns(j), encoded.columns[j]);
  }
}

// The cells that results copy keep the file's own text.
void CopyOriginals(const Shard& strata, Range rows, SchemaInfo& schema, EncodedRows& encoded) {
  for (int j = 0; j < schema.columns_size(); ++j) {
    if (!strata.schema()[j].has_originals()) continue;
    schema.mutable_columns(j)->set_has_originals(true);
    RowTexts& originals = encoded.columns[j].originals = {};
    const Range cells = CellsOf(strata, j, rows);
    for (int64_t cell = cells.begin; cell < cells.end; ++cell)
      originals.Add(strata.encoded().columns[j].originals[cell]);
  }
}

}  // namespace

Shard GatherStrata(Transport& transport, const Shard& source, std::span<const int> columns,
                   const Strata& strata) {
  const auto& codes = source.encoded().columns[source.schema().IndexOf(strata.column())].codes;
  RowVector<int32_t> stratum_of_row(source.rows());
  RowVector<int64_t> file_rows(source.rows());
  for (int64_t row = 0; row < source.rows(); ++row) {
    MayPauseAt(row);
    stratum_of_row[row] = strata.stratum_of_code(static_cast<int>(codes[row]));
    file_rows[row] = source.FileRow(row);
  }
  const Range own = {.begin = strata.edges(transport.rank()),
                     .end = strata.edges(transport.rank() + 1)};
  Shard::Groups groups;
  ShufflePlan plan = PlanToOwners(transport, stratum_of_row, strata);
  plan = plan.Reordered(SortByStratum(plan.Move(stratum_of_row), own, groups.rows));
  groups.file_rows = plan.Move(file_rows);
  EncodedRows rows = CopyRowsAlong(transport, plan, source, columns);
  SchemaInfo schema = DescribeCopy(transport, source.schema(), columns, rows, plan.size());
  if (strata.results() != Strata::RESULTS_NONE) {
    schema.add_columns()->mutable_column()->set_name("(the first result)");
    rows.columns.emplace_back().numbers = plan.Move(FirstResults(source, strata));
  }
  schema.set_observations(strata.edges(transport.ranks()));
  schema.mutable_options()->set_group_by(strata.column());
  return {std::make_shared<Schema>(std::move(schema)),
          {.first = transport.rank(), .edges = {own.begin, own.end}},
          std::move(rows),
          std::move(groups)};
}

absl::StatusOr<Shard> LoadStratum(const Shard& strata, Range rows, int columns,
                                  const v1::ReadOptions& options, bool all_labels) {
  const SchemaInfo& whole = strata.schema().info();
  // The cells have been chosen, and their missing ones found, so only their order is left to read.
  v1::ReadOptions plain;
  plain.set_group_by(options.group_by());
  plain.set_one_sequence(options.one_sequence());
  plain.set_order_by(options.order_by());
  plain.set_date_order(options.date_order());
  plain.set_format(options.format());
  plain.set_no_default_missing(true);
  *plain.mutable_as_typed() = options.as_typed();
  ColumnList names;
  for (int j = 0; j < columns; ++j) {
    const v1::Column& column = whole.columns(j).column();
    v1::Column& name = *names.Add();
    name.set_name(column.name());
    if (column.has_list()) name.set_list(column.list());
  }
  TableBuilder table(names, plain, whole.rules());
  EMFOLD_RETURN_IF_ERROR(AddRows(strata, rows, all_labels, table));
  SchemaInfo schema;
  schema.set_rows(rows.size());
  schema.set_file_size(whole.file_size());
  *schema.mutable_options() = options;
  *schema.mutable_rules() = whole.rules();
  for (int j = 0; j < columns; ++j) *schema.add_columns() = DescribeColumn(table, j, strata, rows);
  EncodedRows encoded = std::move(table).Finish(Schema(schema));
  CopyLabelsOfAmounts(strata, rows, schema, encoded);
  CopyOriginals(strata, rows, schema, encoded);
  EMFOLD_RETURN_IF_ERROR(ResolveOrdering(schema).status());
  RowOrigins origins = {
      .file_rows = {strata.file_rows().begin() + rows.begin, strata.file_rows().begin() + rows.end},
      .file_size = whole.file_size(),
      .groups = {}};
  SingleRankTransport alone;
  if (IsGrouped(options) || !encoded.lists.empty())
    return RepartitionEncoded(alone, std::move(schema), std::move(encoded), std::move(origins));
  const Range all = {.end = rows.size()};
  return RepartitionFlat(alone, std::move(schema), std::move(encoded), {&all, 1},
                         std::move(origins.file_rows));
}

}  // namespace emfold
