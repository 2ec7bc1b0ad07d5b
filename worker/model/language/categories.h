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

// Gives each node of labels of an expanded spec the labels of its data, and of every node that
// shares its key. Numbers come first, by value, and then text. Labels that a node does not list go
// after those that it does, with a small share of any starting probabilities.
absl::Status AddCategories(const LabelSource& labels_of, v1::ModelSpec& spec);

// Names the root's components after the labels of a column, in the same order, after any names that
// they have already.
absl::Status NameComponents(const LabelSource& labels_of, const std::string& column,
                            v1::ModelSpec& root);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_LANGUAGE_CATEGORIES_H_
