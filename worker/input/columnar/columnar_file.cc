#include "worker/input/columnar/columnar_file.h"

#include "proto/cpp/api/status.h"
#include "proto/cpp/support/module.h"

namespace emfold {

absl::StatusOr<std::unique_ptr<ColumnarFile>> ColumnarFile::Open(int descriptor,
                                                                 v1::ReadOptions::Format format,
                                                                 const ColumnChoice& choice) {
  EMFOLD_ASSIGN_OR_RETURN(const auto create, LoadFromModule<decltype(EmfoldNewColumnarFile)>(
                                                 "arrow_reader", "EmfoldNewColumnarFile"));
  std::unique_ptr<ColumnarFile> file(create(format));
  EMFOLD_RETURN_IF_ERROR(file->ReadLayout(descriptor, choice));
  return file;
}

}  // namespace emfold
