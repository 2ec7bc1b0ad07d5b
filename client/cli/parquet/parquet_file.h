// Encodes Arrow's arrays as a Parquet file, for every kind of result.
#ifndef EMFOLD_CLIENT_CLI_PARQUET_PARQUET_FILE_H_
#define EMFOLD_CLIENT_CLI_PARQUET_PARQUET_FILE_H_

#include <arrow/io/type_fwd.h>
#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include <memory>

#include "absl/status/status.h"
#include "client/cli/output/files.h"

namespace parquet::arrow {
class FileWriter;
}  // namespace parquet::arrow

namespace emfold {

// Arrow has types that Parquet lacks, such as unions.
bool ParquetCanHold(const std::shared_ptr<arrow::Field>& field);

// Turns an error of Arrow's into one for the user.
absl::Status ExplainWriting(const arrow::Status& status);

class ParquetFile {
 public:
  explicit ParquetFile(OutputFile& file);
  ~ParquetFile();

  // Every batch has the schema of the first.
  absl::Status Write(const arrow::RecordBatch& batch);
  absl::Status Finish();

 private:
  class Outlet;

  std::shared_ptr<Outlet> outlet_;
  std::unique_ptr<parquet::arrow::FileWriter> writer_;
};

}  // namespace emfold

#endif  // EMFOLD_CLIENT_CLI_PARQUET_PARQUET_FILE_H_
