// Implements ColumnarFile on top of a BatchSource.
#include <arrow/array.h>
#include <arrow/io/file.h>
#include <arrow/memory_pool.h>
#include <arrow/util/iterator.h>
#include <fcntl.h>

#include <algorithm>
#include <exception>
#include <new>
#include <set>
#include <utility>

#include "proto/cpp/api/status.h"
#include "proto/cpp/support/text.h"
#include "worker/input/arrow_module/cells.h"
#include "worker/input/arrow_module/flatten.h"
#include "worker/input/arrow_module/observed_file.h"
#include "worker/input/arrow_module/slices.h"
#include "worker/input/bytes/limits.h"
#include "worker/input/columnar/columnar_file.h"
#include "worker/input/record_batches/batch_source.h"

namespace emfold {
namespace {

// pandas gives this prefix to an index that has no name.
bool IsUnnamedIndex(const FlatColumn& flat) { return flat.name.starts_with("__index_level_"); }

// pandas stores row numbers only when they are not a range, so only some files of a folder have
// them.
bool IsRowNumbers(const FlatColumn& flat) {
  return IsUnnamedIndex(flat) && arrow::is_integer(flat.cells->type_id());
}

class ArrowColumnarFile final : public ColumnarFile {
 public:
  explicit ArrowColumnarFile(v1::ReadOptions::Format format) { layout_.set_format(format); }

  // Arrow's memory pool is much faster here than malloc, but keeps freed memory unless it is told
  // not to.
  ~ArrowColumnarFile() override {
    unread_ = nullptr;
    batches_ = {};
    source_ = nullptr;
    arrow::default_memory_pool()->ReleaseUnused();
  }

  absl::Status ReadLayout(int descriptor, const ColumnChoice& choice) override {
    std::vector<std::vector<FlatColumn>> of_fields;
    EMFOLD_RETURN_IF_ERROR(CallArrow([&] { return ReadSchema(descriptor, of_fields); }));
    std::vector<std::string> names;
    for (int field = 0; field < std::ssize(of_fields); ++field) {
      for (int position = 0; const FlatColumn& flat : of_fields[field]) {
        if (!IsUtf8(flat.name))
          return CallArrow([] { return arrow::Status::Invalid("a name is not UTF-8"); });
        if (!IsRowNumbers(flat) && choice.Has(names.emplace_back(flat.name)))
          Choose(field, position, flat);
        ++position;
      }
    }
    EMFOLD_RETURN_IF_ERROR(choice.Check(names));
    for (const std::string& note : source_->Notes()) layout_.add_notes(note);
    return CheckColumns();
  }

  const FileLayout& layout() const override { return layout_; }

  std::vector<Range> Divide(int runs) const override {
    return DivideIntoRuns(rows_of_parts_, runs);
  }

  absl::StatusOr<Extent> Begin(Range run, Observer observe) override {
    Extent extent;
    EMFOLD_RETURN_IF_ERROR(CallArrow([&] { return BeginRun(run, extent); }));
    rows_to_come_ = extent.rows;
    file_->set_observer(std::move(observe));
    return extent;
  }

  absl::StatusOr<bool> Next(v1::Table& rows) override {
    // Clearing keeps the columns' memory for the next rows.
    rows.Clear();
    EMFOLD_RETURN_IF_ERROR(CallArrow([&] { return ReadRows(rows); }));
    return unread_ != nullptr;
  }

 private:
  // Runs calls to Arrow, and turns its errors and exceptions into an error for the user.
  template <typename Work>
  absl::Status CallArrow(const Work& work) const {
    constexpr size_t kLongestReason = 200;
    arrow::Status status;
    try {
      status = work();
    } catch (const std::bad_alloc&) {
      status = arrow::Status::OutOfMemory("it asks for more memory than there is");
    } catch (const std::exception& error) {
      status = arrow::Status::Invalid(error.what());
    }
    if (status.ok()) return absl::OkStatus();
    const std::string& message = status.message();
    return BadInput("it cannot be read as ",
                    layout_.format() == v1::ReadOptions::FORMAT_PARQUET ? "Parquet" : "Arrow IPC",
                    " (", Printable(StartOf(message, std::min(kLongestReason, message.find('\n')))),
                    status.IsNotImplemented()
                        ? "); write it again with plainer types or another compression"
                        : "); if it is damaged or cut short, copy or write it again");
  }

  arrow::Status ReadSchema(int descriptor, std::vector<std::vector<FlatColumn>>& of_fields) {
    ARROW_ASSIGN_OR_RAISE(const ArrowFile file,
                          arrow::io::ReadableFile::Open(fcntl(descriptor, F_DUPFD_CLOEXEC, 0)));
    file_ = std::make_shared<ObservedFile>(file);
    ARROW_ASSIGN_OR_RAISE(source_, layout_.format() == v1::ReadOptions::FORMAT_PARQUET
                                       ? OpenParquet(file_)
                                       : OpenIpc(file_));
    for (int part = 0; part < source_->parts(); ++part)
      rows_of_parts_.push_back(std::max<int64_t>(source_->RowsOf(part), 0));
    for (const auto& field : source_->schema().fields()) {
      ARROW_ASSIGN_OR_RAISE(const auto none, arrow::MakeArrayOfNull(field->type(), 0));
      ARROW_ASSIGN_OR_RAISE(of_fields.emplace_back(), Flatten(field->name(), none));
    }
    return arrow::Status::OK();
  }

  void Choose(int field, int position, const FlatColumn& flat) {
    if (fields_.empty() || fields_.back() != field) {
      fields_.push_back(field);
      positions_.emplace_back();
    }
    positions_.back().push_back(position);
    v1::Column& column = *layout_.add_columns();
    column.set_name(flat.name.empty() ? "row_name" : flat.name);
    column.set_unnamed(flat.name.empty() || IsUnnamedIndex(flat));
    if (flat.list) column.set_list(*flat.list);
    const arrow::Type::type type = flat.cells->type_id();
    if (type == arrow::Type::DURATION) layout_.add_notes(kNoteOfDurations + column.name());
    if (arrow::is_numeric(type) || arrow::is_decimal(type))
      column.set_type(v1::Column::TYPE_NUMBER);
  }

  absl::Status CheckColumns() const {
    if (layout_.columns().empty()) return BadInput("it has no columns; add at least one");
    if (layout_.columns_size() > int{kMaxColumns})
      return BadInput("it has more columns than the limit of ", kMaxColumns,
                      "; choose some with --columns");
    std::set<std::string> names;
    for (const v1::Column& column : layout_.columns()) {
      if (!names.insert(column.name()).second)
        return BadInput("two columns are named ", Quoted(column.name()),
                        "; rename one, or choose others with --columns");
    }
    return absl::OkStatus();
  }

  // A part's bytes belong to the run that has its last slice, and so reads them all.
  arrow::Status BeginRun(Range run, Extent& extent) {
    const Range parts = PartsOf(run);
    if (parts.end > std::ssize(rows_of_parts_)) return arrow::Status::Invalid("it has changed");
    for (int part = static_cast<int>(parts.begin); part < run.end / kSlices; ++part) {
      std::ranges::copy(source_->BytesOf(part, fields_), std::back_inserter(extent.bytes));
      extent.rows += rows_of_parts_[part];
    }
    ends_within_part_ = run.end % kSlices != 0;
    if (ends_within_part_) extent.rows += RowsBefore(run.end, rows_of_parts_[parts.end - 1]);
    if (!run.empty()) rows_to_drop_ = RowsBefore(run.begin, rows_of_parts_[parts.begin]);
    extent.rows -= rows_to_drop_;
    ARROW_ASSIGN_OR_RAISE(batches_, source_->Read(parts, fields_));
    return arrow::Status::OK();
  }

  // Leaves `unread_` null at the end of the run.
  arrow::Status ReadBatch() {
    unread_ = nullptr;
    if (ends_within_part_ && rows_to_come_ == 0) return arrow::Status::OK();
    ARROW_ASSIGN_OR_RAISE(const auto batch, batches_.Next());
    if (batch == nullptr)
      return rows_to_come_ > 0 ? arrow::Status::Invalid("it has fewer rows than it claims")
                               : arrow::Status::OK();
    const int64_t dropped = std::min(rows_to_drop_, batch->num_rows());
    // Arrow trusts the offsets in a file until it is asked to check them.
    ARROW_RETURN_NOT_OK(dropped < batch->num_rows() ? batch->ValidateFull() : batch->Validate());
    unread_ = ends_within_part_ ? batch->Slice(dropped, rows_to_come_) : batch->Slice(dropped);
    rows_to_drop_ -= dropped;
    rows_to_come_ -= unread_->num_rows();
    return arrow::Status::OK();
  }

  arrow::Status ReadRows(v1::Table& rows) {
    while (unread_ == nullptr || unread_->num_rows() == 0) {
      ARROW_RETURN_NOT_OK(ReadBatch());
      if (unread_ == nullptr || rows_to_drop_ > 0) return arrow::Status::OK();
    }
    const auto slice = unread_->Slice(0, RowsInBatch(layout_.columns_size()));
    unread_ = unread_->Slice(slice->num_rows());
    for (int i = 0; i < std::ssize(fields_); ++i) {
      ARROW_ASSIGN_OR_RAISE(const std::vector<FlatColumn> flat, Flatten("", slice->column(i)));
      for (const int position : positions_[i]) {
        v1::TableColumn& column = *rows.add_columns();
        column.mutable_list_lengths()->Add(flat[position].lengths.begin(),
                                           flat[position].lengths.end());
        ARROW_RETURN_NOT_OK(WriteCells(*flat[position].cells, column));
      }
    }
    return arrow::Status::OK();
  }

  FileLayout layout_;
  std::shared_ptr<ObservedFile> file_;
  std::unique_ptr<BatchSource> source_;
  std::vector<int64_t> rows_of_parts_;
  // The fields that hold chosen columns, and for each the positions of those among its FlatColumns.
  std::vector<int> fields_;
  std::vector<std::vector<int>> positions_;

  arrow::RecordBatchIterator batches_;
  std::shared_ptr<arrow::RecordBatch> unread_;
  int64_t rows_to_drop_ = 0;
  int64_t rows_to_come_ = 0;
  bool ends_within_part_ = false;
};

}  // namespace

ColumnarFile* EmfoldNewColumnarFile(v1::ReadOptions::Format format) {
  return new ArrowColumnarFile(format);
}

}  // namespace emfold
