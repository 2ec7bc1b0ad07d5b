#include "worker/data/shard.h"

#include <algorithm>
#include <span>
#include <utility>

#include "worker/kernels/tile.h"

namespace emfold {
namespace {

template <typename T>
int64_t BytesOf(const AlignedVector<T>& values) {
  return static_cast<int64_t>(std::span(values).size_bytes());
}

}  // namespace

Shard::Shard(std::shared_ptr<const Schema> schema, Range rows, std::vector<EncodedColumn> columns)
    : schema_(std::move(schema)), rows_(rows), columns_(std::move(columns)) {
  for (EncodedColumn& column : columns_) {
    if (!column.numbers.empty()) column.numbers.resize(PadRows(rows.size()), 0);
    if (!column.codes.empty()) column.codes.resize(PadRows(rows.size()), kMissingCode);
  }
}

int64_t Shard::Bytes() const {
  int64_t bytes = 0;
  for (const EncodedColumn& column : columns_) {
    bytes += BytesOf(column.numbers) + BytesOf(column.codes);
  }
  for (const auto& [column, functions] : derived_) {
    for (const auto& [function, values] : functions) bytes += BytesOf(values);
  }
  return bytes;
}

const double* Shard::Derived(int column, CellFunction function) {
  const AlignedVector<double>& numbers = columns_[column].numbers;
  AlignedVector<double>& values = derived_[column][function];
  if (values.empty()) {
    values.resize(numbers.size());
    std::ranges::transform(numbers, values.begin(), function);
  }
  return values.data();
}

}  // namespace emfold
