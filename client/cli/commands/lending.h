#ifndef EMFOLD_CLIENT_CLI_COMMANDS_LENDING_H_
#define EMFOLD_CLIENT_CLI_COMMANDS_LENDING_H_

#include <optional>
#include <string>
#include <vector>

#include "client/cpp/client.h"

namespace emfold {

// Loads large files by lending them to a service on this machine, whose ranks then read them in
// parallel. Returns nothing if they must be uploaded instead.
std::optional<absl::StatusOr<v1::Dataset>> LoadByLending(Client& client,
                                                         v1::LoadDatasetRequest request,
                                                         const std::vector<std::string>& paths);

}  // namespace emfold

#endif  // EMFOLD_CLIENT_CLI_COMMANDS_LENDING_H_
