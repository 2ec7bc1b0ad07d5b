#include "worker/load/subset.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "worker/base/pause.h"
#include "worker/base/random.h"
#include "worker/kernels/tile.h"
#include "worker/load/cut_sequences.h"
#include "worker/load/distinct_rows.h"
#include "worker/load/repartition.h"
#include "worker/load/strata.h"

namespace emfold {
namespace {

// Visits one number from each run of `stride`. Over all the phases, each number is visited once.
void ForOneOfEachRun(Range numbers, const Command::Subset& which, KeyedRandom random,
                     absl::FunctionRef<void(int64_t)> visit) {
  const int64_t stride = which.stride();
  for (int64_t run = numbers.begin / stride; run * stride < numbers.end; ++run) {
    const auto turn = static_cast<int64_t>(random.For(run)() % stride);
    const int64_t number = (run * stride) + ((which.phase() + turn) % stride);
    if (number >= numbers.begin && number < numbers.end) visit(number);
  }
}

// Visits the rows of each new observation.
void Choose(const Shard& source, const Command::Subset& which,
            absl::FunctionRef<void(Range)> visit) {
  const KeyedRandom random(which.random_key());
  const Range all = source.observations();
  const auto rows_of = [&](int64_t i) {
    return source.RowsOf(Range{.begin = i, .end = i + 1}.Shifted(-all.begin));
  };
  if (which.stride() > 0 && which.window() == 0) {
    ForOneOfEachRun(all, which, random, [&](int64_t i) { visit(rows_of(i)); });
    return;
  }
  for (int64_t i = all.begin; i < all.end; ++i) {
    MayPauseAt(i);
    const Range rows = rows_of(i);
    if (which.stride() == 0) {
      const double draw = random.For(i).Uniform();
      if (draw >= which.from() && draw < which.to()) visit(rows);
      continue;
    }
    const Range windows = {.begin = 0, .end = (rows.size() + which.window() - 1) / which.window()};
    ForOneOfEachRun(windows, which, random.For(i), [&](int64_t window) {
      visit(rows.Intersect(Range{.begin = 0, .end = which.window()}.Shifted(
          rows.begin + (window * which.window()))));
    });
  }
}

// Returns the chosen rows' origins, and fills `runs` with their positions in the shard.
RowOrigins FindRows(const Shard& source, const Command::Subset& which, RowVector<Range>& runs) {
  RowOrigins origins;
  // Reserving avoids growth by copying, and pages that stay unused cost nothing.
  const int64_t room = source.rows() / std::max<int64_t>(which.stride() / 2, 1);
  origins.file_rows.reserve(room);
  runs.reserve(room / 2);
  Choose(source, which, [&](Range rows) {
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      if (std::ranges::binary_search(which.except_rows(), source.FileRow(row))) continue;
      MayPauseAt(std::ssize(origins.file_rows));
      AddRun({.begin = row, .end = row + 1}, runs);
      origins.file_rows.push_back(source.FileRow(row));
      if (source.schema().is_grouped())
        origins.groups.Add(absl::AlphaNum(source.FileRow(rows.begin)).Piece());
    }
  });
  return origins;
}

// Like FindRows, for Subset::frequencies. The copies are numbered as the rows of a new file. A
// fraction of a copy is the chance of one more.
RowOrigins RepeatRows(Transport& transport, const Shard& source, const Command::Subset& which,
                      RowVector<Range>& runs) {
  const auto& weights =
      source.encoded().columns[source.schema().IndexOf(which.frequencies())].numbers;
  const KeyedRandom random(which.random_key());
  const auto for_each_copy = [&](absl::FunctionRef<void(Range)> visit) {
    for (int64_t i = 0, done = 0; i < source.observations().size(); ++i) {
      const Range rows = source.RowsOf({.begin = i, .end = i + 1});
      // An empty row has no weight.
      const double weight = *std::find_if_not(&weights[rows.begin], &weights[rows.end - 1],
                                              [](double cell) { return std::isnan(cell); });
      if (std::isnan(weight)) continue;
      const bool rounds_up =
          random.For(source.observations().begin + i).Uniform() < weight - std::floor(weight);
      for (int64_t left = static_cast<int64_t>(weight) + (rounds_up ? 1 : 0); left > 0; --left) {
        MayPauseAt(done++);
        visit(rows);
      }
    }
  };
  int64_t own = 0;
  for_each_copy([&own](Range rows) { own += rows.size(); });
  const PrefixSum all = SumOverRanks(transport, own);
  RowOrigins origins;
  origins.file_size = all.total;
  origins.file_rows.reserve(own);
  for_each_copy([&](Range rows) {
    AddRun(rows, runs);
    const int64_t first = all.on_lower_ranks + std::ssize(origins.file_rows);
    for (int64_t row = first; row < first + rows.size(); ++row) {
      origins.file_rows.push_back(row);
      if (source.schema().is_grouped()) origins.groups.Add(absl::AlphaNum(first).Piece());
    }
  });
  return origins;
}

// Like FindRows, for Subset::fold. It also fills `counts`.
RowOrigins FoldRows(Transport& transport, const Shard& source, const Command::Subset& which,
                    RowVector<Range>& runs, EncodedColumn& counts) {
  RowOrigins origins;
  for (const auto [row, count] :
       FindDistinctRows(transport, source, ColumnsOfSubset(source.schema(), which), which.fold())) {
    AddRun({.begin = row, .end = row + 1}, runs);
    origins.file_rows.push_back(source.FileRow(row));
    counts.numbers.push_back(static_cast<double>(count));
  }
  return origins;
}

Nesting CopyList(const Nesting& from, const RowVector<Range>& runs) {
  Nesting to;
  for (const Range rows : runs) {
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      MayPauseAt(to.size());
      to.Add(from.lengths.numbers[row]);
    }
  }
  return to;
}

EncodedColumn CopyColumn(const Shard& source, int index, const RowVector<Range>& runs) {
  const ColumnInfo& info = source.schema()[index];
  const Nesting* list = source.ListOf(index);
  const auto cells_of = [list](Range rows) {
    return list == nullptr
               ? rows
               : Range{.begin = list->starts[rows.begin], .end = list->starts[rows.end]};
  };
  int64_t room = kRowGroup;
  for (const Range rows : runs) room += cells_of(rows).size();
  EncodedColumn to;
  if (EncodedColumn::HasNumbers(info)) Reserve(to.numbers, room);
  if (EncodedColumn::HasCodes(info)) Reserve(to.codes, room);
  for (int64_t i = 0; const Range rows : runs) {
    MayPauseAt(i++);
    to.Append(info, source.encoded().columns[index], cells_of(rows));
  }
  return to;
}

// Whether a row is empty also depends on the columns that are left out, so this adds one column
// that stands for them.
void MarkEmptyRows(const Shard& source, const RowVector<Range>& runs, SchemaInfo& schema,
                   EncodedRows& rows) {
  if (source.schema().info().empty_rows() == 0) {
    schema.mutable_rules()->set_counts_empty_rows(true);
    return;
  }
  v1::Column& column = *schema.add_columns()->mutable_column();
  column.set_name("(the other columns)");
  column.set_missing_cells(source.schema().info().empty_rows());
  CellVector<double>& marks = rows.columns.emplace_back().numbers;
  for (const Range run : runs) {
    for (int64_t row = run.begin; row < run.end; ++row)
      marks.push_back(source.empty_rows()[row] != 0 ? std::nan("") : 0);
  }
}

// Also adds the copied columns to `schema`.
EncodedRows CopyRows(const Shard& source, const std::vector<int>& columns,
                     const RowVector<Range>& runs, SchemaInfo& schema) {
  EncodedRows rows;
  std::set<const Nesting*> lists;
  for (const int j : columns) {
    *schema.add_columns() = source.schema()[j];
    rows.columns.push_back(CopyColumn(source, j, runs));
    if (const Nesting* list = source.ListOf(j); list != nullptr && lists.insert(list).second)
      rows.lists.push_back(CopyList(*list, runs));
  }
  return rows;
}

}  // namespace

std::vector<int> ColumnsOfSubset(const Schema& source, const Command::Subset& which) {
  if (which.columns().empty()) {
    std::vector<int> all(source.size());
    std::iota(all.begin(), all.end(), 0);
    return all;
  }
  std::set<int> columns;
  for (const std::string& name : which.columns()) columns.insert(source.Find(name).value_or(-1));
  for (const std::string& name : {source.options().group_by(), source.options().order_by()}) {
    if (!name.empty()) columns.insert(source.IndexOf(name));
  }
  columns.erase(-1);
  return {columns.begin(), columns.end()};
}

int64_t BytesOfSubset(const Shard& source, const Command::Subset& which) {
  if (which.has_fold()) return 0;
  double fraction = which.to() > 0 ? which.to() - which.from() : 1;
  if (which.stride() > 0) fraction = 1 / static_cast<double>(which.stride());
  if (!which.frequencies().empty()) fraction = which.mean_frequency();
  const int64_t of_rows =
      source.rows() * (IsFlat(source.schema()) && !which.has_strata() ? int64_t{sizeof(Range)}
                                                                      : kMaxBytesToArrangeRow);
  // One column is held twice while it moves.
  const int64_t of_cells = source.Bytes() + (source.Bytes() / source.schema().size());
  return static_cast<int64_t>(fraction * static_cast<double>(of_cells + of_rows));
}

Shard TakeSubset(Transport& transport, const Shard& source, const Command::Subset& which) {
  if (which.has_strata())
    return GatherStrata(transport, source, ColumnsOfSubset(source.schema(), which), which.strata());
  if (which.has_cut())
    return CutSequences(transport, source, ColumnsOfSubset(source.schema(), which), which.cut());
  const SchemaInfo& whole = source.schema().info();
  SchemaInfo schema;
  *schema.mutable_options() = whole.options();
  *schema.mutable_rules() = whole.rules();
  RowVector<Range> runs;
  const bool repeats = !which.frequencies().empty();
  EncodedColumn counts;
  RowOrigins origins;
  if (which.has_fold()) {
    origins = FoldRows(transport, source, which, runs, counts);
  } else {
    origins = repeats ? RepeatRows(transport, source, which, runs) : FindRows(source, which, runs);
  }
  if (!repeats) origins.file_size = std::max(whole.file_size(), whole.rows());
  schema.set_file_size(origins.file_size);
  EncodedRows rows = CopyRows(source, ColumnsOfSubset(source.schema(), which), runs, schema);
  if (which.has_fold()) {
    schema.add_columns()->mutable_column()->set_name(which.fold().counts());
    rows.columns.push_back(std::move(counts));
  } else if (schema.columns_size() < source.schema().size()) {
    MarkEmptyRows(source, runs, schema, rows);
  }
  runs = RowVector<Range>();
  if (source.schema().is_grouped() || !rows.lists.empty())
    return RepartitionEncoded(transport, std::move(schema), std::move(rows), std::move(origins));

  // The rows are already in order, from one rank to the next.
  const int64_t own = std::ssize(origins.file_rows);
  const Range places =
      Range{.begin = 0, .end = own}.Shifted(SumOverRanks(transport, own).on_lower_ranks);
  return RepartitionFlat(transport, std::move(schema), std::move(rows), {&places, 1},
                         std::move(origins.file_rows));
}

}  // namespace emfold
