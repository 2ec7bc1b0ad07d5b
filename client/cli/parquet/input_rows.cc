#include "client/cli/parquet/input_rows.h"

#include <arrow/buffer.h>
#include <arrow/io/file.h>
#include <arrow/type.h>

#include <string_view>
#include <utility>

namespace emfold {
namespace {

arrow::Result<std::unique_ptr<BatchSource>> OpenSource(const std::string& path) {
  constexpr std::string_view kParquetSignature = "PAR1";
  ARROW_ASSIGN_OR_RAISE(const ArrowFile file, arrow::io::ReadableFile::Open(path));
  ARROW_ASSIGN_OR_RAISE(const auto start, file->ReadAt(0, kParquetSignature.size()));
  return start->ToString() == kParquetSignature ? OpenParquet(file) : OpenIpc(file);
}

}  // namespace

arrow::Result<std::shared_ptr<arrow::Schema>> CommonSchema(const std::vector<std::string>& files) {
  std::shared_ptr<arrow::Schema> common;
  for (const std::string& path : files) {
    ARROW_ASSIGN_OR_RAISE(const auto source, OpenSource(path));
    const arrow::Schema& so_far = common == nullptr ? source->schema() : *common;
    arrow::FieldVector fields;
    for (const auto& field : so_far.fields()) {
      const auto own = source->schema().GetFieldByName(field->name());
      if (own != nullptr && own->type()->Equals(field->type()))
        fields.push_back(field->WithNullable(field->nullable() || own->nullable()));
    }
    common = arrow::schema(fields, so_far.metadata());
  }
  return common == nullptr ? arrow::schema(arrow::FieldVector()) : common;
}

InputRows::InputRows(std::vector<std::string> files, std::set<std::string> names, int copies)
    : files_(std::move(files)), names_(std::move(names)), files_to_read_(files_.size() * copies) {}

arrow::Result<std::shared_ptr<arrow::RecordBatch>> InputRows::Next(int64_t max_rows) {
  while (unread_ == nullptr || unread_->num_rows() == 0) {
    ARROW_ASSIGN_OR_RAISE(unread_, batches_.Next());
    if (unread_ != nullptr) {
      // Arrow trusts the offsets in a file until it is asked to check them.
      ARROW_RETURN_NOT_OK(unread_->ValidateFull());
    } else if (next_file_ < files_to_read_) {
      ARROW_RETURN_NOT_OK(BeginFile(files_[next_file_++ % files_.size()]));
    } else {
      return nullptr;
    }
  }
  auto rows = unread_->Slice(0, max_rows);
  unread_ = unread_->Slice(rows->num_rows());
  return rows;
}

arrow::Status InputRows::BeginFile(const std::string& path) {
  ARROW_ASSIGN_OR_RAISE(source_, OpenSource(path));
  std::vector<int> fields;
  for (int field = 0; field < source_->schema().num_fields(); ++field) {
    if (names_.contains(source_->schema().field(field)->name())) fields.push_back(field);
  }
  if (fields.size() != names_.size()) return arrow::Status::Invalid(path, " has changed");
  return source_->Read({.begin = 0, .end = source_->parts()}, fields).Value(&batches_);
}

}  // namespace emfold
