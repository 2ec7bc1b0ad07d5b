// Fills in the labels that a spec takes from its data: the categories of families such as
// categorical, and the names of components under `fit --labels`. Fits and updates call these after
// Expand, since the number of categories sets the size of the parameters.
#ifndef EMFOLD_WORKER_MODEL_LANGUAGE_CATEGORIES_H_
#define EMFOLD_WORKER_MODEL_LANGUAGE_CATEGORIES_H_

#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "emfold/v1/model.pb.h"

namespace emfold {

// The labels that a column holds.
using LabelSource =
    std::function<absl::StatusOr<std::vector<std::string>>(const std::string& column)>;

// Gives each node that reads labels the labels of its column, and of the columns of any nodes with
// the same key. Numbers come first, by value, and then text. New labels go after those that the
// node already lists, and take a small share of any starting probabilities.
//
// It also gives its levels, in the same order, to each factor that has none. A factor that has some
// keeps just those.
absl::Status AddCategories(const LabelSource& labels_of, v1::ModelSpec& spec);

// Gives each factor the labels of its column as its levels, and moves any starting values to match.
// One that lists some keeps them if `keeps_listed` is set, or if its coefficients are fixed.
absl::Status TakeLevels(const LabelSource& labels_of, bool keeps_listed, v1::ModelSpec& spec);

// Names the root's components after the labels of a column, in the same order, after any names that
// they have already.
absl::Status NameComponents(const LabelSource& labels_of, const std::string& column,
                            v1::ModelSpec& root);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_LANGUAGE_CATEGORIES_H_
