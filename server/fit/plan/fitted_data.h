// What a model remembers of its data: how the rows were grouped, and what its labels stand for.
// Fits and updates record it, samples follow it, and clients read it to group new rows alike.
#ifndef EMFOLD_SERVER_FIT_PLAN_FITTED_DATA_H_
#define EMFOLD_SERVER_FIT_PLAN_FITTED_DATA_H_

#include "emfold/v1/model.pb.h"
#include "worker/data/schema.h"
#include "worker/model/compiled/model.h"

namespace emfold {

// For a model that was fitted to a dataset with this schema.
v1::FittedData DescribeFittedData(const Model& model, const Schema& schema);

// For a model that a batch has updated. A grouped batch replaces the remembered grouping if its
// groups differ, or if it has an order.
v1::FittedData UpdateFittedData(v1::FittedData fitted, const v1::ReadOptions& batch);

// Marks the columns of a sample that are text although their labels look like numbers.
void ApplyLabelTypes(const v1::FittedData& fitted, v1::Table& sample);

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_PLAN_FITTED_DATA_H_
