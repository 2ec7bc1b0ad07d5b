#ifndef EMFOLD_WORKER_INPUT_COLUMNAR_CELLS_H_
#define EMFOLD_WORKER_INPUT_COLUMNAR_CELLS_H_

#include <arrow/status.h>
#include <arrow/type_fwd.h>

#include "emfold/v1/dataset.pb.h"

namespace emfold {

// Gives an empty column the cells of a flattened array, as a CSV file of it would have them.
arrow::Status WriteCells(const arrow::Array& cells, v1::TableColumn& column);

}  // namespace emfold

#endif  // EMFOLD_WORKER_INPUT_COLUMNAR_CELLS_H_
