// Writes the results of `score`, `forecast`, `impute` and `sample` as Parquet. The implementation
// is the module in client/cli/parquet, which only a command that writes Parquet loads.
#ifndef EMFOLD_CLIENT_CLI_OUTPUT_PARQUET_WRITER_H_
#define EMFOLD_CLIENT_CLI_OUTPUT_PARQUET_WRITER_H_

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/output/files.h"
#include "emfold/v1/dataset.pb.h"
#include "emfold/v1/model.pb.h"

namespace emfold {

// Passes each batch of results to a function, in order. Every call gives the same batches.
template <typename Batch>
using Batches = std::function<absl::Status(const std::function<absl::Status(const Batch&)>&)>;

// What the rows of `impute` were read from.
struct ImputedInput {
  v1::Dataset dataset;
  // The dataset's files, if they are Parquet or Arrow and the command can read them again.
  std::vector<std::string> files;
  // How many times the rows of those files appear, one copy after another.
  int copies = 1;
  // The columns in which the model may have filled a cell.
  std::set<std::string> filled_columns;
  // The columns that the model reads as labels, in lower case.
  std::set<std::string> label_columns;
  // The columns that the model describes, in lower case.
  std::set<std::string> model_columns;
  // The rows of `forecast` have none of the above. Their estimates are doubles, even if whole.
  bool is_forecast = false;
};

// The methods write a whole file, and leave it to the caller to commit it.
class ParquetWriter {
 public:
  // The result lives as long as the process.
  static absl::StatusOr<const ParquetWriter*> Load();
  virtual ~ParquetWriter() = default;

  virtual absl::Status WriteScores(const Batches<v1::ScoredRows>& scores,
                                   OutputFile& file) const = 0;

  // These two go through the rows twice, since a column's type depends on all of its cells.
  virtual absl::Status WriteSample(const Batches<v1::Table>& rows, OutputFile& file) const = 0;
  virtual absl::Status WriteImputed(const Batches<v1::Table>& rows, const ImputedInput& input,
                                    OutputFile& file) const = 0;
};

// The module's only entry point.
extern "C" const ParquetWriter* EmfoldParquetWriter();

}  // namespace emfold

#endif  // EMFOLD_CLIENT_CLI_OUTPUT_PARQUET_WRITER_H_
