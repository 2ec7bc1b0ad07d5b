// Loads the --future of `forecast`, which may be anything that DATA may be.
#ifndef EMFOLD_CLIENT_CLI_COMMANDS_FUTURE_DATA_H_
#define EMFOLD_CLIENT_CLI_COMMANDS_FUTURE_DATA_H_

#include <string>

#include "client/cli/commands/connection.h"

namespace emfold {

// Refuses a --future that cannot work, before any service is started for it.
absl::Status CheckFuture(const Arguments& arguments);

// Returns the id or name of the future's dataset. Its layout is detected afresh. Its cells are
// read, and its rows are ordered, like those of the dataset `history`.
absl::StatusOr<std::string> ProvideFuture(Connection& connection, const Arguments& arguments,
                                          const std::string& history);

}  // namespace emfold

#endif  // EMFOLD_CLIENT_CLI_COMMANDS_FUTURE_DATA_H_
