// Reads the Parquet or Arrow input of `impute` a second time. The service knows a cell only as a
// number or a text, so a column that needs no filling is copied from here, exactly as it was.
#ifndef EMFOLD_CLIENT_CLI_PARQUET_INPUT_ROWS_H_
#define EMFOLD_CLIENT_CLI_PARQUET_INPUT_ROWS_H_

#include <arrow/record_batch.h>
#include <arrow/result.h>
#include <arrow/util/iterator.h>

#include <cstdint>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "worker/input/record_batches/batch_source.h"

namespace emfold {

// Returns the fields that have one name and one type in all the files, with the first's metadata.
arrow::Result<std::shared_ptr<arrow::Schema>> CommonSchema(const std::vector<std::string>& files);

// The rows of the files, in order. Its methods may throw, as those of a BatchSource do.
class InputRows {
 public:
  // Reads only the fields with these names, which every file must have. It goes through all the
  // files `copies` times.
  InputRows(std::vector<std::string> files, std::set<std::string> names, int copies);

  // Returns from one to `max_rows` rows, or null after the last.
  arrow::Result<std::shared_ptr<arrow::RecordBatch>> Next(int64_t max_rows);

 private:
  arrow::Status BeginFile(const std::string& path);

  std::vector<std::string> files_;
  std::set<std::string> names_;
  size_t files_to_read_;
  size_t next_file_ = 0;
  std::unique_ptr<BatchSource> source_;
  arrow::RecordBatchIterator batches_ =
      arrow::MakeEmptyIterator<std::shared_ptr<arrow::RecordBatch>>();
  std::shared_ptr<arrow::RecordBatch> unread_;
};

}  // namespace emfold

#endif  // EMFOLD_CLIENT_CLI_PARQUET_INPUT_ROWS_H_
