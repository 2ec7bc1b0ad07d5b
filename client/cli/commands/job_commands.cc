// The subcommands `fit`, `update`, `watch`, `report` and `cancel`.
#include <unistd.h>

#include <algorithm>
#include <iostream>

#include "client/cli/commands/job_outcome.h"
#include "client/cli/commands/model_grouping.h"
#include "client/cli/output/json.h"
#include "client/cli/output/terminal.h"
#include "client/cli/report/report.h"
#include "proto/cpp/api/job_state.h"
#include "proto/cpp/api/status.h"
#include "proto/cpp/support/text.h"

namespace emfold {
namespace {

absl::Status CheckFit(const Arguments& arguments) {
  EMFOLD_RETURN_IF_ERROR(CheckData(arguments));
  if (!arguments.validation.empty())
    EMFOLD_RETURN_IF_ERROR(CheckData(
        {.data = {arguments.validation}, .remote = arguments.remote, .server = arguments.server}));
  if (!arguments.init_from.empty()) EMFOLD_RETURN_IF_ERROR(InputFile::Check(arguments.init_from));
  if (arguments.detach) EMFOLD_RETURN_IF_ERROR(Connection::RequireServer(arguments, "--detach"));
  if (!arguments.name.empty())
    EMFOLD_RETURN_IF_ERROR(Connection::RequireServer(arguments, "--name"));
  if (!arguments.init_from.empty() && arguments.fit_options.restarts() > 1) {
    Warn("--init-from is one start, so --restarts does not apply");
  }
  return CheckOutput(arguments);
}

// A file of held-out rows is read the way that the fitted rows were.
absl::StatusOr<std::string> ProvideValidation(Connection& connection, const Arguments& arguments,
                                              const std::string& fitted) {
  EMFOLD_ASSIGN_OR_RETURN(v1::Dataset dataset, connection.client().GetDataset(fitted));
  dataset.mutable_read_options()->set_format(arguments.read_options.format());
  return connection.ProvideData({.data = {arguments.validation},
                                 .remote = arguments.remote,
                                 .read_options = dataset.read_options()});
}

absl::StatusOr<v1::Job> SubmitFit(Connection& connection, const Arguments& arguments) {
  v1::SubmitFitRequest request;
  if (!arguments.spec.empty()) request.set_spec_text(arguments.spec);
  if (!arguments.init_from.empty()) {
    EMFOLD_ASSIGN_OR_RETURN(*request.mutable_init_from(),
                            connection.ProvideModel(arguments.init_from));
  }
  EMFOLD_ASSIGN_OR_RETURN(*request.mutable_dataset(),
                          request.init_from().empty()
                              ? connection.ProvideData(arguments)
                              : ProvideDataForModel(connection, arguments, request.init_from()));
  if (!arguments.validation.empty()) {
    EMFOLD_ASSIGN_OR_RETURN(*request.mutable_validation_dataset(),
                            ProvideValidation(connection, arguments, request.dataset()));
  }
  request.set_weight_column(arguments.weights);
  request.set_label_column(arguments.labels);
  *request.mutable_exclude_columns() = arguments.exclude;
  request.set_by_column(arguments.by);
  request.set_model_name(arguments.name);
  // A private service ends with the command, so its histograms are needed only for --report.
  request.set_no_histograms(connection.is_private() && arguments.report.empty());
  request.set_for_report(!arguments.report.empty());
  *request.mutable_options() = arguments.fit_options;
  *request.mutable_scheduling() = arguments.scheduling;
  return connection.Submitted(connection.client().SubmitFit(request));
}

// A detached fit's own warning comes too late for the command to show it.
absl::Status WarnIfNameIsInUse(Client& client, const std::string& name) {
  EMFOLD_ASSIGN_OR_RETURN(const std::vector<v1::Model> models, client.ListModels());
  if (const auto old = std::ranges::find(models, name, &v1::Model::name); old != models.end()) {
    Warn(absl::StrCat("the name ", Quoted(name),
                      " is in use; the model that the fit will replace stays as ", old->id(),
                      " until it is deleted"));
  }
  return absl::OkStatus();
}

absl::Status CheckIsFit(const v1::Job& job) {
  if (!job.fit().by_column().empty())
    return BadInput("a report draws one model, and ", job.id(),
                    " fitted many; use `emfold watch --json`");
  if (job.kind() == v1::Job::KIND_FIT) return absl::OkStatus();
  return BadInput("only a fit has a report, and ", job.id(), " is of the kind ",
                  NameOf(job.kind()));
}

}  // namespace

absl::Status RunFit(const Arguments& arguments) {
  EMFOLD_RETURN_IF_ERROR(CheckFit(arguments));
  EMFOLD_ASSIGN_OR_RETURN(const auto connection, Connection::Open(arguments));
  if (arguments.detach && !arguments.name.empty())
    EMFOLD_RETURN_IF_ERROR(
        connection->Explain(WarnIfNameIsInUse(connection->client(), arguments.name)));
  EMFOLD_ASSIGN_OR_RETURN(v1::Job job, SubmitFit(*connection, arguments));
  if (!arguments.detach) {
    EMFOLD_ASSIGN_OR_RETURN(job, connection->Follow(job.id(), /*owned=*/true));
    absl::Status reported = ReportJob(*connection, job, arguments);
    // The service has kept an upload whose rows the report draws.
    if (!arguments.report.empty() && !IsResident(arguments.data[0]))
      connection->client().DeleteDataset(job.dataset()).IgnoreError();
    return reported;
  }
  if (arguments.json) {
    PrintJson({{"job", job.id()}});
  } else {
    std::cout << job.id() << '\n';
  }
  return absl::OkStatus();
}

absl::Status RunUpdate(const Arguments& arguments) {
  EMFOLD_RETURN_IF_ERROR(CheckData(arguments));
  EMFOLD_RETURN_IF_ERROR(CheckModelChoice(arguments));
  if (!arguments.name.empty())
    EMFOLD_RETURN_IF_ERROR(Connection::RequireServer(arguments, "--name"));
  // Check the output against the data only, since the new model may overwrite the old one's file.
  EMFOLD_RETURN_IF_ERROR(
      CheckOutput({.data = arguments.data, .output = arguments.output, .json = arguments.json}));
  EMFOLD_ASSIGN_OR_RETURN(const auto connection, Connection::Open(arguments));
  v1::SubmitUpdateRequest request;
  EMFOLD_ASSIGN_OR_RETURN(*request.mutable_model(), connection->ProvideChosenModel(arguments));
  EMFOLD_ASSIGN_OR_RETURN(*request.mutable_dataset(),
                          ProvideDataForModel(*connection, arguments, request.model()));
  request.set_weight_column(arguments.weights);
  request.set_label_column(arguments.labels);
  request.set_model_name(arguments.name);
  *request.mutable_blending() = arguments.blending;
  *request.mutable_scheduling() = arguments.scheduling;
  EMFOLD_ASSIGN_OR_RETURN(v1::Job job,
                          connection->Submitted(connection->client().SubmitUpdate(request)));
  EMFOLD_ASSIGN_OR_RETURN(job, connection->Follow(job.id(), /*owned=*/true));
  if (connection->is_private() && arguments.output.empty())
    Warn("the new version is not saved; add --output FILE");
  return ReportJob(*connection, job, arguments);
}

absl::Status RunWatch(const Arguments& arguments) {
  EMFOLD_RETURN_IF_ERROR(CheckOutput(arguments));
  EMFOLD_ASSIGN_OR_RETURN(const auto connection, Connection::OpenRunning(arguments, "watch"));
  EMFOLD_ASSIGN_OR_RETURN(v1::Job job, connection->client().GetJob(arguments.subject));
  if (job.kind() == v1::Job::KIND_SCORE && !arguments.output.empty()) {
    return BadInput("--output saves a fit's model, but ", job.id(), " is a ", NameOf(job.kind()));
  }
  if (!arguments.report.empty()) EMFOLD_RETURN_IF_ERROR(CheckIsFit(job));
  EMFOLD_ASSIGN_OR_RETURN(job, connection->Follow(job.id(), /*owned=*/false));
  return ReportJob(*connection, job, arguments);
}

absl::Status RunReport(const Arguments& arguments) {
  EMFOLD_RETURN_IF_ERROR(OutputFile::Check(arguments.output));
  EMFOLD_ASSIGN_OR_RETURN(const auto connection, Connection::OpenRunning(arguments, "report"));
  EMFOLD_ASSIGN_OR_RETURN(v1::Job job, connection->client().GetJob(arguments.subject));
  EMFOLD_RETURN_IF_ERROR(CheckIsFit(job));
  EMFOLD_ASSIGN_OR_RETURN(job, connection->Follow(job.id(), /*owned=*/false));
  std::string path = arguments.output;
  if (path.empty()) path = isatty(STDOUT_FILENO) != 0 ? job.id() + ".html" : "-";
  EMFOLD_RETURN_IF_ERROR(connection->Explain(WriteReport(connection->client(), job, path)));
  if (arguments.output.empty() && !IsStandardOutput(path)) Note("wrote " + path);
  return absl::OkStatus();
}

absl::Status RunCancel(const Arguments& arguments) {
  EMFOLD_ASSIGN_OR_RETURN(const auto connection, Connection::OpenRunning(arguments, "cancel"));
  EMFOLD_ASSIGN_OR_RETURN(const v1::Job job, connection->client().CancelJob(arguments.subject));
  if (arguments.json) {
    PrintJson({{"job", job.id()}, {"state", NameOf(job.state())}});
  } else {
    const bool too_late = job.state() != v1::JOB_STATE_CANCELLED;
    std::cout << job.id() << (too_late ? " had already " : " is ") << NameOf(job.state()) << '\n';
  }
  return absl::OkStatus();
}

}  // namespace emfold
