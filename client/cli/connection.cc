#include "client/cli/connection.h"

#include <algorithm>
#include <iostream>
#include <utility>

#include "absl/strings/str_format.h"
#include "client/cli/terminal.h"
#include "proto/support/job_state.h"
#include "proto/support/status.h"
#include "proto/support/text.h"

namespace emfold {
namespace {

std::string DescribeProgress(const v1::JobEvent& event) {
  if (event.has_job()) return NameOf(event.job().state());
  const v1::FitProgress& progress = event.progress();
  return absl::StrFormat("iteration %d, log-likelihood %.8g, gain %.1e, %d of %d starts done",
                         progress.iteration(), progress.log_likelihood(), progress.gain(),
                         progress.starts_finished(), progress.starts());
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

bool IsResident(const std::string& data) { return data.starts_with('@'); }

// Names the file in an error about what it holds.
absl::Status Blame(const std::string& path, const absl::Status& status) {
  return absl::IsInvalidArgument(status) ? InContext(Printable(path), status) : status;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Connection>> Connection::Open(const Arguments& arguments) {
  std::unique_ptr<Connection> connection(new Connection());
  std::string address = arguments.server;
  if (address.empty()) {
    EMFOLD_ASSIGN_OR_RETURN(
        connection->service_,
        LocalService::StartPrivate(std::max(arguments.ranks, 1), arguments.service.threads));
    LocalService& service = *connection->service_;
    const InterruptWatcher while_starting([&service] { service.AskToStop(); });
    const absl::StatusOr<std::string> announced = service.AwaitAddress();
    if (while_starting.interrupted()) return absl::CancelledError("interrupted");
    EMFOLD_ASSIGN_OR_RETURN(address, announced);
  } else if (arguments.ranks > 0 || arguments.service.threads > 0) {
    Warn(absl::StrCat("--ranks and --threads do not apply to the running service at ", address));
  }
  connection->client_ = std::make_unique<Client>(address);
  connection->watcher_ =
      std::make_unique<InterruptWatcher>([&client = *connection->client_] { client.Interrupt(); });
  return connection;
}

absl::StatusOr<std::unique_ptr<Connection>> Connection::OpenRunning(const Arguments& arguments,
                                                                    absl::string_view needy) {
  EMFOLD_RETURN_IF_ERROR(RequireServer(arguments, needy));
  return Open(arguments);
}

absl::Status Connection::RequireServer(const Arguments& arguments, absl::string_view needy) {
  if (!arguments.server.empty()) return absl::OkStatus();
  return BadInput(needy,
                  " needs a running service; start one with `emfold serve`, and name it "
                  "with --server HOST:PORT or EMFOLD_SERVER");
}

Connection::~Connection() {
  if (is_private()) return;
  for (const std::string& dataset : spare_datasets_) client_->DeleteDataset(dataset).IgnoreError();
  for (const std::string& model : spare_models_) client_->DeleteModel(model).IgnoreError();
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
  absl::StatusOr<v1::Dataset> dataset =
      remote ? client_->LoadDataset(request) : Upload(request, patterns);
  EMFOLD_RETURN_IF_ERROR(Explain(dataset.status()));
  for (const std::string& note : dataset->notes()) Note(note);
  return dataset;
}

absl::StatusOr<v1::Dataset> Connection::Upload(const v1::LoadDatasetRequest& request,
                                               const std::vector<std::string>& patterns) {
  EMFOLD_ASSIGN_OR_RETURN(const std::vector<std::string> paths, InputFile::Find(patterns));
  v1::UploadDatasetRequest first;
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
  *request.mutable_read_options()->mutable_keep_spellings() =
      arguments.score_options.keep_columns();
  EMFOLD_ASSIGN_OR_RETURN(const v1::Dataset dataset,
                          Load(request, arguments.data, arguments.remote));
  return spare_datasets_.emplace_back(dataset.id());
}

absl::StatusOr<std::string> Connection::ProvideModel(const std::string& path) {
  EMFOLD_ASSIGN_OR_RETURN(const auto file, InputFile::Open(path));
  const absl::StatusOr<v1::Model> model =
      client_->ImportModel("", [&] { return ReadUnlessInterrupted(*file); });
  EMFOLD_RETURN_IF_ERROR(Blame(path, Explain(model.status())));
  return spare_models_.emplace_back(model->id());
}

absl::StatusOr<std::string> Connection::ProvideChosenModel(const Arguments& arguments) {
  return arguments.model_name.empty() ? ProvideModel(arguments.model_file) : arguments.model_name;
}

absl::StatusOr<v1::Job> Connection::Submitted(absl::StatusOr<v1::Job> job) {
  EMFOLD_RETURN_IF_ERROR(Explain(job.status()));
  spare_datasets_.clear();
  return job;
}

absl::StatusOr<v1::Job> Connection::Follow(const std::string& job, bool owned) {
  StatusLine line;
  absl::StatusOr<v1::Job> finished = client_->WatchJob(job, [&line](const v1::JobEvent& event) {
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
                    " keeps the groups and the missing cells that it was loaded with; give those "
                    "flags to `emfold load`");
  }
  if (!IsUtf8(name)) return BadInput(Quoted(name), " is not UTF-8");
  return Connection::RequireServer(arguments, Printable(name));
}

}  // namespace emfold
