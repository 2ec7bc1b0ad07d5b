#include "client/cli/commands/connection.h"

#include <algorithm>
#include <filesystem>
#include <iostream>
#include <utility>

#include "absl/strings/str_format.h"
#include "client/cli/commands/lending.h"
#include "client/cli/output/terminal.h"
#include "proto/cpp/api/job_state.h"
#include "proto/cpp/api/status.h"
#include "proto/cpp/support/text.h"
#include "proto/cpp/support/tokens.h"

namespace emfold {
namespace {

std::string DescribeProgress(const v1::JobEvent& event) {
  if (event.has_job()) return NameOf(event.job().state());
  const v1::FitProgress& progress = event.progress();
  if (!progress.stage().empty()) {
    return absl::StrFormat("%s: %d of %d done", progress.stage(), progress.finished_parts(),
                           progress.parts());
  }
  return absl::StrFormat("iteration %d, log-likelihood %.8g, gain %.1e, %d of %d starts done",
                         progress.iteration(), progress.log_likelihood(), progress.gain(),
                         progress.finished_starts(), progress.starts());
}

std::string DescribeUpload(const std::string& name, const InputFile& file) {
  const auto sent = static_cast<double>(file.bytes_read());
  const auto size = static_cast<double>(file.size());
  if (size == 0) return absl::StrCat("uploading ", name, ": ", FormatBytes(sent));
  return absl::StrFormat("uploading %s: %.0f%% of %s", name, 100 * sent / size, FormatBytes(size));
}

std::string NameOfFile(const std::string& path) {
  return path == "-" ? "standard input" : Printable(path);
}

// Names the file in an error about what it holds.
absl::Status WithFileName(const std::string& path, const absl::Status& status) {
  return absl::IsInvalidArgument(status) ? InContext(Printable(path), status) : status;
}

// The columns whose cells are copied into the output, and so must keep their spelling. Imputing
// copies them all, except into JSON Lines, which cannot hold a number as 1,5 or a gap as NA.
google::protobuf::RepeatedPtrField<std::string> CopiedColumns(const Arguments& arguments) {
  if (!arguments.score_options.impute() || AsksForJsonLines(arguments.output))
    return arguments.score_options.keep_columns();
  google::protobuf::RepeatedPtrField<std::string> loaded = arguments.read_options.columns();
  if (loaded.empty()) loaded.Add("*");
  return loaded;
}

absl::StatusOr<ClientOptions> OptionsFor(const Access& access, const std::string& address) {
  ClientOptions options = {.plaintext_token = access.plaintext_token,
                           .expects_service = access.wait.has_value()};
  options.patience = access.wait.value_or(options.patience);
  options.on_outage = [address] { Note(absl::StrCat("waiting for the service at ", address)); };
  if (!access.token_file.empty()) {
    EMFOLD_ASSIGN_OR_RETURN(const std::vector<std::string> tokens, ReadTokens(access.token_file));
    options.token = tokens[0];
  }
  if (access.client_cert.empty() != access.client_key.empty())
    return BadInput("--client-cert and --client-key belong together; give both");
  if (!access.tls && access.ca_file.empty() && access.client_cert.empty()) return options;
  const auto read = [](const char* flag, const std::string& path) -> absl::StatusOr<std::string> {
    if (path.empty()) return "";
    EMFOLD_ASSIGN_OR_RETURN(std::string text, ReadCredential(flag, path));
    if (text.find("-----BEGIN ") == std::string::npos)
      return BadInput(flag, ": ", Printable(path), " is not PEM");
    return text;
  };
  ClientOptions::Tls& tls = options.tls.emplace();
  EMFOLD_ASSIGN_OR_RETURN(tls.authorities, read("--ca-file", access.ca_file));
  EMFOLD_ASSIGN_OR_RETURN(tls.certificate, read("--client-cert", access.client_cert));
  EMFOLD_ASSIGN_OR_RETURN(tls.key, read("--client-key", access.client_key));
  return options;
}

}  // namespace

template <typename Result>
absl::StatusOr<Result> Connection::RetryLoad(bool can_repeat,
                                             absl::FunctionRef<absl::StatusOr<Result>()> load) {
  constexpr int kMaxAttempts = 3;
  for (int attempt = 1;; ++attempt) {
    EMFOLD_RETURN_IF_ERROR(client_->GetStatus().status());
    absl::StatusOr<Result> result = load();
    if (!absl::IsUnavailable(result.status()) || is_private()) return result;
    if (!can_repeat || attempt == kMaxAttempts) {
      return absl::UnavailableError(
          "the service went down during the load; when it is back, `emfold datasets` shows whether "
          "the rows arrived");
    }
  }
}

absl::StatusOr<std::unique_ptr<Connection>> Connection::Open(const Arguments& arguments) {
  // A private service is never restarted, so a call should not wait for it.
  ClientOptions options = {.patience = absl::ZeroDuration()};
  std::unique_ptr<Connection> connection(new Connection());
  std::string address = arguments.server;
  if (address.empty()) {
    EMFOLD_ASSIGN_OR_RETURN(
        connection->service_,
        LocalService::Start(
            {.options = arguments.service, .flags = arguments.server_flags, .is_private = true},
            arguments.exit_now));
    LocalService& service = *connection->service_;
    const InterruptWatcher while_starting([&service] { service.AskToStop(); }, arguments.exit_now);
    const absl::StatusOr<std::string> announced = service.AwaitAddress();
    if (while_starting.interrupted()) return absl::CancelledError("interrupted");
    EMFOLD_ASSIGN_OR_RETURN(address, announced);
  } else {
    EMFOLD_ASSIGN_OR_RETURN(options, OptionsFor(arguments.access, address));
    if (arguments.service.ranks > 0 || !arguments.server_flags.empty())
      Warn(
          absl::StrCat("--ranks, --threads, --memory-limit and --scratch-dir do not apply to the "
                       "running service at ",
                       address));
  }
  connection->client_ = std::make_unique<Client>(address, std::move(options));
  connection->watcher_ = std::make_unique<InterruptWatcher>(
      [&client = *connection->client_] { client.Interrupt(); }, arguments.exit_now);
  return connection;
}

absl::StatusOr<std::unique_ptr<Connection>> Connection::OpenRunning(const Arguments& arguments,
                                                                    absl::string_view feature) {
  EMFOLD_RETURN_IF_ERROR(RequireServer(arguments, feature));
  return Open(arguments);
}

absl::Status Connection::RequireServer(const Arguments& arguments, absl::string_view feature) {
  if (!arguments.server.empty()) return absl::OkStatus();
  return BadInput(feature,
                  " needs a running service; start one with `emfold serve`, and name it "
                  "with --server HOST:PORT or EMFOLD_SERVER");
}

Connection::~Connection() {
  if (is_private() || client_ == nullptr) return;
  // The uploads would expire anyway, so deleting them is not worth waiting for a restart.
  client_->Interrupt();
  for (const std::string& dataset : temporary_datasets_)
    client_->DeleteDataset(dataset).IgnoreError();
  for (const std::string& model : temporary_models_) client_->DeleteModel(model).IgnoreError();
}

absl::StatusOr<v1::Dataset> Connection::Load(v1::LoadDatasetRequest request,
                                             const std::vector<std::string>& patterns,
                                             bool remote) {
  if (remote) {
    for (const std::string& pattern : patterns) {
      if (!IsUtf8(pattern))
        return BadInput(Quoted(pattern), " is not UTF-8; match it with a pattern");
      request.add_paths(pattern);
    }
  }
  request.set_request_id(NewRequestId());
  absl::StatusOr<v1::Dataset> dataset = RetryLoad<v1::Dataset>(
      remote || std::ranges::all_of(patterns, IsRereadable),
      [&] { return remote ? client_->LoadDataset(request) : Upload(request, patterns); });
  EMFOLD_RETURN_IF_ERROR(Explain(dataset.status()));
  for (const std::string& note : dataset->notes()) Note(note);
  return dataset;
}

absl::StatusOr<v1::Dataset> Connection::Upload(const v1::LoadDatasetRequest& request,
                                               const std::vector<std::string>& patterns) {
  EMFOLD_ASSIGN_OR_RETURN(const std::vector<std::string> paths, InputFile::Find(patterns));
  if (auto lent = LoadByLending(*client_, request, paths)) return *std::move(lent);
  v1::UploadDatasetRequest first;
  first.set_request_id(request.request_id());
  first.set_name(request.name());
  first.set_replace(request.replace());
  first.set_append(request.append());
  *first.mutable_read_options() = request.read_options();
  StatusLine line;
  auto path = paths.begin();
  std::unique_ptr<InputFile> file;
  return client_->UploadDataset(
      first, [&](v1::UploadDatasetRequest& message) -> absl::StatusOr<bool> {
        if (path == paths.end()) return false;
        if (file == nullptr) {
          EMFOLD_ASSIGN_OR_RETURN(file, InputFile::Open(*path));
          message.set_file_name(NameOfFile(*path));
        }
        line.Show(DescribeUpload(NameOfFile(*path), *file));
        EMFOLD_ASSIGN_OR_RETURN(*message.mutable_content(), ReadUnlessInterrupted(*file));
        if (message.content().empty()) {
          file = nullptr;
          ++path;
        }
        return true;
      });
}

absl::StatusOr<std::string> Connection::ProvideData(const Arguments& arguments) {
  if (IsResident(arguments.data[0])) return arguments.data[0].substr(1);
  v1::LoadDatasetRequest request;
  *request.mutable_read_options() = arguments.read_options;
  *request.mutable_read_options()->mutable_keep_spellings() = CopiedColumns(arguments);
  *request.mutable_read_options()->mutable_optional_columns() =
      arguments.score_options.expected_columns();
  for (const std::string& needed : {arguments.weights, arguments.labels}) {
    if (!needed.empty() && !arguments.read_options.columns().empty())
      request.mutable_read_options()->add_columns(needed);
  }
  EMFOLD_ASSIGN_OR_RETURN(const v1::Dataset dataset,
                          Load(request, arguments.data, arguments.remote));
  return temporary_datasets_.emplace_back(dataset.id());
}

absl::StatusOr<std::string> Connection::ProvideModel(const std::string& path) {
  EMFOLD_RETURN_IF_ERROR(InputFile::Check(path));
  const absl::StatusOr<v1::Model> model =
      RetryLoad<v1::Model>(IsRereadable(path), [&]() -> absl::StatusOr<v1::Model> {
        EMFOLD_ASSIGN_OR_RETURN(const auto file, InputFile::Open(path));
        absl::StatusOr<v1::Model> imported =
            client_->ImportModel("", [&] { return ReadUnlessInterrupted(*file); });
        EMFOLD_RETURN_IF_ERROR(WithFileName(path, imported.status()));
        return imported;
      });
  EMFOLD_RETURN_IF_ERROR(Explain(model.status()));
  return temporary_models_.emplace_back(model->id());
}

absl::StatusOr<std::string> Connection::ProvideChosenModel(const Arguments& arguments) {
  return arguments.model_name.empty() ? ProvideModel(arguments.model_file) : arguments.model_name;
}

absl::StatusOr<v1::Job> Connection::Submitted(absl::StatusOr<v1::Job> job) {
  EMFOLD_RETURN_IF_ERROR(Explain(job.status()));
  std::erase(temporary_datasets_, job->dataset());
  std::erase(temporary_datasets_, job->validation_dataset());
  std::erase(temporary_datasets_, job->future_dataset());
  return job;
}

absl::StatusOr<v1::Job> Connection::Follow(const std::string& job, bool owned) {
  StatusLine line;
  absl::StatusOr<v1::Job> finished = client_->WatchJob(job, [&](const v1::JobEvent& event) {
    // The history also replays waits that are over, so check that the job is still waiting.
    if (const std::string& wait = event.job().waiting_for();
        !wait.empty() && client_->GetJob(job).value_or(v1::Job()).waiting_for() == wait) {
      line.Show("");
      Note(absl::StrCat(job, " waits for ", wait));
    }
    line.Show(DescribeProgress(event));
    return absl::OkStatus();
  });
  if (!finished.ok() && interrupted() && !is_private()) {
    if (!owned) {
      return absl::CancelledError(
          absl::StrCat("detached; ", job, " carries on, and `emfold cancel ", job, "` stops it"));
    }
    EMFOLD_ASSIGN_OR_RETURN(const v1::Job cancelled, client_->CancelJob(job));
    EMFOLD_RETURN_IF_ERROR(OutcomeOf(cancelled));
  }
  EMFOLD_RETURN_IF_ERROR(Explain(finished.status()));
  EMFOLD_RETURN_IF_ERROR(OutcomeOf(*finished));
  return finished;
}

absl::StatusOr<std::string> Connection::ReadUnlessInterrupted(InputFile& file) const {
  while (!interrupted()) {
    if (file.IsReady()) return file.Read();
  }
  return absl::CancelledError();
}

absl::Status Connection::Explain(const absl::Status& status) const {
  if (absl::IsCancelled(status) && interrupted()) return absl::CancelledError("interrupted");
  if (absl::IsUnavailable(status) && is_private()) {
    return absl::UnavailableError(
        "the private service stopped unexpectedly; it may have run out of memory");
  }
  return status;
}

bool IsResident(const std::string& data) { return data.starts_with('@'); }

bool IsRereadable(const std::string& pattern) {
  std::error_code error;
  return pattern != "-" && !pattern.starts_with("/dev/") &&
         !std::filesystem::is_other(pattern, error);
}

absl::Status CheckModelChoice(const Arguments& arguments) {
  if (!arguments.model_name.empty()) return Connection::RequireServer(arguments, "--model-name");
  if (!arguments.model_file.empty()) return InputFile::Check(arguments.model_file);
  return BadInput(
      "name a model with --model-file FILE, or with --model-name if it is on a service");
}

absl::Status CheckData(const Arguments& arguments) {
  if (std::ranges::none_of(arguments.data, IsResident)) {
    return arguments.remote ? Connection::RequireServer(arguments, "--remote")
                            : InputFile::Find(arguments.data).status();
  }
  if (arguments.data.size() > 1)
    return BadInput("a resident dataset stands alone; add rows to it with `emfold load --append`");
  const std::string& name = arguments.data[0];
  if (arguments.read_options.ByteSizeLong() > 0) {
    return BadInput(Printable(name),
                    " keeps the columns, groups and missing cells that it was loaded with; give "
                    "those flags to `emfold load`");
  }
  if (!IsUtf8(name)) return BadInput(Quoted(name), " is not UTF-8");
  return Connection::RequireServer(arguments, Printable(name));
}

}  // namespace emfold
