#ifndef EMFOLD_WORKER_DATA_SHARD_H_
#define EMFOLD_WORKER_DATA_SHARD_H_

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "worker/base/aligned_vector.h"
#include "worker/base/range.h"
#include "worker/data/schema.h"

namespace emfold {

inline constexpr uint32_t kMissingCode = 0;

// A load does not know the model, so a column has two views. Either is empty if the schema says
// that the column cannot be read that way.
struct EncodedColumn {
  // NaN is a missing cell.
  AlignedVector<double> numbers;
  // Positions in ColumnInfo::labels, counted from 1, or kMissingCode.
  AlignedVector<uint32_t> codes;
};

// A function of a cell that is too slow to take in every round, such as log x.
using CellFunction = double (*)(double);

// The consecutive rows of a dataset that one rank keeps resident. Arrays are indexed from the
// shard's first row, and padded with zeros to a multiple of kRowGroup.
class Shard {
 public:
  Shard(std::shared_ptr<const Schema> schema, Range rows, std::vector<EncodedColumn> columns);

  const Schema& schema() const { return *schema_; }
  std::shared_ptr<const Schema> shared_schema() const { return schema_; }
  Range rows() const { return rows_; }
  int64_t Bytes() const;

  const double* numbers(int column) const { return columns_[column].numbers.data(); }
  const uint32_t* codes(int column) const { return columns_[column].codes.data(); }

  // `function` of each number, computed on first use and then kept with the shard.
  const double* Derived(int column, CellFunction function);

 private:
  std::shared_ptr<const Schema> schema_;
  Range rows_;
  std::vector<EncodedColumn> columns_;
  std::map<int, std::map<CellFunction, AlignedVector<double>>> derived_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_DATA_SHARD_H_
