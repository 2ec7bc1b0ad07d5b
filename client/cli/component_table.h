#ifndef EMFOLD_CLIENT_CLI_COMPONENT_TABLE_H_
#define EMFOLD_CLIENT_CLI_COMPONENT_TABLE_H_

#include <string>

#include "emfold/v1/model.pb.h"

namespace emfold {

// A fitted model's main parameters, with a column for each component. It leaves out covariances,
// rare categories and whatever would not fit on a screen, and says so.
std::string ComponentTable(const v1::ModelSpec& model);

}  // namespace emfold

#endif  // EMFOLD_CLIENT_CLI_COMPONENT_TABLE_H_
