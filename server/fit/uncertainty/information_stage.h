// The ErrorStage of observed and robust standard errors. Its rounds run the E-steps that
// InformationByDifferences asks for, many to a pass. For robust errors, one more pass sums the
// outer products of the observations' scores.
#ifndef EMFOLD_SERVER_FIT_UNCERTAINTY_INFORMATION_STAGE_H_
#define EMFOLD_SERVER_FIT_UNCERTAINTY_INFORMATION_STAGE_H_

#include <memory>

#include "absl/status/statusor.h"
#include "server/fit/uncertainty/error_stage.h"

namespace emfold {

// `method` is METHOD_OBSERVED or METHOD_ROBUST.
absl::StatusOr<std::unique_ptr<ErrorStage>> BeginInformationStage(Cluster& cluster,
                                                                  const ChosenFit& chosen,
                                                                  v1::Uncertainty::Method method);

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_UNCERTAINTY_INFORMATION_STAGE_H_
