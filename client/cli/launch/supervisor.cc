#include "client/cli/launch/supervisor.h"

#include <poll.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <iostream>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "client/cli/launch/launch.h"
#include "client/cli/launch/world.h"
#include "proto/cpp/settings/log.h"
#include "proto/cpp/support/temporary_directory.h"

namespace emfold {
namespace {

// The wait before a restart doubles each time, until the service stays up for kSteadyTime.
constexpr absl::Duration kShortestWait = absl::Milliseconds(100);
constexpr absl::Duration kLongestWait = absl::Seconds(30);
constexpr absl::Duration kSteadyTime = absl::Seconds(2);

// NOLINTBEGIN(concurrency-mt-unsafe): the supervisor has one thread.
// Unsets the EMFOLD_ variables. The flags already hold their values, and a private service must not
// pick up settings that were meant for a running one.
void ForgetSettingsInEnvironment() {
  std::vector<std::string> names;
  for (const char* const* entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (text.starts_with("EMFOLD_")) names.push_back(text.substr(0, text.find('=')));
  }
  for (const std::string& name : names) unsetenv(name.c_str());
}
// NOLINTEND(concurrency-mt-unsafe)

class Supervisor {
 public:
  Supervisor(SupervisedService service, std::filesystem::path folder)
      : service_(std::move(service)), folder_(std::move(folder)) {
    if (service_.is_private) {
      service_.flags.insert(service_.flags.end(),
                            {"--listen=unix:" + (folder_ / "socket").string(),
                             "--metrics-listen=off", "--ephemeral", "--quiet"});
    } else if (service_.options.ephemeral) {
      service_.flags.push_back("--crash-dir=" + (folder_ / "state").string());
    }
  }

  int Run() {
    for (absl::Duration wait = kShortestWait;; wait = std::min(2 * wait, kLongestWait)) {
      ready_at_ = absl::InfiniteFuture();
      const WorldEnd end = RunOneWorld();
      if (end.was_stopped) return 0;
      // A service that never started has a fault in its settings, which no restart will mend.
      if (service_.is_private || !has_served_) {
        if (!end.has_complained) std::cerr << "emfold: the service " << end.fate << '\n';
        return 1;
      }
      if (absl::Now() - ready_at_ > kSteadyTime) wait = kShortestWait;
      LogWarning(
          absl::StrCat("the service ", end.fate, "; restarting in ", absl::FormatDuration(wait)));
      pollfd supervisor_link = {.fd = service_.supervisor_link};
      if (poll(&supervisor_link, 1, static_cast<int>(absl::ToInt64Milliseconds(wait))) > 0)
        return 0;
    }
  }

 private:
  WorldEnd RunOneWorld() {
    absl::StatusOr<Launch> launch = PrepareLaunch(service_.options);
    if (!launch.ok())
      return {.fate = absl::StrCat("could not be started: ", launch.status().message())};
    std::vector<std::string>& command = launch->command;
    command.emplace_back("--supervised");
    command.insert(command.end(), service_.flags.begin(), service_.flags.end());
    // The launch gets its own TMPDIR, so that whatever killed ranks leave there is removed.
    const auto session = TemporaryDirectory::Create(folder_);
    launch->environment["TMPDIR"] = session.ok() ? (*session)->path() : folder_;
    return RunWorld({.command = command,
                     .environment = launch->environment,
                     .supervisor_link = service_.supervisor_link,
                     // The other ranks name a silent rank 0 after one and a half times the timeout.
                     .silence = 2 * service_.options.rank_timeout,
                     .grace = service_.is_private ? absl::Milliseconds(2500) : absl::Seconds(20),
                     .relay = [this](const std::string& line) { Relay(line); }});
  }

  // Passes on the addresses that the service announces, and adds them to its flags. After a restart
  // it then takes the same ports, so only the first launch's lines are passed on.
  void Relay(const std::string& line) {
    if (line.starts_with(kListenAnnouncement)) ready_at_ = absl::Now();
    if (has_served_) return;
    for (const auto& [announcement, flag] : {std::pair(kMetricsAnnouncement, "--metrics-listen="),
                                             {kHealthAnnouncement, "--health-listen="},
                                             {kListenAnnouncement, "--listen="}}) {
      absl::string_view address = line;
      if (!absl::ConsumePrefix(&address, announcement)) continue;
      if (absl::ConsumePrefix(&address, "http://")) absl::ConsumeSuffix(&address, "/metrics");
      service_.flags.push_back(absl::StrCat(flag, address));
    }
    has_served_ = line.starts_with(kListenAnnouncement);
    const std::string text = line + "\n";
    [[maybe_unused]] const ssize_t written = write(service_.output, text.data(), text.size());
  }

  SupervisedService service_;
  std::filesystem::path folder_;
  bool has_served_ = false;
  absl::Time ready_at_;
};

std::filesystem::path ParentOfPrivateFolder() {
  std::error_code error;
  std::filesystem::path parent = std::filesystem::temp_directory_path(error);
  // A socket's path, which lies in the folder, holds only about 100 bytes.
  if (error || parent.native().size() > 70) parent = "/tmp";
  // mpirun keeps some megabytes there, and the service must start on a full disk.
  constexpr uintmax_t kMinRoom = 20'000'000;
  const bool is_full = std::filesystem::space(parent, error).available < kMinRoom;
  return is_full && access("/dev/shm", W_OK) == 0 ? "/dev/shm" : parent;
}

}  // namespace

int Supervise(SupervisedService service) {
  // Start a new session, so that Ctrl-C and a kill of the process group reach only the command.
  setsid();
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  sigset_t child_ended;
  sigemptyset(&child_ended);
  sigaddset(&child_ended, SIGCHLD);
  std::signal(SIGCHLD, SIG_DFL);
  pthread_sigmask(SIG_BLOCK, &child_ended, nullptr);
  ConfigureLog(service.options.log_format == "json", service.options.quiet);
  ForgetSettingsInEnvironment();

  const auto folder = TemporaryDirectory::Create(ParentOfPrivateFolder());
  if (!folder.ok()) {
    std::cerr << "emfold: " << folder.status().message() << "; set TMPDIR to a writable folder\n";
    return 1;
  }
  return Supervisor(std::move(service), (*folder)->path()).Run();
}

}  // namespace emfold
