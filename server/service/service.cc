#include "server/service/service.h"

#include <algorithm>
#include <memory>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "proto/cpp/api/status.h"
#include "proto/cpp/settings/log.h"
#include "proto/cpp/support/temporary_directory.h"
#include "proto/cpp/support/text.h"
#include "server/fit/strata/stratum_work.h"
#include "server/jobs/maintenance.h"
#include "server/rpc/front_end.h"
#include "server/store/catalog/stamps.h"
#include "worker/base/memory.h"

namespace emfold {
namespace {

// The cache of stored models may take 1/16 of rank 0's memory limit, on top of that limit.
constexpr int64_t kShareOfLimitForModels = 16;

std::string WithPort(const std::string& address, int port) {
  if (absl::StartsWith(address, "unix:")) return address;
  return absl::StrCat(address.substr(0, address.rfind(':') + 1), port);
}

bool AreAllSame(const std::vector<std::string>& hosts) {
  return std::ranges::count(hosts, hosts[0]) == std::ssize(hosts);
}

// Owns the parts of the service. The members are declared in the order of their dependencies.
class Service {
 public:
  Service(Transport& transport, const std::vector<std::string>& hosts, RankLimits limits,
          const ServerOptions& options)
      : options_(options),
        hosts_(hosts),
        metrics_(transport.ranks(), options.metrics_names),
        turns_([this](const std::string& name, int64_t step) { directory_->NoteTurn(name, step); }),
        cluster_(
            transport, limits,
            {.observe = [this](const CommandReport& report) { metrics_.ObserveCommand(report); },
             .give_way = [this] { return turns_.GiveWay(); },
             .work_on_stratum = WorkOnStratum}) {
    cluster_.memory().set_claimant([this] { return turns_.claimant(); });
  }

  absl::Status Run(const SupervisorLink& supervisor_link) {
    EMFOLD_ASSIGN_OR_RETURN(const std::unique_ptr<FrontEnd> front_end, FrontEnd::Start(options_));
    if (front_end->health_port() != 0)
      LogInfo("answering probes on " + WithPort(options_.health_listen, front_end->health_port()));
    EMFOLD_RETURN_IF_ERROR(OpenState());
    Residency residency(cluster_, catalog_->datasets(), metrics_,
                        {.directory = *directory_, .data_root = options_.data_root});
    EMFOLD_RETURN_IF_ERROR(residency.CheckDataRoot());
    const Backend backend = {.cluster = cluster_,
                             .turns = turns_,
                             .residency = residency,
                             .directory = *directory_,
                             .catalog = *catalog_,
                             .metrics = metrics_,
                             .durability = durability()};
    Lifecycle lifecycle(backend, {.running = options_.max_running, .queued = options_.max_queued});
    const absl::Cleanup stop_listening = [&] {
      front_end->StopListening();
      metrics_.StopServing();
    };
    int metrics_port = 0;
    if (options_.metrics_listen != "off") {
      EMFOLD_ASSIGN_OR_RETURN(metrics_port, metrics_.Serve(options_.metrics_listen, [&] {
        return Metrics::Snapshot{.status = Describe(lifecycle),
                                 .disk_bytes = static_cast<int64_t>(directory_->Space().capacity),
                                 .is_ready = front_end->is_ready()};
      }));
    }
    EMFOLD_RETURN_IF_ERROR(
        front_end->Listen(backend, lifecycle, loans_.get(), [&] { return Describe(lifecycle); }));

    LogStart();
    directory_->NoteTurn("", 0);
    EMFOLD_RETURN_IF_ERROR(lifecycle.Recover());
    const Maintenance maintenance(backend, lifecycle, options_.retention);
    front_end->SetReady(true);
    AnnounceAddresses(metrics_port, *front_end);

    supervisor_link.AwaitStopRequest();
    LogInfo("draining");
    front_end->SetReady(false);
    lifecycle.Drain(/*state_lives_on=*/durability() == Durability::kEverything);
    turns_.Close(Stopping());
    return absl::OkStatus();
  }

 private:
  Durability durability() const {
    if (!options_.state_dir.empty()) return Durability::kEverything;
    return options_.crash_dir.empty() ? Durability::kNothing : Durability::kCrashes;
  }

  absl::Status OpenState() {
    std::filesystem::path path =
        options_.state_dir.empty() ? options_.crash_dir : options_.state_dir;
    if (path.empty()) {
      EMFOLD_ASSIGN_OR_RETURN(temporary_, TemporaryDirectory::Create());
      path = temporary_->path();
    }
    EMFOLD_ASSIGN_OR_RETURN(
        directory_, StateDirectory::Open(path, {.syncs = durability() == Durability::kEverything}));
    EMFOLD_ASSIGN_OR_RETURN(
        catalog_,
        Catalog::Open(*directory_, cluster_.memory().limits()[0] / kShareOfLimitForModels,
                      [this](v1::JobState from, v1::JobState to) { metrics_.MoveJob(from, to); }));
    return absl::OkStatus();
  }

  void LogStart() const {
    LogInfo(absl::StrCat("emfold ", EMFOLD_VERSION, " started: ", Counted(cluster_.ranks(), "rank"),
                         ", with ", Counted(cluster_.threads_of_ranks()[0], "thread"), " and ",
                         FormatBytes(static_cast<double>(cluster_.memory().limits()[0])),
                         " on rank 0, ", cluster_.instruction_set()));
    if (const auto& crash = directory_->crash())
      LogWarning(crash->culprit.empty()
                     ? "the last world crashed"
                     : "the last world crashed during the turn of " + crash->culprit);
    LogInfo(options_.ephemeral ? "--ephemeral: datasets, jobs and models will go when it stops"
                               : "keeping its state in " + Printable(options_.state_dir));
    if (options_.memory_limit > UsableMemory())
      LogWarning("--memory-limit is over the " + FormatBytes(static_cast<double>(UsableMemory())) +
                 " that rank 0 can have");
    if (options_.insecure)
      LogWarning("--insecure: the port is guarded only as far as the other flags say");
  }

  // Scripts wait for the last of these lines, and read the ports from them.
  void AnnounceAddresses(int metrics_port, const FrontEnd& front_end) const {
    if (metrics_port != 0)
      Announce(absl::StrCat(kMetricsAnnouncement, "http://",
                            WithPort(options_.metrics_listen, metrics_port), "/metrics"));
    if (front_end.health_port() != 0)
      Announce(kHealthAnnouncement + WithPort(options_.health_listen, front_end.health_port()));
    Announce(kListenAnnouncement + WithPort(options_.listen, front_end.port()));
  }

  v1::ServiceStatus Describe(const Lifecycle& lifecycle) const {
    v1::ServiceStatus status;
    status.set_version(EMFOLD_VERSION);
    *status.mutable_start_time() = start_time_;
    status.set_restarts(catalog_->restarts());
    status.set_instruction_set(cluster_.instruction_set());
    const Scheduler::Counts jobs = lifecycle.counts();
    status.set_queued_jobs(jobs.queued);
    status.set_running_jobs(jobs.running);
    status.set_durable(durability() == Durability::kEverything);
    status.set_state_disk_free_bytes(static_cast<int64_t>(directory_->Space().available));
    if (loans_ != nullptr) {
      loans_->Tidy();
      status.set_loan_desk(loans_->name());
    }
    const RankBytes claimed = cluster_.memory().claimed();
    for (int number = 0; number < cluster_.ranks(); ++number) {
      v1::RankStatus& rank = *status.add_ranks();
      rank.set_rank(number);
      rank.set_host(hosts_[number]);
      rank.set_threads(cluster_.threads_of_ranks()[number]);
      rank.set_memory_limit_bytes(cluster_.memory().limits()[number]);
      rank.set_memory_claimed_bytes(claimed[number]);
      metrics_.DescribeRank(rank);
    }
    return status;
  }

  const ServerOptions& options_;
  const std::vector<std::string>& hosts_;
  const google::protobuf::Timestamp start_time_ = Now();
  // Only ranks on this machine can read a file that is lent to rank 0.
  const std::unique_ptr<LoanDesk> loans_ = AreAllSame(hosts_) ? LoanDesk::Open() : nullptr;
  Metrics metrics_;
  Turns turns_;
  Cluster cluster_;
  std::unique_ptr<TemporaryDirectory> temporary_;
  std::unique_ptr<StateDirectory> directory_;
  std::unique_ptr<Catalog> catalog_;
};

}  // namespace

absl::Status RunService(Transport& transport, const std::vector<std::string>& hosts,
                        RankLimits limits, const ServerOptions& options,
                        const SupervisorLink& supervisor_link) {
  return Service(transport, hosts, limits, options).Run(supervisor_link);
}

}  // namespace emfold
