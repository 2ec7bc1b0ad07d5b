#include "worker/load/concatenate.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>
#include <vector>

#include "proto/cpp/api/status.h"
#include "proto/cpp/support/text.h"
#include "worker/base/pause.h"
#include "worker/data/cell_text.h"
#include "worker/input/table/fraction_limit.h"
#include "worker/kernels/tile.h"
#include "worker/load/repartition.h"

namespace emfold {
namespace {

// Returns the column of `schema` that has the cells of `wanted`, or -1 if they are all missing.
int SourceOf(const v1::Column& wanted, const Schema& schema) {
  const int index = schema.Find(wanted.name()).value_or(-1);
  return index < 0 || schema.IsAllMissing(index) ? -1 : index;
}

int64_t CountCells(const v1::Column& column, const Schema& schema) {
  if (!column.has_list()) return schema.rows();
  for (const ColumnInfo& info : schema.info().columns()) {
    if (info.column().has_list() && info.column().list() == column.list())
      return info.column().cells();
  }
  return 0;
}

absl::Status CheckSameColumns(const Schema& first, const Schema& second) {
  const auto names_only_in = [](const Schema& one, const Schema& other) {
    std::vector<std::string> names = one.Names();
    std::erase_if(names, [&](const std::string& name) { return other.Find(name).ok(); });
    return names;
  };
  if (const auto extra = names_only_in(second, first); !extra.empty()) {
    return BadInput(
        "the new rows have ", QuotedList(extra),
        ", which the dataset lacks; leave that out, or load all the rows with --replace");
  }
  // JSON may leave a key out.
  const auto absent = names_only_in(first, second);
  if (absent.empty() || IsJson(second.options().format())) return absl::OkStatus();
  return BadInput("the new rows lack ", QuotedList(absent),
                  "; add that, with empty cells if need be");
}

// Describes a column of the appended rows, with rows numbered as in the joined dataset.
absl::StatusOr<ColumnInfo> LaterPart(const v1::Column& wanted, const Schema& later,
                                     int64_t rows_before) {
  const int source = SourceOf(wanted, later);
  ColumnInfo info = source < 0 ? ColumnInfo() : later[source];
  v1::Column& column = *info.mutable_column();
  if (source < 0) {
    column.set_category_count(0);
    column.set_cells(CountCells(wanted, later));
    column.set_missing_cells(column.cells());
    if (column.cells() > 0) column.mutable_first_missing()->set_row(1);
  } else if (column.has_list() != wanted.has_list() || column.list() != wanted.list()) {
    return BadInput(
        "column ", Quoted(wanted.name()),
        " is in a list in only the dataset or only the new rows; give it one form in every row");
  }
  ForEachCell(info, [rows_before](v1::Cell& cell) { cell.set_row(rows_before + cell.row()); });
  return info;
}

void AppendMissing(int64_t cells, const ColumnInfo& whole, EncodedColumn& to) {
  if (EncodedColumn::HasNumbers(whole)) to.numbers.resize(to.numbers.size() + cells, std::nan(""));
  if (EncodedColumn::HasCodes(whole)) to.codes.resize(to.codes.size() + cells, kMissingCode);
  if (EncodedColumn::HasSpellings(whole)) to.spellings.PadTo(to.spellings.size() + cells);
  if (whole.has_originals()) to.originals.PadTo(to.originals.size() + cells);
}

// The joined column may have other codes, and other views, than the part.
void AppendCells(const ColumnInfo& part, const EncodedColumn& from, int64_t cells,
                 const ColumnInfo& whole, EncodedColumn& to) {
  std::vector<double> number_of = {std::nan("")};
  std::vector<uint32_t> code_of = {kMissingCode};
  for (const std::string& label : part.labels()) {
    number_of.push_back(ParseNumber(label));
    code_of.push_back(std::ranges::lower_bound(whole.labels(), label) - whole.labels().begin() + 1);
  }
  const bool copies_numbers = EncodedColumn::HasNumbers(whole) && EncodedColumn::HasNumbers(part);
  if (copies_numbers) Extend(to.numbers, std::span(from.numbers).first(cells));
  MayPause();
  if (copies_numbers && !EncodedColumn::HasCodes(whole) && !whole.has_spellings() &&
      !whole.has_originals())
    return;
  for (int64_t cell = 0; cell < cells; ++cell) {
    MayPauseAt(cell);
    if (EncodedColumn::HasNumbers(whole) && !copies_numbers)
      to.numbers.push_back(number_of[from.codes[cell]]);
    if (EncodedColumn::HasCodes(whole)) to.codes.push_back(code_of[from.codes[cell]]);
    if (EncodedColumn::HasSpellings(whole))
      to.spellings.Add(part.has_spellings() ? from.Spelling(part, cell) : "");
    if (whole.has_originals()) to.originals.Add(part.has_originals() ? from.originals[cell] : "");
  }
}

// Arrays that grew by doubling would take up to twice the room.
void ReserveCells(std::span<const Shard* const> parts, const Schema& whole, EncodedRows& rows) {
  for (int j = 0; j < whole.size(); ++j) {
    int64_t cells = 0;
    for (const Shard* part : parts) {
      const int source = SourceOf(whole[j].column(), part->schema());
      const Nesting* list = source < 0 ? nullptr : part->ListOf(source);
      cells += list == nullptr ? part->rows() : list->starts.back();
    }
    if (EncodedColumn::HasNumbers(whole[j])) Reserve(rows.columns[j].numbers, cells + kRowGroup);
    if (EncodedColumn::HasCodes(whole[j])) Reserve(rows.columns[j].codes, cells + kRowGroup);
    if (EncodedColumn::HasSpellings(whole[j])) rows.columns[j].spellings.starts.reserve(cells + 1);
  }
}

void AppendRows(const Shard& part, const Schema& whole, EncodedRows& to) {
  const std::vector<std::string>& lists = part.schema().lists();
  std::vector<int64_t> cells_of_list;
  for (size_t list = 0; list < to.lists.size(); ++list) {
    const auto own = std::ranges::find(lists, whole.lists()[list]);
    const int64_t before = to.lists[list].starts.back();
    for (int64_t row = 0; row < part.rows(); ++row) {
      MayPauseAt(row);
      to.lists[list].Add(own == lists.end()
                             ? std::nan("")
                             : part.encoded().lists[own - lists.begin()].lengths.numbers[row]);
    }
    cells_of_list.push_back(to.lists[list].starts.back() - before);
  }
  for (int j = 0; j < whole.size(); ++j) {
    const int64_t cells = whole.ListOf(j) < 0 ? part.rows() : cells_of_list[whole.ListOf(j)];
    if (const int source = SourceOf(whole[j].column(), part.schema()); source < 0) {
      AppendMissing(cells, whole[j], to.columns[j]);
    } else {
      AppendCells(part.schema()[source], part.encoded().columns[source], cells, whole[j],
                  to.columns[j]);
    }
  }
}

}  // namespace

absl::StatusOr<SchemaInfo> ConcatenateSchemas(const Schema& first, const Schema& second) {
  EMFOLD_RETURN_IF_ERROR(CheckSameColumns(first, second));
  SchemaInfo whole = first.info();
  whole.set_rows(first.rows() + second.rows());
  // The second dataset was read with the first's order of dates, if that had one.
  if (second.options().date_order() != v1::ReadOptions::DATE_ORDER_UNSPECIFIED)
    whole.mutable_options()->set_date_order(second.options().date_order());
  for (ColumnInfo& info : *whole.mutable_columns()) {
    EMFOLD_ASSIGN_OR_RETURN(const ColumnInfo later, LaterPart(info.column(), second, first.rows()));
    if (!info.unit().empty() && !later.unit().empty() && info.unit() != later.unit()) {
      return BadInput("column ", Quoted(info.column().name()), " is in ", Quoted(info.unit()),
                      ", but the new rows have it in ", Quoted(later.unit()), "; convert them");
    }
    MergeColumnInfo(later, info);
  }
  LimitFractions(whole);
  EMFOLD_RETURN_IF_ERROR(Schema(whole).CheckGrouping());
  return whole;
}

std::optional<SchemaInfo> WithoutLostLabels(const Schema& first, const Schema& second) {
  std::optional<SchemaInfo> lighter;
  for (const ColumnInfo& earlier : first.info().columns()) {
    const int source = SourceOf(earlier.column(), second);
    if (source < 0 || EncodedColumn::HasCodes(earlier) || !EncodedColumn::HasCodes(second[source]))
      continue;
    if (!lighter) lighter = second.info();
    DropLabels(*lighter->mutable_columns(source));
  }
  return lighter;
}

bool CountWithoutJoining(const Schema& first, const Schema& second, SchemaInfo& whole) {
  // A dataset in which every row is empty counts none as empty.
  const auto has_cells = [](const Schema& part) {
    return std::ranges::any_of(std::views::iota(0, part.size()),
                               [&part](int j) { return !part.IsAllMissing(j); });
  };
  if (first.is_grouped() || !has_cells(first) || !has_cells(second)) return false;
  whole.set_observations(whole.rows());
  whole.set_empty_rows(CountEmptyRows(
      Schema(whole), [&] { return first.info().empty_rows() + second.info().empty_rows(); }));
  return true;
}

Shard Concatenate(Transport& transport, std::span<const Shard* const> parts,
                  const SchemaInfo& whole) {
  const Schema schema(whole);
  EncodedRows rows = {.columns = std::vector<EncodedColumn>(schema.size()),
                      .lists = std::vector<Nesting>(schema.lists().size())};
  ReserveCells(parts, schema, rows);
  std::vector<Range> places;
  RowOrigins origins = {.file_size = whole.rows()};
  for (int64_t rows_before = 0; const Shard* part : parts) {
    AppendRows(*part, schema, rows);
    places.push_back(part->observations().Shifted(rows_before));
    for (int64_t row = 0; row < part->rows() && !IsFlat(schema); ++row) {
      MayPauseAt(row);
      origins.file_rows.push_back(rows_before + part->FileRow(row));
    }
    rows_before += part->schema().rows();
  }
  if (IsFlat(schema))
    return RepartitionFlat(transport, whole, std::move(rows), places, std::nullopt);
  return RepartitionEncoded(transport, whole, std::move(rows), std::move(origins));
}

}  // namespace emfold
