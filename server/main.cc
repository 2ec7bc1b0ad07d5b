// emfold-server: one binary for every rank. Rank 0 answers clients and leads the others.

#include <malloc.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <memory>

#include "CLI/CLI.hpp"
#include "absl/cleanup/cleanup.h"
#include "proto/cpp/api/status.h"
#include "proto/cpp/settings/default_state.h"
#include "proto/cpp/settings/log.h"
#include "proto/cpp/settings/mpi_query.h"
#include "proto/cpp/settings/service_flags.h"
#include "proto/cpp/support/stop_signals.h"
#include "proto/cpp/support/text.h"
#include "server/fit/strata/stratum_work.h"
#include "server/service/service.h"
#include "worker/base/cores.h"
#include "worker/base/fatal_error.h"
#include "worker/base/memory.h"
#include "worker/base/scratch_space.h"
#include "worker/comm/collectives.h"
#include "worker/comm/mpi_library.h"
#include "worker/comm/watchdog.h"
#include "worker/load/shuffle_plan.h"

namespace emfold {
namespace {

struct Flags : ServerOptions {
  bool stop_with_stdin = false;
  bool supervised = false;

  SupervisorLink::Input input() const {
    if (supervised) return SupervisorLink::Input::kSupervisor;
    return stop_with_stdin ? SupervisorLink::Input::kStopsAtEnd : SupervisorLink::Input::kNothing;
  }
};

absl::Status Complete(CLI::App& app, Flags& flags) {
  EMFOLD_RETURN_IF_ERROR(CompleteServiceFlags(app, flags));
  if (flags.needs_default_state_dir()) {
    EMFOLD_ASSIGN_OR_RETURN(flags.state_dir, ClaimDefaultStateDir(flags.listen));
  }
  return absl::OkStatus();
}

// Rank 0 parses the flags. Returns the settings that it broadcasts to the other ranks.
RankSettings ReadFlags(int argc, char** argv, Flags& flags) {
  CLI::App app("The emfold service. Run it alone, or on every rank under mpirun.", "emfold-server");
  app.get_formatter()->column_width(32);
  AddServiceFlags(app, flags, /*launches=*/false);
  app.add_flag("--stop-with-stdin", flags.stop_with_stdin, "Stop when standard input closes");
  // `emfold` passes these two when it starts the server. The help leaves them out.
  app.add_flag("--supervised", flags.supervised)->group("");
  app.add_option("--crash-dir", flags.crash_dir)->group("");
  app.set_version_flag("--version", "emfold-server " EMFOLD_VERSION);
  app.footer("Example:\n  mpirun --hostfile hosts --bind-to none emfold-server --state-dir state");
  RankSettings settings;
  try {
    app.parse(argc, argv);
    if (const absl::Status status = Complete(app, flags); !status.ok()) {
      std::cerr << "emfold-server: " << status.message() << '\n';
      settings.set_exit_status(2);
    }
  } catch (const CLI::ParseError& error) {
    settings.set_exit_status(app.exit(error) == 0 ? 0 : 2);
  }
  settings.set_threads(flags.threads);
  settings.set_memory_limit(flags.memory_limit);
  if (!flags.scratch_dir.empty())
    settings.set_scratch_dir(std::filesystem::absolute(flags.scratch_dir).string());
  settings.set_timeout_seconds(absl::ToDoubleSeconds(flags.rank_timeout));
  settings.set_logs_json(flags.log_format == "json");
  return settings;
}

// The last quarter of the memory is for the program itself, its calls and its cache of models.
RankLimits LimitsOf(const RankSettings& settings, int ranks_on_host) {
  return {.threads = settings.threads() > 0 ? settings.threads()
                                            : std::max(1, UsableCores() / ranks_on_host),
          .memory_bytes = settings.memory_limit() > 0 ? settings.memory_limit()
                                                      : UsableMemory() / ranks_on_host / 4 * 3};
}

// Sets the size from which malloc maps a block by itself, and so returns it to the system when it
// is freed. glibc would let that grow to 32 MiB, which is quicker, but under a tight memory limit
// there is no room for the holes that smaller blocks leave in the heap.
void FitHeapTo(int64_t memory_limit) {
  constexpr int64_t kMiB = int64_t{1} << 20U;
  const auto large = static_cast<int>(std::clamp(memory_limit / 256, kMiB, 32 * kMiB));
  // NOLINTBEGIN(concurrency-mt-unsafe): no work has begun.
  mallopt(M_MMAP_THRESHOLD, large);
  mallopt(M_TRIM_THRESHOLD, 2 * large);
  // NOLINTEND(concurrency-mt-unsafe)
}

// Takes the rows' share out of `limits`. If any rank cannot use the folder, it fails on all.
absl::StatusOr<std::unique_ptr<ScratchSpace>> OpenScratch(MpiTransport& transport,
                                                          const RankSettings& settings,
                                                          RankLimits& limits) {
  if (settings.scratch_dir().empty()) return nullptr;
  auto scratch = ScratchSpace::Open(settings.scratch_dir(), limits.memory_bytes, limits.threads);
  if (scratch.ok()) {
    limits.memory_bytes = (*scratch)->bytes_left();
  } else {
    LogError(
        absl::StrCat("on ", transport.hosts()[transport.rank()], ", ", scratch.status().message()));
  }
  if (SumOverRanks(transport, scratch.ok() ? 0 : 1).total > 0)
    return absl::FailedPreconditionError("a rank has no scratch space");
  return scratch;
}

int Main(int argc, char** argv) {
  // The other flags are read only once MPI has started.
  if (argc == 2 && absl::string_view(argv[1]) == kPrintMpiFlag) {
    const MpiLibrary library = LoadedMpiLibrary();
    std::cout << library.path << '\n' << library.version << '\n';
    return 0;
  }
  // Otherwise each of gRPC's threads would keep a heap as large as the largest call that it served.
  // The threads that compute allocate too seldom to queue for the one heap.
  mallopt(M_ARENA_MAX, 1);  // NOLINT(concurrency-mt-unsafe): no other thread exists yet.
  // What gRPC logs also comes back as a status, in plainer words, and its traces would hold tokens.
  setenv("GRPC_VERBOSITY", "NONE", 1);  // NOLINT(concurrency-mt-unsafe): as above.
  // Keep new files private. A Unix socket has no access control but its mode.
  umask(S_IRWXG | S_IRWXO);
  BlockStopSignals();
  SetFatalErrorHandler([](const char* message) {
    std::cerr << "emfold-server: " << message << '\n';
    std::_Exit(1);
  });
  MpiTransport transport;
  // Ending the transport waits for every rank, and by then the watchdog has gone.
  constexpr unsigned kMaxSecondsToFinalise = 30;
  const absl::Cleanup limit_wait = [] { alarm(kMaxSecondsToFinalise); };

  Flags flags;
  std::string message =
      transport.rank() == 0 ? ReadFlags(argc, argv, flags).SerializeAsString() : "";
  Broadcast(transport, message);
  RankSettings settings;
  if (!settings.ParseFromString(message)) {
    LogError("rank 0's settings are unreadable; run one version of emfold on every host");
    return 1;
  }
  if (settings.has_exit_status()) return settings.exit_status();
  ConfigureLog(settings.logs_json(), flags.quiet);

  const auto watchdog =
      Watchdog::Start(transport, settings.timeout_seconds(), [&](int rank, double seconds) {
        LogError(absl::StrCat("rank ", rank, " on ", transport.hosts()[rank],
                              " has not answered rank ", transport.rank(), " for ",
                              FormatNumber(seconds),
                              " s, so it is stopped or cut off; ending the world"));
        if (flags.supervised) Announce(kLostLine);
        std::_Exit(1);
      });
  RankLimits limits = LimitsOf(settings, transport.ranks_on_this_host());
  FitHeapTo(limits.memory_bytes);
  const absl::StatusOr<std::unique_ptr<ScratchSpace>> scratch =
      OpenScratch(transport, settings, limits);
  if (!scratch.ok()) return 2;
  if (transport.rank() != 0) {
    ServeRankZero(transport, limits, WorkOnStratum);
    return 0;
  }
  if (watchdog == nullptr && transport.ranks() > 1)
    LogWarning("this MPI allows only one thread, so a rank that hangs will not be noticed");

  // The next world needs the state directory more than one without a supervisor needs to drain.
  const SupervisorLink supervisor_link(flags.input(), [] { std::_Exit(1); });
  const absl::Status status =
      RunService(transport, transport.hosts(), limits, flags, supervisor_link);
  if (!status.ok()) LogError(status.message());
  if (status.ok() && flags.supervised) Announce(kStoppedLine);
  return status.ok() ? 0 : 1;
}

}  // namespace

}  // namespace emfold

// NOLINTNEXTLINE(bugprone-exception-escape): what is left to throw is fatal.
int main(int argc, char** argv) { return emfold::Main(argc, argv); }
