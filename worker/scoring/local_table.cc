#include "worker/scoring/local_table.h"

#include <algorithm>
#include <utility>

#include "proto/cpp/api/status.h"
#include "worker/input/pieces/batch_rows.h"
#include "worker/input/pieces/read_options.h"
#include "worker/input/table/ordering.h"
#include "worker/load/repartition.h"
#include "worker/scoring/encode_table.h"

namespace emfold {
namespace {

// Counts the gaps of each column that has a view.
std::vector<NumberView::Gaps> CountGaps(const GivenTable& given, ThreadPool& pool) {
  const size_t columns = given.views.size();
  const int parts = pool.threads();
  std::vector<NumberView::Gaps> gaps(parts * columns);
  pool.ParallelFor(parts, [&](int part, int /*thread*/) {
    ForEachRun(Range{.begin = 0, .end = given.rows}.Part(part, parts), [&](Range run) {
      for (size_t j = 0; j < columns; ++j) {
        if (given.views[j].first != nullptr) given.views[j].Count(run, gaps[(part * columns) + j]);
      }
    });
  });
  for (size_t i = columns; i < gaps.size(); ++i) {
    gaps[i % columns].missing += gaps[i].missing;
    gaps[i % columns].infinite += gaps[i].infinite;
  }
  gaps.resize(columns);
  return gaps;
}

// Encodes the batches, and with them the viewed columns that `viewed` lists.
absl::StatusOr<DraftTable> Encode(const GivenTable& given, const std::vector<int>& viewed) {
  constexpr int64_t kRowsInBatch = 65'536;
  TableEncoder encoder(given.options);
  Range rows;
  const auto add = [&](v1::Table batch, int64_t count) {
    rows = {.begin = rows.end, .end = std::min(rows.end + count, given.rows)};
    for (const int j : viewed) {
      v1::TableColumn& column = *batch.add_columns() = given.outline.columns(j);
      column.mutable_numbers()->Resize(static_cast<int>(rows.size()), 0);
      given.views[j].CopyTo(rows, column.mutable_numbers()->mutable_data());
    }
    return encoder.Add(batch);
  };
  for (const absl::string_view bytes : given.batches) {
    v1::Table batch;
    if (!batch.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())))
      return BadInput("a row is too large to read; split its lists over several rows");
    const int count = CountRows(batch);
    EMFOLD_RETURN_IF_ERROR(add(std::move(batch), count));
  }
  while (!viewed.empty() && rows.end < given.rows) EMFOLD_RETURN_IF_ERROR(add({}, kRowsInBatch));
  return std::move(encoder).Finish();
}

void DescribeNumbers(const std::string& name, int64_t rows, int64_t missing, v1::Column& column) {
  column.set_name(name);
  column.set_type(v1::Column::TYPE_NUMBER);
  column.set_cells(rows);
  column.set_missing_cells(missing);
}

absl::Status CheckColumnNames(const GivenTable& given, const ColumnChoice& choice) {
  EMFOLD_RETURN_IF_ERROR(ColumnsOf(given.outline).status());
  std::vector<std::string> names;
  names.reserve(given.outline.columns_size());
  for (const v1::TableColumn& column : given.outline.columns()) names.push_back(column.name());
  return choice.Check(names);
}

}  // namespace

absl::StatusOr<LocalTable> LocalTable::Open(const GivenTable& given,
                                            absl::FunctionRef<bool(const std::string&)> is_plain,
                                            int64_t window_cells, ThreadPool& pool) {
  EMFOLD_RETURN_IF_ERROR(CheckReadOptions(given.options));
  LocalTable table;
  SchemaInfo schema;
  EMFOLD_RETURN_IF_ERROR(table.Describe(given, is_plain, pool, schema));
  if (IsGrouped(given.options)) {
    EMFOLD_ASSIGN_OR_RETURN(table.note_, ResolveOrdering(schema));
  }
  table.schema_ = std::make_shared<Schema>(std::move(schema));
  if (IsFlat(*table.schema_)) {
    table.CutIntoWindows(window_cells);
    table.schema_of_shards_ = table.schema_;
    if (given.options.optional_columns().empty()) return table;
    // A shard adds those columns itself.
    EncodedRows room;
    EMFOLD_RETURN_IF_ERROR(table.WithWindow(0, room, [&](const std::shared_ptr<Shard>& shard) {
      table.schema_of_shards_ = std::make_shared<Schema>(shard->schema());
      return absl::OkStatus();
    }));
  } else {
    table.CopyViews({.begin = 0, .end = given.rows}, table.encoded_);
    table.whole_ = std::make_shared<Shard>(ArrangeTable(*table.schema_, std::move(table.encoded_)));
  }
  return table;
}

// Fills in the schema, and each column's view or encoded cells.
absl::Status LocalTable::Describe(const GivenTable& given,
                                  absl::FunctionRef<bool(const std::string&)> is_plain,
                                  ThreadPool& pool, SchemaInfo& schema) {
  const ColumnChoice choice(given.options);
  EMFOLD_RETURN_IF_ERROR(CheckColumnNames(given, choice));
  const std::vector<NumberView::Gaps> gaps = CountGaps(given, pool);
  std::vector<int> to_encode;
  for (int j = 0; j < given.outline.columns_size(); ++j) {
    // The encoding records where an infinite cell is, for the error that names it.
    if (given.views[j].first != nullptr &&
        (gaps[j].infinite > 0 || !is_plain(given.outline.columns(j).name())))
      to_encode.push_back(j);
  }
  EMFOLD_ASSIGN_OR_RETURN(DraftTable draft, Encode(given, to_encode));
  absl::flat_hash_map<std::string, int> in_draft;
  for (int j = 0; const ColumnInfo& info : draft.schema.columns())
    in_draft[info.column().name()] = j++;

  schema.set_rows(given.rows);
  schema.set_observations(given.rows);
  *schema.mutable_options() = given.options;
  encoded_.lists = std::move(draft.rows.lists);
  encoded_.columns.reserve(given.views.size());
  for (int j = 0; j < given.outline.columns_size(); ++j) {
    const std::string& name = given.outline.columns(j).name();
    if (!choice.Has(name)) continue;
    ColumnInfo& info = *schema.add_columns();
    if (const auto found = in_draft.find(name); found != in_draft.end()) {
      info = std::move(*draft.schema.mutable_columns(found->second));
      encoded_.columns.push_back(std::move(draft.rows.columns[found->second]));
      views_.emplace_back();
    } else {
      DescribeNumbers(name, given.rows, gaps[j].missing, *info.mutable_column());
      encoded_.columns.emplace_back();
      views_.push_back(given.views[j]);
    }
  }
  return absl::OkStatus();
}

void LocalTable::CutIntoWindows(int64_t window_cells) {
  const int64_t chunks = Chunking(schema_->rows()).ChunksOf(0, 1).size();
  windows_ = static_cast<int>(
      std::clamp<int64_t>(schema_->rows() * schema_->size() / window_cells, 1, chunks));
  const int64_t empty_rows = CountEmptyRows(*schema_, [this] {
    int64_t count = 0;
    EncodedRows rows;
    for (int window = 0; window < windows_; ++window) {
      CopyRows(ChunksOf(window).observations(), rows);
      count += std::ranges::count(FindEmptyRows(*schema_, rows), 1);
    }
    return count;
  });
  if (empty_rows == 0) return;
  SchemaInfo schema = schema_->info();
  schema.set_empty_rows(empty_rows);
  schema_ = std::make_shared<Schema>(std::move(schema));
}

OwnChunks LocalTable::ChunksOf(int window) const {
  return ChunksOfFlatRows(schema_->rows(), window, windows_);
}

void LocalTable::CopyViews(Range rows, EncodedRows& into) const {
  for (size_t j = 0; j < views_.size(); ++j) {
    if (views_[j].first == nullptr) continue;
    CellVector<double>& numbers = into.columns[j].numbers;
    // A shard pads its columns, which should not have to copy them.
    Reserve(numbers, rows.size() + kRowGroup);
    numbers.resize(rows.size());
  }
  ForEachRun(rows, [&](Range run) {
    for (size_t j = 0; j < views_.size(); ++j) {
      if (views_[j].first != nullptr)
        views_[j].CopyTo(run, &into.columns[j].numbers[run.begin - rows.begin]);
    }
  });
}

void LocalTable::CopyRows(Range rows, EncodedRows& into) const {
  into.columns.resize(views_.size());
  CopyViews(rows, into);
  for (int j = 0; j < schema_->size(); ++j) {
    if (views_[j].first != nullptr) continue;
    into.columns[j] = {};
    into.columns[j].Append((*schema_)[j], encoded_.columns[j], rows);
  }
}

absl::Status LocalTable::WithWindow(
    int window, EncodedRows& room,
    absl::FunctionRef<absl::Status(const std::shared_ptr<Shard>&)> visit) const {
  if (whole_ != nullptr) return visit(whole_);
  OwnChunks chunks = ChunksOf(window);
  CopyRows(chunks.observations(), room);
  const auto shard =
      std::make_shared<Shard>(schema_, std::move(chunks), std::exchange(room, {}), Shard::Groups());
  absl::Status status = visit(shard);
  room = std::move(*shard).TakeRows();
  return status;
}

}  // namespace emfold
