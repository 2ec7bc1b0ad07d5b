// Converts the results of `score` to Arrow's arrays.
#ifndef EMFOLD_CLIENT_CLI_PARQUET_SCORE_BATCH_H_
#define EMFOLD_CLIENT_CLI_PARQUET_SCORE_BATCH_H_

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include <memory>

#include "emfold/v1/model.pb.h"

namespace emfold {

// The batch has the columns that ScoreColumns names.
arrow::Result<std::shared_ptr<arrow::RecordBatch>> ScoreBatch(const v1::ScoredRows& rows);

}  // namespace emfold

#endif  // EMFOLD_CLIENT_CLI_PARQUET_SCORE_BATCH_H_
