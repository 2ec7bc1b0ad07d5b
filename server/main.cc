// emfold-server: one binary for every rank. Rank 0 answers clients and leads the others.
#include <malloc.h>

#include <algorithm>
#include <iostream>
#include <sstream>
#include <string>
#include <thread>

#include "proto/support/service_flags.h"
#include "proto/support/status.h"
#include "proto/support/stop_signals.h"
#include "proto/support/temporary_directory.h"
#include "proto/support/text.h"
#include "server/rpc/front_end.h"
#include "server/stop_request.h"
#include "server/store/memory_catalog.h"
#include "spdlog/sinks/stdout_sinks.h"
#include "spdlog/spdlog.h"
#include "worker/base/cores.h"
#include "worker/comm/mpi_transport.h"

namespace emfold {
namespace {

struct Flags : ServiceOptions {
  bool quiet = false;
  bool stop_with_stdin = false;
};

std::string WithPort(const std::string& address, int port) {
  if (absl::StartsWith(address, "unix:")) return address;
  return absl::StrCat(address.substr(0, address.rfind(':') + 1), port);
}

absl::Status Lead(Transport& transport, const Flags& flags) {
  spdlog::set_default_logger(spdlog::stderr_logger_mt("emfold"));
  spdlog::set_pattern("%Y-%m-%d %H:%M:%S.%e %v");
  spdlog::set_level(flags.quiet ? spdlog::level::warn : spdlog::level::info);

  Metrics metrics(transport.ranks());
  Cluster cluster(transport, flags.threads,
                  [&metrics](const CommandReport& report) { metrics.ObserveCommand(report); });
  EMFOLD_ASSIGN_OR_RETURN(const auto spool, TemporaryDirectory::Create(flags.state_dir));
  const auto catalog = MakeMemoryCatalog(
      [&metrics](v1::JobState from, v1::JobState to) { metrics.MoveJob(from, to); });
  const Backend backend = {.cluster = cluster,
                           .catalog = *catalog,
                           .metrics = metrics,
                           .scheduler = std::make_shared<Scheduler>(*catalog),
                           .spool = spool->path(),
                           .data_root = flags.data_root};
  int metrics_port = 0;
  if (flags.metrics_listen != "off") {
    EMFOLD_ASSIGN_OR_RETURN(metrics_port, metrics.Serve(flags.metrics_listen));
  }
  EMFOLD_ASSIGN_OR_RETURN(const auto front_end, FrontEnd::Start(backend, flags.listen));

  spdlog::info("emfold {} started: {}, {} on rank 0, {}", EMFOLD_VERSION,
               Counted(cluster.ranks(), "rank"), Counted(flags.threads, "thread"),
               cluster.instruction_set());
  // Scripts wait for these lines, and read the ports from them.
  if (metrics_port != 0) {
    std::cout << "metrics on http://" << WithPort(flags.metrics_listen, metrics_port)
              << "/metrics\n";
  }
  std::cout << "listening on " << WithPort(flags.listen, front_end->port()) << '\n' << std::flush;

  const std::jthread stopper([&] {
    AwaitStopRequest(flags.stop_with_stdin);
    spdlog::info("stopping");
    backend.scheduler->Drain();
    front_end->Stop();
    backend.scheduler->Stop();
  });
  backend.scheduler->Run();
  return absl::OkStatus();
}

int Main(int argc, char** argv) {
  // Otherwise each of gRPC's threads would keep a heap as large as the largest call that it served.
  // The threads that compute allocate too seldom to queue for the one heap.
  mallopt(M_ARENA_MAX, 1);  // NOLINT(concurrency-mt-unsafe): no other thread exists yet.
  BlockStopSignals();
  MpiTransport transport;

  Flags flags;
  CLI::App app("The emfold service. Run it alone, or on every rank under mpirun.", "emfold-server");
  AddServiceFlags(app, flags);
  app.add_flag("--quiet", flags.quiet, "Log no progress");
  app.add_flag("--stop-with-stdin", flags.stop_with_stdin, "Stop when standard input closes");
  app.set_version_flag("--version", "emfold-server " EMFOLD_VERSION);
  app.footer("Example:\n  mpirun --hostfile hosts --bind-to none emfold-server");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (transport.rank() == 0) app.exit(error);
    return error.get_exit_code() == 0 ? 0 : 2;
  }
  if (flags.threads == 0)
    flags.threads = std::max(1, UsableCores() / transport.ranks_on_this_host());

  if (transport.rank() != 0) {
    ServeRankZero(transport, flags.threads);
    return 0;
  }
  const absl::Status status = Lead(transport, flags);
  if (!status.ok()) std::cerr << "emfold-server: " << status.message() << '\n';
  return status.ok() ? 0 : 1;
}

}  // namespace
}  // namespace emfold

// NOLINTNEXTLINE(bugprone-exception-escape): what is left to throw is fatal.
int main(int argc, char** argv) { return emfold::Main(argc, argv); }
