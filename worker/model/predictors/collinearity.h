// Finds predictors whose coefficients the data cannot tell apart. Nodes with predictors call it
// from Calibrated::CheckData.
//
// Columns of X are collinear if they take part in an eigenvector of X'WX whose eigenvalue is 0.
#ifndef EMFOLD_WORKER_MODEL_PREDICTORS_COLLINEARITY_H_
#define EMFOLD_WORKER_MODEL_PREDICTORS_COLLINEARITY_H_

#include <string>

#include "absl/status/status.h"
#include "worker/model/node/update_group.h"
#include "worker/model/predictors/cross_products.h"
#include "worker/model/predictors/design.h"

namespace emfold {

// Returns an error that names the constant or collinear predictors, if there are any. `sums` has
// the layout of `products`, and any weights that are nowhere 0 will do. Levels with no rows are
// passed over. So is everything, if the coefficients are held or have a prior. `outcome` names what
// is predicted, such as "the components".
absl::Status CheckPredictors(const Design& design, const LinearLayout& layout,
                             const CrossProducts& products, const double* sums,
                             const Member& pooled, const std::string& outcome);

// For a node whose statistics have no weight.
std::string WarnOfNoCompleteRow(const std::string& outcome);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_PREDICTORS_COLLINEARITY_H_
