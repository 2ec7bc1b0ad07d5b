// Flattens nested Arrow arrays into the columns of a dataset, by the same rules as JsonReader: a
// struct's fields get dotted names, and a list's items become the cells of a list column.
#ifndef EMFOLD_WORKER_INPUT_ARROW_MODULE_FLATTEN_H_
#define EMFOLD_WORKER_INPUT_ARROW_MODULE_FLATTEN_H_

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace emfold {

struct FlatColumn {
  // The fields that lead to it, joined by dots.
  std::string name;
  // Never of a struct, dictionary, run-end or extension type. Only a list inside a list is still a
  // list.
  std::shared_ptr<arrow::Array> cells;
  // Set if the column lies in a list. `lengths` then has the length of that list in each row, or -1
  // where the list is missing.
  std::optional<std::string> list;
  std::vector<int> lengths;
};

// The names and the lists depend on the array's type alone.
arrow::Result<std::vector<FlatColumn>> Flatten(const std::string& name,
                                               std::shared_ptr<arrow::Array> array);

}  // namespace emfold

#endif  // EMFOLD_WORKER_INPUT_ARROW_MODULE_FLATTEN_H_
