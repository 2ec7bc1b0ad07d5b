#include "worker/scoring/score_plan.h"

#include "proto/cpp/api/status.h"
#include "worker/model/estep/row_weights.h"
#include "worker/model/estep/suitability.h"

namespace emfold {

absl::StatusOr<ResultFormat> PlanScore(const v1::SubmitScoreRequest& request, const Schema& schema,
                                       const Model& model, absl::string_view future_csv) {
  EMFOLD_RETURN_IF_ERROR(CheckColumns(model, schema));
  EMFOLD_ASSIGN_OR_RETURN(ResultFormat format,
                          ResultFormat::Of(model, schema, request.options(), future_csv));
  EMFOLD_RETURN_IF_ERROR(RowWeights::Check(schema, request.weight_column()));
  // A row of weight 0 may hold anything.
  if (request.weight_column().empty()) EMFOLD_RETURN_IF_ERROR(CheckAngles(model, schema));
  return format;
}

}  // namespace emfold
