// Adds a check to an ErrorStage that its method cannot make by itself: whether the model's form
// identifies its parameters (see worker/model/uncertainty/identification.h).
//
// The first round sums the products of the scores over a sample of the rows, which nearly always
// shows a full rank. If it does not, the data may just have few distinct rows. Further rounds then
// add simulated data, until the rank is full or so many rows have been seen that it cannot be.
#ifndef EMFOLD_SERVER_FIT_UNCERTAINTY_IDENTIFICATION_CHECK_H_
#define EMFOLD_SERVER_FIT_UNCERTAINTY_IDENTIFICATION_CHECK_H_

#include <memory>

#include "server/fit/uncertainty/error_stage.h"

namespace emfold {

// Returns a stage that runs `method` and then the check, or `method` itself if the check does not
// suit the fit.
std::unique_ptr<ErrorStage> WithIdentificationCheck(Cluster& cluster, const ChosenFit& chosen,
                                                    std::unique_ptr<ErrorStage> method);

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_UNCERTAINTY_IDENTIFICATION_CHECK_H_
