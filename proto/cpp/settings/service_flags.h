// Declares and checks the flags that `emfold-server` and `emfold serve` share. A setting comes from
// the command line, or else from an EMFOLD_ variable, or else from the --config file.
#ifndef EMFOLD_PROTO_CPP_SETTINGS_SERVICE_FLAGS_H_
#define EMFOLD_PROTO_CPP_SETTINGS_SERVICE_FLAGS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "proto/cpp/settings/service_options.h"
namespace CLI {
class App;
}  // namespace CLI

namespace emfold {

// A CLI11 validator: returns "" if the address is HOST:PORT or unix:PATH, and otherwise the error.
std::string CheckServiceAddress(const std::string& address);

// The ranks and their limits, for a command that may start a service of its own.
void AddPrivateServiceFlags(CLI::App& app, ServiceOptions& options);

// Adds all the settings of a service. `launches` adds --ranks and --hostfile, for `emfold serve`.
void AddServiceFlags(CLI::App& app, ServiceOptions& options, bool launches);

// Call after parsing. Takes what the flags left unset from the environment and then from the
// --config file, and checks that the settings agree with each other.
absl::Status CompleteServiceFlags(CLI::App& app, ServiceOptions& options);

// The settings that have been given, as arguments for `emfold-server`.
std::vector<std::string> ServerFlagsOf(const CLI::App& app);

}  // namespace emfold

#endif  // EMFOLD_PROTO_CPP_SETTINGS_SERVICE_FLAGS_H_
