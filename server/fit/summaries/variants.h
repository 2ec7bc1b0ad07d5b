// Short names for the candidates of a fit that chose more than counts. Their specs are long and
// nearly alike, so tables and charts show only what sets each apart, such as "form=VEV". Report
// calls it.
#ifndef EMFOLD_SERVER_FIT_SUMMARIES_VARIANTS_H_
#define EMFOLD_SERVER_FIT_SUMMARIES_VARIANTS_H_

#include "emfold/v1/fit.pb.h"

namespace emfold {

// Sets each candidate's `variant` to the families and settings of its `spec` that not all have.
void NameVariants(google::protobuf::RepeatedPtrField<v1::Candidate>& candidates);

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_SUMMARIES_VARIANTS_H_
