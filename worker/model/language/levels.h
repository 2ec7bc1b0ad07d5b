// Changes a factor's levels, and moves any values of its terms to match. A fit does so when it
// starts from a model of other data, and when a level has no row that the node can use. A
// categorical with lags= does so when it gains a label.
#ifndef EMFOLD_WORKER_MODEL_LANGUAGE_LEVELS_H_
#define EMFOLD_WORKER_MODEL_LANGUAGE_LEVELS_H_

#include "emfold/v1/model.pb.h"
#include "worker/model/language/spellings.h"

namespace emfold {

// Gives the factor at this index of `given` other levels. Those that it had keep their linear
// predictors, even if the first one changes, and a new one starts like the first.
void SetLevels(int factor, const Labels& levels, v1::ModelSpec& node);

// Adds the terms of the lags of a node's last categories, of which it had only `listed` before.
void AddLaggedLevels(int listed, v1::ModelSpec& node);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_LANGUAGE_LEVELS_H_
