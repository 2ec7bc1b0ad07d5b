#ifndef EMFOLD_PROTO_CPP_SETTINGS_SERVICE_OPTIONS_H_
#define EMFOLD_PROTO_CPP_SETTINGS_SERVICE_OPTIONS_H_

#include <cstdint>
#include <string>

#include "absl/time/time.h"

namespace emfold {

// The settings of a service, as service_flags.h reads them. docs/service.md describes each one.
struct ServiceOptions {
  std::string listen = "127.0.0.1:50051";
  // These two may be "off".
  std::string metrics_listen = "127.0.0.1:9464";
  std::string health_listen = "off";
  bool metrics_names = false;
  std::string state_dir;
  bool ephemeral = false;
  std::string data_root;

  // The limits of each rank. 0 divides what the host has among its ranks.
  int threads = 0;
  int64_t memory_limit = 0;
  std::string scratch_dir;
  absl::Duration rank_timeout = absl::Seconds(30);

  int max_running = 32;
  int max_queued = 10'000;
  int max_streams = 1000;
  absl::Duration retention = absl::Hours(7 * 24);

  std::string tls_cert;
  std::string tls_key;
  std::string client_ca;
  std::string token_file;
  bool allow_local_users = false;
  bool insecure = false;

  std::string log_format = "text";
  bool quiet = false;

  // Only for `emfold serve`. 0 ranks means one, or as many as the hostfile has slots.
  int ranks = 0;
  std::string hostfile;

  bool needs_default_state_dir() const { return state_dir.empty() && !ephemeral; }
};

// The lines that rank 0 and its supervisor exchange over standard input and output. The first three
// are followed by an address, and users' scripts read them too.
inline constexpr const char* kMetricsAnnouncement = "metrics on ";
inline constexpr const char* kHealthAnnouncement = "health on ";
inline constexpr const char* kListenAnnouncement = "listening on ";
// From rank 0, twice a second.
inline constexpr const char* kAliveLine = "alive";
// From rank 0, when it has drained because it was told to.
inline constexpr const char* kStoppedLine = "stopped";
// From rank 0, when it exits because another rank has stopped answering. mpirun may then wait for
// that host for ever.
inline constexpr const char* kLostLine = "lost";
// To rank 0: drain and stop. If its input ends without this, the supervisor or mpirun has died.
inline constexpr const char* kStopLine = "stop";

}  // namespace emfold

#endif  // EMFOLD_PROTO_CPP_SETTINGS_SERVICE_OPTIONS_H_
