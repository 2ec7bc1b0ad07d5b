#ifndef EMFOLD_WORKER_LOAD_TIME_SORT_H_
#define EMFOLD_WORKER_LOAD_TIME_SORT_H_

#include "worker/comm/transport.h"
#include "worker/data/encoded.h"
#include "worker/data/schema.h"
#include "worker/load/shuffle_plan.h"

namespace emfold {

// Returns the plan that sorts each group's rows by the column of --order-by. Rows stay on their
// rank, and ties keep their order. Every rank must call it together.
ShufflePlan SortByTime(Transport& transport, const Schema& schema, const EncodedRows& rows,
                       const Nesting& groups);

}  // namespace emfold

#endif  // EMFOLD_WORKER_LOAD_TIME_SORT_H_
