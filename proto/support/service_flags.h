// The flags that `emfold-server` and `emfold serve` share.
#ifndef EMFOLD_PROTO_SUPPORT_SERVICE_FLAGS_H_
#define EMFOLD_PROTO_SUPPORT_SERVICE_FLAGS_H_

#include <string>

#include "CLI/CLI.hpp"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "proto/support/service_options.h"

namespace emfold {

inline constexpr int kMostThreads = 1024;

// Empty if the address is HOST:PORT, and otherwise the complaint.
inline std::string CheckHostAndPort(const std::string& address) {
  const size_t colon = address.rfind(':');
  int port = -1;
  if (colon != std::string::npos && colon > 0 &&
      absl::SimpleAtoi(address.substr(colon + 1), &port) && port >= 0 && port <= 65535) {
    return "";
  }
  return address + " is not HOST:PORT; write it like 127.0.0.1:50051";
}

inline std::string CheckServiceAddress(const std::string& address) {
  return absl::StartsWith(address, "unix:") ? "" : CheckHostAndPort(address);
}

inline CLI::Option* AddThreadsFlag(CLI::App& app, int& threads) {
  return app.add_option("--threads", threads, "Threads for each rank [the cores, shared out]")
      ->check(CLI::Range(1, kMostThreads).description(""))
      ->type_name("N");
}

inline void AddServiceFlags(CLI::App& app, ServiceOptions& flags) {
  app.add_option("--listen", flags.listen,
                 "Where to answer gRPC; port 0 picks a free one [" + flags.listen + "]")
      ->check(CheckServiceAddress)
      ->type_name("HOST:PORT");
  app.add_option("--metrics-listen", flags.metrics_listen,
                 "Where to serve /metrics, or \"off\" [" + flags.metrics_listen + "]")
      ->check([](const std::string& address) {
        return address == "off" ? "" : CheckHostAndPort(address);
      })
      ->type_name("HOST:PORT");
  app.add_option("--state-dir", flags.state_dir,
                 "Where rank 0 keeps scored rows while it runs [a temporary folder]")
      ->type_name("DIR");
  app.add_option("--data-root", flags.data_root,
                 "A folder that every rank sees, for `load --remote` [none]")
      ->check(CLI::ExistingDirectory.description(""))
      ->type_name("DIR");
  AddThreadsFlag(app, flags.threads);
}

}  // namespace emfold

#endif  // EMFOLD_PROTO_SUPPORT_SERVICE_FLAGS_H_
