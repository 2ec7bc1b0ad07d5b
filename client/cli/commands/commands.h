// The subcommands of `emfold`. ParseCommandLine fills in the Arguments and picks one of the Run
// functions, which `main` then calls.
#ifndef EMFOLD_CLIENT_CLI_COMMANDS_COMMANDS_H_
#define EMFOLD_CLIENT_CLI_COMMANDS_COMMANDS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "client/cli/launch/interrupts.h"
#include "emfold/v1/dataset.pb.h"
#include "emfold/v1/job.pb.h"
#include "proto/cpp/settings/service_options.h"

namespace emfold {

// How to reach a running service.
struct Access {
  bool tls = false;
  std::string ca_file;
  std::string client_cert;
  std::string client_key;
  std::string token_file;
  bool plaintext_token = false;
  std::optional<absl::Duration> wait;
};

// The flags of all the subcommands. Each subcommand declares and reads only those that apply to it.
struct Arguments {
  // The positional arguments. `subject` names a dataset, a job or a model. `data` holds files and
  // patterns, or one @NAME.
  std::string subject;
  std::vector<std::string> data;
  bool remote = false;
  std::string output;
  std::string report;
  bool json = false;

  std::string server;
  Access access;
  // The settings of a service that the command starts, and the same as flags for emfold-server.
  ServiceOptions service;
  std::vector<std::string> server_flags;

  v1::Scheduling scheduling;

  v1::ReadOptions read_options;
  // Whether --group-by and --order-by were given. Even an empty value overrides the one that a
  // model remembers.
  bool has_group_by = false;
  bool has_order_by = false;
  std::string name;
  bool replace = false;
  bool append = false;
  std::string weights;

  std::string labels;
  std::string spec;
  google::protobuf::RepeatedPtrField<std::string> exclude;
  std::string by;
  std::string init_from;
  std::string validation;
  v1::FitOptions fit_options;
  bool detach = false;
  v1::Blending blending;

  std::string model_file;
  std::string model_name;
  v1::ScoreOptions score_options;
  std::string future;
  v1::SampleRequest sample;
  bool raw_labels = false;

  // This comes from `main`, and from no flag.
  ExitNow exit_now = nullptr;
};

using Subcommand = absl::Status (*)(const Arguments&);

absl::Status RunFit(const Arguments& arguments);
absl::Status RunUpdate(const Arguments& arguments);
absl::Status RunWatch(const Arguments& arguments);
absl::Status RunReport(const Arguments& arguments);
absl::Status RunCancel(const Arguments& arguments);

absl::Status RunScore(const Arguments& arguments);
absl::Status RunImpute(const Arguments& arguments);
absl::Status RunForecast(const Arguments& arguments);
absl::Status RunSample(const Arguments& arguments);

absl::Status RunShow(const Arguments& arguments);

absl::Status RunLoad(const Arguments& arguments);
absl::Status RunDescribe(const Arguments& arguments);

absl::Status RunServe(const Arguments& arguments);
absl::Status RunServePrivate(const Arguments& arguments);
absl::Status RunStatus(const Arguments& arguments);
absl::Status RunDatasets(const Arguments& arguments);
absl::Status RunJobs(const Arguments& arguments);
absl::Status RunModels(const Arguments& arguments);
absl::Status RunGet(const Arguments& arguments);
absl::Status RunDelete(const Arguments& arguments);

}  // namespace emfold

#endif  // EMFOLD_CLIENT_CLI_COMMANDS_COMMANDS_H_
