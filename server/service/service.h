// The service as rank 0 runs it. `main` calls RunService there, while the other ranks wait for its
// commands.
#ifndef EMFOLD_SERVER_SERVICE_SERVICE_H_
#define EMFOLD_SERVER_SERVICE_SERVICE_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "proto/cpp/settings/service_options.h"
#include "server/cluster/cluster.h"
#include "server/service/supervisor_link.h"
#include "worker/comm/transport.h"

namespace emfold {

struct ServerOptions : ServiceOptions {
  // With --ephemeral: where to keep the state, so that it survives when the supervisor restarts
  // crashed ranks.
  std::string crash_dir;
};

// Opens the state directory, resumes unfinished jobs, and serves calls until it is asked to stop.
// Then it drains the jobs and returns.
absl::Status RunService(Transport& transport, const std::vector<std::string>& hosts,
                        RankLimits limits, const ServerOptions& options,
                        const SupervisorLink& supervisor_link);

}  // namespace emfold

#endif  // EMFOLD_SERVER_SERVICE_SERVICE_H_
