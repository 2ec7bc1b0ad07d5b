// The interface that hides the differences between Parquet and Arrow IPC from the modules that
// read such files.
#ifndef EMFOLD_WORKER_INPUT_RECORD_BATCHES_BATCH_SOURCE_H_
#define EMFOLD_WORKER_INPUT_RECORD_BATCHES_BATCH_SOURCE_H_

#include <arrow/io/type_fwd.h>
#include <arrow/record_batch.h>
#include <arrow/result.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "worker/base/range.h"

namespace emfold {

// About as many rows as stay in the cache while they are converted.
constexpr int64_t RowsInBatch(int64_t columns) { return 256 + (131'072 / (1 + columns)); }

// Reads Arrow record batches from the parts of one file. Its methods may throw, as Arrow's Parquet
// reader does.
class BatchSource {
 public:
  virtual ~BatchSource() = default;

  virtual const arrow::Schema& schema() const = 0;
  virtual int parts() const = 0;
  virtual std::vector<std::string> Notes() const { return {}; }

  // Returns the ranges of the file that hold these fields of a part, for the file's fingerprint.
  // `fields` are positions in the schema, in ascending order.
  virtual std::vector<Range> BytesOf(int part, const std::vector<int>& fields) const = 0;
  // Returns 0 if the count is not known without reading the part.
  virtual int64_t RowsOf(int /*part*/) const { return 0; }
  // The batches have just those fields, and any number of rows.
  virtual arrow::Result<arrow::RecordBatchIterator> Read(Range parts,
                                                         const std::vector<int>& fields) = 0;
};

using ArrowFile = std::shared_ptr<arrow::io::RandomAccessFile>;

arrow::Result<std::unique_ptr<BatchSource>> OpenParquet(const ArrowFile& file);
// Accepts both the IPC file format and the IPC stream format.
arrow::Result<std::unique_ptr<BatchSource>> OpenIpc(const ArrowFile& file);

}  // namespace emfold

#endif  // EMFOLD_WORKER_INPUT_RECORD_BATCHES_BATCH_SOURCE_H_
