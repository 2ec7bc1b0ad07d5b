// Settles the terms of each node's linear predictor, which depend on the data: which predictors are
// factors, and so how many coefficients there are. A fit calls MarkFactors after Expand, and
// AddCategories then fills in the levels. Model::Build calls the rest.
#ifndef EMFOLD_WORKER_MODEL_LANGUAGE_TERMS_H_
#define EMFOLD_WORKER_MODEL_LANGUAGE_TERMS_H_

#include "absl/status/status.h"
#include "emfold/v1/model.pb.h"
#include "worker/data/schema.h"

namespace emfold {

// Makes a factor of each predictor whose column holds text. It refuses text that is unlikely to be
// meant as one, such as ids or a slip among numbers, for which the user must write factor(COL).
absl::Status MarkFactors(const Schema& schema, v1::ModelSpec& expanded);

// Refuses a factor with one level, too many terms, and lags outside a sequence.
absl::Status CheckTerms(const v1::ModelSpec& expanded);

// Lets one number, as in prior_coefficients=0, stand for every coefficient.
void BroadcastCoefficients(v1::ModelSpec& expanded);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_LANGUAGE_TERMS_H_
