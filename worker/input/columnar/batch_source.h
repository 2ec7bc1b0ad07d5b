#ifndef EMFOLD_WORKER_INPUT_COLUMNAR_BATCH_SOURCE_H_
#define EMFOLD_WORKER_INPUT_COLUMNAR_BATCH_SOURCE_H_

// What differs between the columnar formats.
#include <arrow/io/type_fwd.h>
#include <arrow/record_batch.h>
#include <arrow/result.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "worker/base/range.h"

namespace emfold {

// About as many as stay in the cache while they are converted.
constexpr int64_t RowsInBatch(int64_t columns) { return 256 + (131'072 / (1 + columns)); }

// Its methods may throw, as Arrow's Parquet reader does.
class BatchSource {
 public:
  virtual ~BatchSource() = default;

  virtual const arrow::Schema& schema() const = 0;
  virtual int parts() const = 0;
  virtual std::vector<std::string> Notes() const { return {}; }

  // `fields` are positions in the schema, in order.
  virtual std::vector<Range> BytesOf(int part, const std::vector<int>& fields) const = 0;
  // 0 if that cannot be told without reading it.
  virtual int64_t RowsOf(int /*part*/) const { return 0; }
  // The batches have just those fields, and any number of rows.
  virtual arrow::Result<arrow::RecordBatchIterator> Read(Range parts,
                                                         const std::vector<int>& fields) = 0;
};

using ArrowFile = std::shared_ptr<arrow::io::RandomAccessFile>;

arrow::Result<std::unique_ptr<BatchSource>> OpenParquet(const ArrowFile& file);
// A file or a stream.
arrow::Result<std::unique_ptr<BatchSource>> OpenIpc(const ArrowFile& file);

}  // namespace emfold

#endif  // EMFOLD_WORKER_INPUT_COLUMNAR_BATCH_SOURCE_H_
