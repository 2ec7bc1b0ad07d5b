// Names some of a model's values for a message, such as the warning that they are not identified.
#ifndef EMFOLD_WORKER_MODEL_UNCERTAINTY_PARAMETER_NAMES_H_
#define EMFOLD_WORKER_MODEL_UNCERTAINTY_PARAMETER_NAMES_H_

#include <string>
#include <vector>

#include "worker/model/compiled/model.h"

namespace emfold {

// `is_named` is laid out like the parameters. Returns one name, such as "mean of gaussian(x) in
// component 1", for each parameter that has such a value, and for slopes one for each term.
std::vector<std::string> NameParameters(const Model& model, const std::vector<bool>& is_named);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_UNCERTAINTY_PARAMETER_NAMES_H_
