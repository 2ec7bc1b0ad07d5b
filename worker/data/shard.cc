#include "worker/data/shard.h"

#include <algorithm>
#include <limits>
#include <span>

#include "proto/cpp/support/text.h"
#include "worker/base/pause.h"
#include "worker/data/cell_text.h"
#include "worker/kernels/tile.h"

namespace emfold {
namespace {

template <typename Values>
int64_t BytesOf(const Values& values) {
  return static_cast<int64_t>(std::span(values).size_bytes());
}

int64_t BytesOf(const RowTexts& texts) {
  return std::ssize(texts.bytes) + (texts.size() * int64_t{sizeof(int64_t)});
}

int64_t BytesOf(const EncodedColumn& column) {
  return BytesOf(column.numbers) + BytesOf(column.codes) + BytesOf(column.spellings) +
         BytesOf(column.originals);
}

int64_t BytesOf(const Nesting& nesting) {
  return BytesOf(nesting.lengths) + (nesting.size() * int64_t{sizeof(int64_t)});
}

// Even an empty view gets an array, because a ColumnView tells its kind by which pointer is null.
template <typename T>
void Pad(CellVector<T>& values) {
  values.reserve(values.size() + kRowGroup);
  values.resize(values.size() + kRowGroup, 0);
}

void AddNumbersOfBooleans(const ColumnInfo& info, EncodedColumn& column) {
  std::vector<double> number_of_code = {std::numeric_limits<double>::quiet_NaN()};
  for (const std::string& label : info.labels()) number_of_code.push_back(ParseBoolean(label));
  column.numbers.reserve(column.codes.size() + kRowGroup);
  for (const uint32_t code : column.codes) column.numbers.push_back(number_of_code[code]);
  Pad(column.numbers);
}

// Adds each of ReadOptions::optional_columns that the rows lack. Returns the schema that has them.
std::shared_ptr<const Schema> AddOptionalColumns(const std::shared_ptr<const Schema>& loaded,
                                                 int64_t count, EncodedRows& rows) {
  std::shared_ptr<const Schema> schema = loaded;
  for (const std::string& name : loaded->options().optional_columns()) {
    if (schema->Find(name).ok()) continue;
    SchemaInfo info = schema->info();
    v1::Column& column = *info.add_columns()->mutable_column();
    column.set_name(name);
    column.set_type(v1::Column::TYPE_NUMBER);
    column.set_cells(info.rows());
    column.set_missing_cells(info.rows());
    column.set_category_count(0);
    column.mutable_first_missing()->set_row(1);
    schema = std::make_shared<const Schema>(std::move(info));
    EncodedColumn& cells = rows.columns.emplace_back();
    cells.numbers.resize(count, std::numeric_limits<double>::quiet_NaN());
    cells.codes.resize(count, kMissingCode);
  }
  return schema;
}

}  // namespace

RowVector<uint8_t> FindEmptyRows(const Schema& schema, const EncodedRows& rows) {
  RowVector<uint8_t> is_empty;
  const auto keep_missing = [&is_empty](const auto& cells, auto is_missing) {
    is_empty.resize(cells.size(), 1);
    for (size_t row = 0; row < cells.size(); ++row) is_empty[row] &= is_missing(cells[row]) ? 1 : 0;
  };
  const auto is_nan = [](double number) { return std::isnan(number); };
  for (const Nesting& list : rows.lists) keep_missing(list.lengths.numbers, is_nan);
  for (int j = 0; j < schema.size(); ++j) {
    MayPause();
    const EncodedColumn& column = rows.columns[j];
    if (schema.ListOf(j) >= 0) continue;
    if (EncodedColumn::HasCodes(schema[j])) {
      keep_missing(column.codes, [](uint32_t code) { return code == kMissingCode; });
      continue;
    }
    keep_missing(column.numbers, is_nan);
    // A cell of text has NaN for its number too, but is not missing.
    for (int64_t row = 0; row < column.spellings.size(); ++row) {
      if (!column.spellings[row].empty()) is_empty[row] = 0;
    }
  }
  return is_empty;
}

Shard::Shard(std::shared_ptr<const Schema> schema, OwnChunks chunks, EncodedRows rows,
             Groups groups)
    : schema_(std::move(schema)),
      chunks_(std::move(chunks)),
      rows_(std::move(rows)),
      groups_(std::move(groups)) {
  schema_ = AddOptionalColumns(schema_, this->rows(), rows_);
  if (schema_->info().empty_rows() > 0) is_empty_ = FindEmptyRows(*schema_, rows_);
  for (int j = 0; j < schema_->size(); ++j) {
    MayPause();
    if (IsBoolean((*schema_)[j])) AddNumbersOfBooleans((*schema_)[j], rows_.columns[j]);
    if (EncodedColumn::HasNumbers((*schema_)[j])) Pad(rows_.columns[j].numbers);
    if (EncodedColumn::HasCodes((*schema_)[j])) Pad(rows_.columns[j].codes);
  }
  for (Nesting& list : rows_.lists) Pad(list.lengths.numbers);
  if (schema_->is_grouped()) Pad(groups_.rows.lengths.numbers);
}

int64_t Shard::steps() const {
  int64_t steps = rows();
  for (const Nesting& list : rows_.lists) steps += list.starts.back();
  return steps;
}

int64_t Shard::Bytes() const {
  int64_t bytes = BytesOf(groups_.rows) + BytesOf(groups_.file_rows) + BytesOf(groups_.segments) +
                  std::ssize(is_empty_);
  for (const EncodedColumn& column : rows_.columns) bytes += BytesOf(column);
  for (const Nesting& list : rows_.lists) bytes += BytesOf(list);
  for (const auto& [index, column] : first_cells_of_groups_) bytes += BytesOf(column);
  for (const auto& [key, column] : repeated_cells_) bytes += BytesOf(column);
  for (const auto& [column, functions] : derived_) {
    for (const auto& [function, values] : functions) bytes += BytesOf(values);
  }
  for (const auto& [column, bags] : bags_) bytes += BytesOf(bags.starts) + BytesOf(bags.entries);
  return bytes;
}

Range Shard::RowsOf(Range observations) const {
  if (!schema_->is_grouped()) return observations;
  return {.begin = groups_.rows.starts[observations.begin],
          .end = groups_.rows.starts[observations.end]};
}

int64_t Shard::FileRow(int64_t row) const {
  return groups_.file_rows.empty() ? observations().begin + row : groups_.file_rows[row];
}

int64_t Shard::RowOf(const ColumnView& view, int level, int64_t item) const {
  const int level_of_rows = schema_->is_grouped() ? 1 : 0;
  if (level < level_of_rows) return groups_.rows.starts[item];
  return level == level_of_rows ? item : view.levels[level_of_rows]->ItemOf(item);
}

const Nesting* Shard::ListOf(int column) const {
  const int list = schema_->ListOf(column);
  return list < 0 ? nullptr : &rows_.lists[list];
}

std::string Shard::IdOf(int64_t observation) const {
  const std::string& column = schema_->options().group_by();
  return column.empty() ? "" : Spelling(schema_->IndexOf(column), groups_.rows.starts[observation]);
}

ColumnView Shard::View(const ColumnUse& use) {
  const int column = schema_->IndexOf(use.column);
  ColumnView view = {.source = &rows_.columns[column]};
  if (schema_->is_grouped()) view.levels.push_back(&groups_.rows);
  if (const Nesting* list = ListOf(column)) view.levels.push_back(list);
  if (std::ssize(view.levels) < use.level && !use.along.empty()) {
    const Nesting* steps = ListOf(schema_->IndexOf(use.along));
    view.levels.push_back(steps != nullptr ? steps : &MissingLists());
    view.source = &RepeatedAlong(column, *view.levels.back());
  }
  if (std::ssize(view.levels) < use.level + (use.as_lengths ? 1 : 0))
    view.levels.push_back(&MissingLists());
  if (use.as_lengths) {
    view.source = &view.levels[use.level]->lengths;
  } else if (use.level < std::ssize(view.levels)) {
    view.source = &FirstCellOfEachGroup(column);
  }
  view.levels.resize(use.level);
  if (use.as_labels) {
    view.codes = view.source->codes.data();
  } else {
    view.numbers = view.source->numbers.data();
  }
  return view;
}

const Nesting& Shard::MissingLists() {
  if (!missing_lists_.lengths.numbers.empty()) return missing_lists_;
  Nesting lists;
  while (lists.size() < rows()) lists.Add(std::numeric_limits<double>::quiet_NaN());
  Pad(lists.lengths.numbers);
  return missing_lists_ = std::move(lists);
}

// Returns a column with the first cell of each group that is not missing.
const EncodedColumn& Shard::RepeatedAlong(int column, const Nesting& list) {
  const std::pair key(column, &list);
  if (const auto known = repeated_cells_.find(key); known != repeated_cells_.end())
    return known->second;
  const auto repeat = [&list](const auto& cells, auto& steps) {
    if (cells.empty()) return;
    for (int64_t row = 0; row < list.size(); ++row) {
      for (int64_t step = 0; step < list[row].size(); ++step) steps.push_back(cells[row]);
    }
    Pad(steps);
  };
  EncodedColumn repeated;
  repeat(rows_.columns[column].numbers, repeated.numbers);
  repeat(rows_.columns[column].codes, repeated.codes);
  return repeated_cells_[key] = std::move(repeated);
}

const EncodedColumn& Shard::FirstCellOfEachGroup(int column) {
  if (const auto known = first_cells_of_groups_.find(column); known != first_cells_of_groups_.end())
    return known->second;
  const auto gather = [this](const auto& cells, auto is_present, auto& firsts) {
    if (cells.empty()) return;
    for (int64_t group = 0; group < groups_.rows.size(); ++group) {
      const Range rows = groups_.rows[group];
      firsts.push_back(*std::find_if(&cells[rows.begin], &cells[rows.end - 1], is_present));
    }
    Pad(firsts);
  };
  EncodedColumn gathered;
  gather(rows_.columns[column].numbers, [](double x) { return !std::isnan(x); }, gathered.numbers);
  gather(
      rows_.columns[column].codes, [](uint32_t code) { return code != kMissingCode; },
      gathered.codes);
  return first_cells_of_groups_[column] = std::move(gathered);
}

// If another job asks for the same column during a pause, it continues from where this one stopped.
const double* Shard::Derived(const ColumnView& view, CellFunction function, double scale) {
  constexpr size_t kCellsBetweenPauses = 65'536;
  const std::span<const double> cells = view.source->numbers;
  CellVector<double>& values = derived_[{view.source, scale}][function];
  Reserve(values, cells.size());
  while (values.size() < cells.size()) {
    const size_t done = values.size();
    values.resize(std::min(cells.size(), done + kCellsBetweenPauses));
    std::ranges::transform(cells.subspan(done, values.size() - done), &values[done],
                           [function, scale](double x) { return function(scale * x); });
    MayPause();
  }
  return values.data();
}

// As in Derived, another job may continue the work during a pause.
const Bags& Shard::BagsOf(const ColumnView& view) {
  Bags& bags = bags_[view.source];
  FillBags(view, bags);
  return bags;
}

void FillBags(const ColumnView& view, Bags& bags) {
  const Nesting& lists = *view.levels.back();
  if (std::ssize(bags.starts) > lists.size()) return;
  // Reserving means that the loop cannot run out of memory with a list half done. Pages that stay
  // unused cost nothing.
  bags.starts.reserve(lists.size() + 1);
  bags.entries.reserve(lists.starts.back());
  std::vector<uint32_t> sorted;
  while (std::ssize(bags.starts) <= lists.size()) {
    const Range cells = lists[std::ssize(bags.starts) - 1];
    sorted.assign(view.codes + cells.begin, view.codes + cells.end);
    std::ranges::sort(sorted);
    for (uint32_t last = kMissingCode; const uint32_t code : sorted) {
      if (code != std::exchange(last, code)) bags.entries.push_back({.code = code, .count = 0});
      if (code != kMissingCode) ++bags.entries.back().count;
    }
    bags.starts.push_back(std::ssize(bags.entries));
    MayPause();
  }
}

}  // namespace emfold
