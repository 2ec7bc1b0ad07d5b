#include "client/cli/local_service.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "client/cli/guardian.h"

namespace emfold {
namespace {

std::string ServerProgram() {
  std::error_code error;
  const auto beside =
      std::filesystem::read_symlink("/proc/self/exe", error).replace_filename("emfold-server");
  return std::filesystem::exists(beside, error) ? beside.string() : "emfold-server";
}

// Defaults, which the user's own environment overrides.
// NOLINTBEGIN(concurrency-mt-unsafe): the guardian has one thread.
void ConfigureOpenMpi() {
  // Shared memory only: it starts fastest, and the ranks open no ports.
  setenv("OMPI_MCA_pml", "ob1", 0);
  setenv("OMPI_MCA_btl", "self,vader", 0);
  // Containers forbid the system call behind the default.
  setenv("OMPI_MCA_btl_vader_single_copy_mechanism", "none", 0);
  // With more ranks than cores, spinning makes a round 400 times slower.
  setenv("OMPI_MCA_mpi_yield_when_idle", "1", 0);
  if (geteuid() == 0) {
    setenv("OMPI_ALLOW_RUN_AS_ROOT", "1", 0);
    setenv("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1", 0);
  }
}
// NOLINTEND(concurrency-mt-unsafe)

std::vector<std::string> CommandFor(int ranks, const ServiceOptions& options, bool quiet) {
  std::vector<std::string> command;
  if (ranks > 1) {
    // Left to itself, mpirun would bind each of two ranks to one core.
    command = {"mpirun", "--quiet",          "--bind-to",
               "none",   "--host",           absl::StrCat("localhost:", ranks),
               "-n",     absl::StrCat(ranks)};
  }
  command.insert(command.end(), {ServerProgram(), "--stop-with-stdin", "--listen", options.listen,
                                 "--metrics-listen", options.metrics_listen});
  if (!options.state_dir.empty()) command.insert(command.end(), {"--state-dir", options.state_dir});
  if (!options.data_root.empty()) command.insert(command.end(), {"--data-root", options.data_root});
  if (options.threads > 0)
    command.insert(command.end(), {"--threads", absl::StrCat(options.threads)});
  if (quiet) command.emplace_back("--quiet");
  return command;
}

}  // namespace

absl::StatusOr<std::unique_ptr<LocalService>> LocalService::StartPublic(int ranks,
                                                                        ServiceOptions options) {
  return Start(ranks, std::move(options), /*is_private=*/false);
}

absl::StatusOr<std::unique_ptr<LocalService>> LocalService::StartPrivate(int ranks, int threads) {
  return Start(ranks, {.metrics_listen = "off", .threads = threads}, /*is_private=*/true);
}

absl::StatusOr<std::unique_ptr<LocalService>> LocalService::Start(int ranks, ServiceOptions options,
                                                                  bool is_private) {
  std::unique_ptr<LocalService> service(new LocalService());
  std::array<int, 2> lifeline = {-1, -1};
  std::array<int, 2> output = {-1, -1};
  if (pipe2(lifeline.data(), O_CLOEXEC) == 0 &&
      (!is_private || pipe2(output.data(), O_CLOEXEC) == 0)) {
    service->guardian_ = fork();
  }
  if (service->guardian_ == 0) {
    close(lifeline[1]);
    if (ranks > 1) ConfigureOpenMpi();
    const auto command = [&](const std::filesystem::path& folder) {
      if (is_private) options.listen = "unix:" + (folder / "socket").string();
      return CommandFor(ranks, options, is_private);
    };
    std::_Exit(Guard({.command = command, .lifeline = lifeline[0], .output = output[1]}));
  }
  service->lifeline_ = lifeline[1];
  service->output_ = output[0];
  close(lifeline[0]);
  close(output[1]);
  if (service->guardian_ < 0) {
    return absl::ResourceExhaustedError(
        "cannot start the service: too many processes or open files");
  }
  return service;
}

LocalService::~LocalService() {
  AskToStop();
  AwaitEnd();
  close(output_);
}

absl::StatusOr<std::string> LocalService::AwaitAddress() const {
  std::string line;
  for (char character = 0; read(output_, &character, 1) == 1;) {
    line += character;
    if (character != '\n') continue;
    absl::string_view address = absl::StripAsciiWhitespace(line);
    if (absl::ConsumePrefix(&address, "listening on ")) return std::string(address);
    line.clear();
  }
  return absl::UnavailableError("the private service did not start");
}

void LocalService::AskToStop() { close(lifeline_.exchange(-1)); }

bool LocalService::AwaitEnd() {
  int status = 0;
  if (guardian_ > 0) waitpid(std::exchange(guardian_, -1), &status, 0);
  return status == 0;
}

}  // namespace emfold
