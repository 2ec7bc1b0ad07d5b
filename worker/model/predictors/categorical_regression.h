// The node of `categorical` with predictors or lags: a multinomial logistic regression. Its
// statistics are those of a PredictorSummary and a MultinomialLogit, and its M-step is one Newton
// step.
#ifndef EMFOLD_WORKER_MODEL_PREDICTORS_CATEGORICAL_REGRESSION_H_
#define EMFOLD_WORKER_MODEL_PREDICTORS_CATEGORICAL_REGRESSION_H_

#include <memory>

#include "worker/model/node/family.h"

namespace emfold {

std::unique_ptr<Node> MakeCategoricalRegression(NodeConfig& config);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_PREDICTORS_CATEGORICAL_REGRESSION_H_
