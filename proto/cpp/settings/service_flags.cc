#include "proto/cpp/settings/service_flags.h"

#include <algorithm>
#include <array>
#include <map>

#include "CLI/CLI.hpp"
#include "absl/functional/function_ref.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "proto/cpp/api/loopback.h"
#include "proto/cpp/api/status.h"
#include "proto/cpp/settings/quantities.h"
#include "proto/cpp/settings/setting_sources.h"
#include "proto/cpp/support/text.h"

namespace emfold {
namespace {

constexpr const char* kGroup = "Settings";
constexpr const char* kPrivateGroup = "The private service, without --server";
constexpr int kMaxThreads = 1024;
constexpr int kMaxRanks = 4096;
constexpr int kMaxOfAnything = 1'000'000;

constexpr std::array kLauncherSettings = {"ranks", "hostfile"};

std::string CheckHostAndPort(const std::string& address) {
  const size_t colon = address.rfind(':');
  int port = -1;
  if (colon != std::string::npos && colon > 0 &&
      absl::SimpleAtoi(address.substr(colon + 1), &port) && port >= 0 && port <= 65535) {
    return "";
  }
  return address + " is not HOST:PORT; write it like 127.0.0.1:50051";
}

std::string CheckOptionalAddress(const std::string& address) {
  return address == "off" ? "" : CheckHostAndPort(address);
}

CLI::Option* AddCount(CLI::App& app, const char* name, int& count, int most,
                      const std::string& help) {
  return app.add_option(name, count, help)
      ->check(CLI::Range(1, most).description(""))
      ->type_name("N");
}

template <typename Quantity>
CLI::Option* AddQuantity(CLI::App& app, const char* name, Quantity& quantity,
                         absl::StatusOr<Quantity> (*parse)(absl::string_view), const char* least,
                         const char* help) {
  const auto store = [name, &quantity, parse, least](const std::string& text) {
    const absl::StatusOr<Quantity> parsed = parse(text);
    if (!parsed.ok()) throw CLI::ValidationError(name, std::string(parsed.status().message()));
    if (*parsed < *parse(least))
      throw CLI::ValidationError(name, text + " is under the least, " + least);
    quantity = *parsed;
  };
  return app.add_option_function<std::string>(name, store, help);
}

std::vector<CLI::Option*> AddRankLimits(CLI::App& app, ServiceOptions& options) {
  return {AddCount(app, "--threads", options.threads, kMaxThreads,
                   "Threads for each rank [the cores, shared out]"),
          AddQuantity(app, "--memory-limit", options.memory_limit, ParseBytes, "1MB",
                      "For each rank's data and jobs [75% of the memory, shared out]")
              ->type_name("SIZE"),
          app.add_option("--scratch-dir", options.scratch_dir,
                         "A folder on each host's disk, for rows that do not fit in memory [none]")
              ->type_name("DIR")};
}

std::vector<CLI::Option*> AddPlaces(CLI::App& app, ServiceOptions& options) {
  return {
      app.add_option("--listen", options.listen,
                     "Where to answer gRPC; port 0 picks a free one [" + options.listen + "]")
          ->check(CheckServiceAddress)
          ->type_name("HOST:PORT"),
      app.add_option("--metrics-listen", options.metrics_listen,
                     "Where to serve /metrics, or \"off\" [" + options.metrics_listen + "]")
          ->check(CheckOptionalAddress)
          ->type_name("HOST:PORT"),
      app.add_flag("--metrics-names", options.metrics_names,
                   "Show each fit's model name or summary in /metrics, which needs no token"),
      app.add_option("--health-listen", options.health_listen,
                     "Where to answer gRPC health probes, with no TLS or token [off]")
          ->check(CheckOptionalAddress)
          ->type_name("HOST:PORT"),
      app.add_option("--state-dir", options.state_dir,
                     "Where rank 0 keeps datasets, jobs and models [under ~/.local/state/emfold]")
          ->type_name("DIR"),
      app.add_flag("--ephemeral", options.ephemeral, "Keep nothing when the service stops"),
      app.add_option("--data-root", options.data_root,
                     "A folder that every rank sees, for `load --remote` [none]")
          ->type_name("DIR")};
}

std::vector<CLI::Option*> AddBounds(CLI::App& app, ServiceOptions& options) {
  return {
      AddCount(app, "--max-running", options.max_running, kMaxThreads,
               absl::StrCat("Jobs that take turns at once [", options.max_running, "]")),
      AddCount(app, "--max-queued", options.max_queued, kMaxOfAnything,
               absl::StrCat("Jobs that may wait [", options.max_queued, "]")),
      AddCount(app, "--max-streams", options.max_streams, kMaxOfAnything,
               absl::StrCat("Watchers and other streams of results [", options.max_streams, "]")),
      AddQuantity(app, "--retention", options.retention, ParseTimeSpan, "1s",
                  "How long finished jobs and unnamed models stay [7d]")
          ->type_name("TIME"),
      AddQuantity(app, "--rank-timeout", options.rank_timeout, ParseTimeSpan, "2s",
                  "How long a rank may be silent, from 2s [30s]")
          ->type_name("TIME")};
}

std::vector<CLI::Option*> AddAccess(CLI::App& app, ServiceOptions& options) {
  const auto file = [&app](const char* name, std::string& path, const char* help) {
    return app.add_option(name, path, help)
        ->check(CLI::ExistingFile.description(""))
        ->type_name("FILE");
  };
  return {file("--tls-cert", options.tls_cert, "The service's certificate chain, as PEM"),
          file("--tls-key", options.tls_key, "Its private key"),
          file("--client-ca", options.client_ca, "Require client certificates from this authority"),
          file("--token-file", options.token_file, "Require one of the tokens on its lines"),
          app.add_flag("--allow-local-users", options.allow_local_users,
                       "Admit every user of this machine, and not only this one and root"),
          app.add_flag("--insecure", options.insecure,
                       "Admit anyone if there is no token, and listen anywhere without TLS")};
}

std::vector<CLI::Option*> AddLogging(CLI::App& app, ServiceOptions& options) {
  return {app.add_option("--log-format", options.log_format, "text or json [text]")
              ->check(CLI::IsMember({"text", "json"}).description(""))
              ->type_name("KIND"),
          app.add_flag("--quiet", options.quiet, "Log only warnings and errors")};
}

std::vector<CLI::Option*> AddLaunching(CLI::App& app, ServiceOptions& options) {
  return {AddCount(app, "--ranks", options.ranks, kMaxRanks,
                   "Processes that share the rows [1, or the hostfile's slots]"),
          app.add_option("--hostfile", options.hostfile, "Run on these hosts, in mpirun's format")
              ->check(CLI::ExistingFile.description(""))
              ->type_name("FILE")};
}

absl::Status CheckAccess(const ServiceOptions& options) {
  if (options.tls_cert.empty() != options.tls_key.empty())
    return BadInput("--tls-cert and --tls-key belong together; give both");
  if (!options.client_ca.empty() && options.tls_cert.empty())
    return BadInput("--client-ca needs TLS; add --tls-cert and --tls-key");
  const bool is_guarded =
      !options.tls_cert.empty() && !(options.token_file.empty() && options.client_ca.empty());
  if (is_guarded || options.insecure || IsLoopback(options.listen)) return absl::OkStatus();
  return BadInput(
      "other machines could reach ", Printable(options.listen),
      "; give --tls-cert and --tls-key with either --token-file or --client-ca, or pass "
      "--insecure if you trust the whole network");
}

// Calls `read_source`, and resolves any conflict between --state-dir and --ephemeral. The two are
// one choice, which is made by the first source that has either.
absl::Status ChooseState(CLI::App& app, ServiceOptions& options,
                         absl::FunctionRef<absl::Status()> read_source) {
  const bool had_directory = !options.state_dir.empty();
  const bool was_ephemeral = options.ephemeral;
  EMFOLD_RETURN_IF_ERROR(read_source());
  if (options.state_dir.empty() || !options.ephemeral) return absl::OkStatus();
  if (had_directory == was_ephemeral)
    return BadInput("--state-dir keeps the state and --ephemeral does not; give one of them");
  app.get_option(had_directory ? "--ephemeral" : "--state-dir")->clear();
  options.ephemeral = was_ephemeral;
  if (was_ephemeral) options.state_dir.clear();
  return absl::OkStatus();
}

}  // namespace

std::string CheckServiceAddress(const std::string& address) {
  return absl::StartsWith(address, "unix:") ? "" : CheckHostAndPort(address);
}

void AddPrivateServiceFlags(CLI::App& app, ServiceOptions& options) {
  AddCount(app, "--ranks", options.ranks, kMaxRanks, "Processes that share the rows [1]")
      ->group(kPrivateGroup);
  for (CLI::Option* option : AddRankLimits(app, options)) option->group(kPrivateGroup);
}

void AddServiceFlags(CLI::App& app, ServiceOptions& options, bool launches) {
  app.add_option("--config",
                 "A file of `name = value` lines, for the settings that neither a flag nor a "
                 "variable such as EMFOLD_STATE_DIR gives")
      ->type_name("FILE");
  for (const auto add :
       {AddLaunching, AddPlaces, AddRankLimits, AddBounds, AddAccess, AddLogging}) {
    if (add == AddLaunching && !launches) continue;
    for (CLI::Option* option : add(app, options)) option->group(kGroup)->take_last();
  }
}

absl::Status CompleteServiceFlags(CLI::App& app, ServiceOptions& options) {
  std::map<std::string, CLI::Option*> settings;
  // One --config file serves both programs, so `emfold-server` ignores the launcher's settings.
  for (const char* name : kLauncherSettings) settings[name] = nullptr;
  for (CLI::Option* option : app.get_options()) {
    if (option->get_group() == kGroup) settings[option->get_single_name()] = option;
    // An empty value usually comes from a shell variable that was never set.
    if (option->count() > 0 && option->results().back().empty())
      return BadInput(option->get_name(), " is empty; give a value, or leave the flag out");
  }
  EMFOLD_RETURN_IF_ERROR(ChooseState(app, options, [&] { return ReadEnvironment(app, kGroup); }));
  const CLI::Option& config = *app.get_option("--config");
  const std::string path = config.count() > 0 ? config.results().back() : FromEnvironment("config");
  if (!path.empty())
    EMFOLD_RETURN_IF_ERROR(ChooseState(app, options, [&] { return ReadConfig(path, settings); }));
  return CheckAccess(options);
}

std::vector<std::string> ServerFlagsOf(const CLI::App& app) {
  std::vector<std::string> words;
  for (const CLI::Option* option : app.get_options()) {
    const std::string& name = option->get_single_name();
    const bool is_setting = option->get_group() == kGroup || option->get_group() == kPrivateGroup;
    if (is_setting && option->count() > 0 && std::ranges::count(kLauncherSettings, name) == 0)
      words.push_back(absl::StrCat("--", name, "=", option->results().back()));
  }
  return words;
}

}  // namespace emfold
