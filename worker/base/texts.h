#ifndef EMFOLD_WORKER_BASE_TEXTS_H_
#define EMFOLD_WORKER_BASE_TEXTS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "worker/base/row_vector.h"

namespace emfold {

// A list of strings packed into one buffer, to avoid an allocation for each. It holds the spellings
// of a column's cells, and the lines of a job's results.
template <typename Starts, typename Bytes>
struct BasicTexts {
  // Text i is the bytes from starts[i] up to starts[i + 1].
  Starts starts = {0};
  Bytes bytes;

  int64_t size() const { return std::ssize(starts) - 1; }
  absl::string_view operator[](int64_t i) const {
    return {bytes.data() + starts[i], static_cast<size_t>(starts[i + 1] - starts[i])};
  }
  void Add(absl::string_view text) {
    bytes.append(text.data(), text.size());
    starts.push_back(std::ssize(bytes));
  }
  // Adds empty strings until there are `count`.
  void PadTo(int64_t count) { starts.resize(count + 1, std::ssize(bytes)); }
};

using Texts = BasicTexts<std::vector<int64_t>, std::string>;
// For a text in each row of a dataset.
using RowTexts = BasicTexts<RowVector<int64_t>, RowString>;

}  // namespace emfold

#endif  // EMFOLD_WORKER_BASE_TEXTS_H_
