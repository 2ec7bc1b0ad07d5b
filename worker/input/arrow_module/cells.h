#ifndef EMFOLD_WORKER_INPUT_ARROW_MODULE_CELLS_H_
#define EMFOLD_WORKER_INPUT_ARROW_MODULE_CELLS_H_

#include <arrow/status.h>
#include <arrow/type_fwd.h>

#include "emfold/v1/dataset.pb.h"

namespace emfold {

// Converts the cells of a FlatColumn into the empty `column` of a batch. They get the values that
// they would have in a CSV export of the file.
arrow::Status WriteCells(const arrow::Array& cells, v1::TableColumn& column);

}  // namespace emfold

#endif  // EMFOLD_WORKER_INPUT_ARROW_MODULE_CELLS_H_
