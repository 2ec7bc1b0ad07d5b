// Finds the rows of a fitted transition matrix that the data says nothing about, such as the row of
// a state that only ever ends a sequence. Such a row keeps its starting values, so a fit warns of
// it and `emfold show` marks it.
#ifndef EMFOLD_SERVER_FIT_SUMMARIES_TRANSITIONS_H_
#define EMFOLD_SERVER_FIT_SUMMARIES_TRANSITIONS_H_

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "emfold/v1/model.pb.h"

namespace emfold {

// A model's running statistics: a list for each node, parents first.
using NodeStatistics = std::vector<std::vector<double>>;
// For each node that has such rows, their indices.
using UnestimatedRows = std::map<const v1::ModelSpec*, std::vector<int>>;

// Rows that are fixed, have a prior or follow predictors are not reported.
UnestimatedRows FindUnestimatedRows(const v1::ModelSpec& fitted, const NodeStatistics& statistics);

// Returns a warning that names the first such row, if there is one.
std::optional<std::string> WarnOfUnestimatedRows(const v1::ModelSpec& fitted,
                                                 const NodeStatistics& statistics);

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_SUMMARIES_TRANSITIONS_H_
