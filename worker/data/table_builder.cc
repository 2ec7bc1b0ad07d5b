#include "worker/data/table_builder.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "proto/support/status.h"
#include "proto/support/text.h"
#include "worker/data/cell_text.h"
#include "worker/data/csv_reader.h"
#include "worker/data/json_columns.h"

namespace emfold {
namespace {

constexpr double kMissingList = std::numeric_limits<double>::quiet_NaN();

int CellsOf(const v1::TableColumn& column) { return column.numbers_size() + column.texts_size(); }

int RowsOf(const v1::TableColumn& column) {
  return column.list_lengths().empty() ? CellsOf(column) : column.list_lengths_size();
}

int FormOf(const JsonReader::Place& place) { return place.item < 0 ? 0 : 1; }

template <typename Message>
Message Named(const JsonReader::Place& place) {
  Message message;
  message.set_name(std::string(place.name));
  if (place.item >= 0) message.set_list(std::string(place.list));
  return message;
}

absl::Status Repeated(absl::string_view name) {
  return BadInput("it has the key ", Quoted(name), " twice; keep one");
}

}  // namespace

TableBuilder::TableBuilder(std::span<const std::string> column_names, v1::ReadOptions options)
    : options_(std::move(options)) {
  for (const std::string& name : column_names)
    columns_.emplace_back(Named<v1::Column>({.name = name}), options_);
}

PieceOutcome TableBuilder::AddPiece(std::string piece) {
  if (options_.format() == v1::ReadOptions::FORMAT_JSON_LINES) {
    AddJsonLines(std::move(piece));
  } else {
    AddCsv(std::move(piece));
  }
  return std::exchange(outcome_, {});
}

void TableBuilder::AddCsv(std::string piece) {
  CsvReader reader(std::move(piece));
  std::vector<absl::string_view> cells;
  while (reader.NextLine()) {
    outcome_.lines = reader.lines();
    outcome_.status = reader.ReadRecord(cells);
    // With one column, a blank line is how a missing cell is written.
    if (outcome_.status.ok() && IsBlank(cells) && columns_.size() > 1) continue;
    ++outcome_.rows;
    if (outcome_.status.ok()) outcome_.status = AddRow(cells);
    if (!outcome_.status.ok()) return;
    ++rows_;
  }
  outcome_.lines = reader.lines();
}

absl::Status TableBuilder::AddRow(std::span<const absl::string_view> cells) {
  if (cells.size() != columns_.size()) {
    return BadInput("it has ", Counted(std::ssize(cells), "cell"), ", but the header has ",
                    columns_.size(),
                    cells.size() > columns_.size()
                        ? "; cells are separated by commas, and one that holds a comma needs quotes"
                        : "; keep the commas of cells that are missing");
  }
  for (size_t i = 0; i < cells.size(); ++i)
    EMFOLD_RETURN_IF_ERROR(columns_[i].Add(cells[i], options_));
  return absl::OkStatus();
}

void TableBuilder::AddJsonLines(std::string piece) {
  piece.append(JsonReader::kPadding, '\0');
  absl::string_view rest(piece.data(), piece.size() - JsonReader::kPadding);
  JsonReader reader;
  while (true) {
    const absl::string_view line =
        rest.substr(0, std::ranges::find_if(rest, IsLineEnd) - rest.begin());
    if (!absl::StripAsciiWhitespace(line).empty()) {
      ++outcome_.rows;
      outcome_.status = reader.Read(line, *this);
      outcome_.status.Update(CheckDensity(++rows_, std::ssize(columns_), json_cells_));
    }
    rest.remove_prefix(line.size());
    if (rest.empty() || !outcome_.status.ok()) return;
    rest.remove_prefix(absl::StartsWith(rest, "\r\n") ? 2 : 1);
    ++outcome_.lines;
  }
}

absl::Status TableBuilder::OnCell(const JsonReader::Place& place, absl::string_view cell) {
  if (IsMissing(cell, options_)) {
    NoteEmpty(place);
    return absl::OkStatus();
  }
  const auto [entry, is_new] = column_of_[FormOf(place)].try_emplace(place.name, columns_.size());
  if (is_new) {
    if (columns_.size() == 2 * size_t{kMaxJsonColumns}) return TooManyJsonColumns();
    columns_.emplace_back(Named<v1::Column>(place), options_);
    outcome_.sightings.emplace_back(Named<Sighting>(place)).set_row(outcome_.rows);
  }
  ColumnBuilder& column = columns_[entry->second];
  if (place.item >= 0 && column.column().list() != place.list) {
    return BadInput(Quoted(place.name), " is in the list ", Quoted(place.list), " here, but in ",
                    Quoted(column.column().list()), " before; give it one form in every row");
  }
  const int64_t before =
      place.item < 0 ? rows_ : ListBeforeThisRow(place.list).starts.back() + place.item;
  if (column.cells() > before) return Repeated(place.name);
  column.PadTo(before);
  if (place.is_string) column.NoteString();
  ++outcome_.cells;
  ++json_cells_;
  return column.Add(cell, options_);
}

absl::Status TableBuilder::OnList(absl::string_view list, int64_t length) {
  Nesting& nesting = ListBeforeThisRow(list);
  if (nesting.size() > rows_) return Repeated(list);
  nesting.Add(static_cast<double>(length));
  if (length == 0) NoteEmpty({.name = list, .list = list, .item = 0});
  return absl::OkStatus();
}

void TableBuilder::NoteEmpty(const JsonReader::Place& place) {
  if (!seen_empty_[FormOf(place)].emplace(place.name).second) return;
  Sighting& sighting = outcome_.sightings.emplace_back(Named<Sighting>(place));
  sighting.set_is_empty(true);
  sighting.set_row(outcome_.rows);
}

Nesting& TableBuilder::ListBeforeThisRow(absl::string_view name) {
  Nesting& nesting = lists_[name];
  while (nesting.size() < rows_) nesting.Add(kMissingList);
  return nesting;
}

void TableBuilder::Conform(std::span<const v1::Column> columns) {
  std::vector<ColumnBuilder> conformed;
  for (const v1::Column& column : columns) {
    const auto& column_of = column_of_[column.has_list() ? 1 : 0];
    const auto own = column_of.find(column.name());
    conformed.push_back(own == column_of.end() ? ColumnBuilder(column, options_)
                                               : std::move(columns_[own->second]));
    conformed.back().PadTo(column.has_list() ? ListBeforeThisRow(column.list()).starts.back()
                                             : rows_);
  }
  columns_ = std::move(conformed);
}

absl::Status TableBuilder::AddTable(const v1::Table& table) {
  rows_ = table.columns().empty() ? 0 : RowsOf(table.columns(0));
  absl::flat_hash_set<absl::string_view> names;
  for (const v1::TableColumn& column : table.columns()) {
    if (!names.insert(column.name()).second) {
      return BadInput("two columns are named ", Quoted(column.name()), "; send each once");
    }
    if (RowsOf(column) != rows_) {
      return BadInput("column ", Quoted(column.name()), " has ", Counted(RowsOf(column), "row"),
                      ", but the first column has ", rows_);
    }
    EMFOLD_RETURN_IF_ERROR(AddColumn(column));
  }
  return absl::OkStatus();
}

absl::Status TableBuilder::AddColumn(const v1::TableColumn& column) {
  if (!column.numbers().empty() && !column.texts().empty()) {
    return BadInput("column ", Quoted(column.name()), " has both numbers and texts; use one");
  }
  JsonReader::Place place = {.name = column.name(), .list = column.name()};
  if (!column.list_lengths().empty()) {
    place.item = 0;
    Nesting& nesting = lists_[column.name()];
    for (const int length : column.list_lengths()) nesting.Add(length < 0 ? kMissingList : length);
    if (nesting.starts.back() != CellsOf(column)) {
      return BadInput("column ", Quoted(column.name()), " has ", Counted(CellsOf(column), "cell"),
                      ", but its list_lengths add up to ", nesting.starts.back());
    }
  }
  ColumnBuilder& builder = columns_.emplace_back(Named<v1::Column>(place), options_);
  if (!column.texts().empty()) builder.NoteString();
  for (const double number : column.numbers()) {
    // The shortest spelling reads back exactly, and doubles as the number's label.
    EMFOLD_RETURN_IF_ERROR(builder.Add(std::isnan(number) ? "" : FormatNumber(number), options_));
  }
  for (const std::string& text : column.texts())
    EMFOLD_RETURN_IF_ERROR(builder.Add(text, options_));
  return absl::OkStatus();
}

std::vector<ColumnInfo> TableBuilder::Describe(
    absl::FunctionRef<int64_t(int64_t)> dataset_row) const {
  std::vector<ColumnInfo> infos;
  infos.reserve(columns_.size());
  for (const ColumnBuilder& builder : columns_) {
    infos.push_back(builder.Describe([&](int64_t cell) {
      const v1::Column& column = builder.column();
      return dataset_row(column.has_list() ? lists_.at(column.list()).ItemOf(cell) : cell);
    }));
  }
  return infos;
}

EncodedRows TableBuilder::Finish(const Schema& schema) && {
  EncodedRows rows;
  for (int j = 0; ColumnBuilder & column : columns_)
    rows.columns.push_back(std::move(column).Finish(schema[j++]));
  for (const std::string& name : schema.lists()) rows.lists.push_back(std::move(lists_.at(name)));
  return rows;
}

}  // namespace emfold
