// serve, and the commands that add to, list and delete what a service keeps.
#include <algorithm>
#include <iostream>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/time/time.h"
#include "client/cli/connection.h"
#include "client/cli/json.h"
#include "client/cli/terminal.h"
#include "proto/support/ids.h"
#include "proto/support/job_state.h"
#include "proto/support/status.h"
#include "proto/support/text.h"

namespace emfold {
namespace {

std::string InUtc(const google::protobuf::Timestamp& time) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", absl::FromUnixSeconds(time.seconds()),
                          absl::UTCTimeZone());
}

std::string SizeOf(int64_t bytes) { return FormatBytes(static_cast<double>(bytes)); }

std::string TypeOf(const v1::Column& column) {
  return column.type() == v1::Column::TYPE_NUMBER ? "number" : "text";
}

Json OrNull(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json AsJson(const v1::Dataset& dataset) {
  Json columns = Json::array();
  for (const v1::Column& column : dataset.columns()) {
    columns.push_back(
        {{"name", column.name()},
         {"type", TypeOf(column)},
         {"list", column.has_list() ? Json(column.list()) : Json()},
         {"missing_cells", column.missing_cells()},
         {"category_count", column.has_category_count() ? Json(column.category_count()) : Json()}});
  }
  Json shards = Json::array();
  for (const v1::ShardSize& shard : dataset.shards()) {
    shards.push_back({{"rank", shard.rank()}, {"rows", shard.rows()}, {"bytes", shard.bytes()}});
  }
  return {{"id", dataset.id()},
          {"name", dataset.name()},
          {"rows", dataset.rows()},
          {"observations", dataset.observations()},
          {"group_by", OrNull(dataset.read_options().group_by())},
          {"order_by", OrNull(dataset.read_options().order_by())},
          {"one_sequence", dataset.read_options().one_sequence()},
          {"bytes", dataset.bytes()},
          {"create_time", InUtc(dataset.create_time())},
          {"columns", columns},
          {"shards", shards}};
}

Json AsJson(const v1::Job& job) {
  return {{"id", job.id()},
          {"kind", NameOf(job.kind())},
          {"state", NameOf(job.state())},
          {"dataset", job.dataset()},
          {"summary", job.summary()},
          {"create_time", InUtc(job.create_time())},
          {"model_id", job.has_fit() ? Json(job.fit().model()) : Json()},
          {"error", job.has_error() ? Json(job.error().message()) : Json()}};
}

Json AsJson(const v1::Model& model) {
  return {{"id", model.id()},
          {"name", model.name()},
          {"summary", model.summary()},
          {"job", model.job()},
          {"version", model.version()},
          {"parent", model.parent()},
          {"create_time", InUtc(model.create_time())}};
}

std::vector<std::string> AsRow(const v1::Dataset& dataset) {
  return {"@" + (dataset.name().empty() ? dataset.id() : dataset.name()),
          absl::StrCat(dataset.rows()), absl::StrCat(dataset.columns_size()),
          SizeOf(dataset.bytes()), InUtc(dataset.create_time())};
}

std::vector<std::string> AsRow(const v1::Job& job) {
  return {job.id(), NameOf(job.kind()), NameOf(job.state()), InUtc(job.create_time()),
          job.summary()};
}

std::vector<std::string> AsRow(const v1::Model& model) {
  return {model.id(), model.name(), absl::StrCat(model.version()), InUtc(model.create_time()),
          model.summary()};
}

template <typename Item>
absl::Status List(const Arguments& arguments, const char* what,
                  absl::StatusOr<std::vector<Item>> (Client::*list)(),
                  const std::vector<std::string>& header) {
  EMFOLD_ASSIGN_OR_RETURN(const auto connection,
                          Connection::OpenRunning(arguments, absl::StrCat("listing ", what)));
  EMFOLD_ASSIGN_OR_RETURN(const std::vector<Item> items, (connection->client().*list)());
  if (arguments.json) {
    Json objects = Json::array();
    for (const Item& item : items) objects.push_back(AsJson(item));
    PrintJson(Json::object({{what, objects}}));
  } else {
    TextRows rows = {header};
    for (const Item& item : items) rows.push_back(AsRow(item));
    std::cout << (items.empty() ? absl::StrCat("The service has no ", what, ".\n")
                                : Tabulate(rows));
  }
  return absl::OkStatus();
}

std::string Headline(const v1::Dataset& dataset) {
  const bool is_grouped =
      dataset.read_options().one_sequence() || !dataset.read_options().group_by().empty();
  return absl::StrFormat("%s: %s%s, %s, %s on %s\n", AsRow(dataset)[0],
                         Counted(dataset.rows(), "row"),
                         is_grouped ? " in " + Counted(dataset.observations(), "sequence") : "",
                         Counted(dataset.columns_size(), "column"), SizeOf(dataset.bytes()),
                         Counted(dataset.shards_size(), "rank"));
}

std::string Details(const v1::Dataset& dataset) {
  TextRows columns = {{"COLUMN", "TYPE", "MISSING", "DISTINCT"}};
  for (const v1::Column& column : dataset.columns()) {
    columns.push_back(
        {Printable(column.name()), TypeOf(column) + (column.has_list() ? " list" : ""),
         absl::StrCat(column.missing_cells()),
         column.has_category_count() ? absl::StrCat(column.category_count()) : "many"});
  }
  TextRows shards = {{"RANK", "ROWS", "SIZE"}};
  for (const v1::ShardSize& shard : dataset.shards()) {
    shards.push_back(
        {absl::StrCat(shard.rank()), absl::StrCat(shard.rows()), SizeOf(shard.bytes())});
  }
  return absl::StrCat("\n", Tabulate(columns, 2), "\n", Tabulate(shards, 0));
}

std::string WithoutAt(const std::string& name) { return std::string(absl::StripPrefix(name, "@")); }

absl::Status Delete(Client& client, const std::string& what) {
  if (what.starts_with('@') || IsId(what, kDatasetId)) return client.DeleteDataset(WithoutAt(what));
  if (IsId(what, kJobId)) return client.DeleteJob(what);
  absl::Status status = client.DeleteModel(what);
  if (absl::IsNotFound(status) && client.GetDataset(what).ok()) {
    return absl::NotFoundError(
        absl::StrCat("there is no model ", Quoted(what), "; for the dataset, write @", what));
  }
  return status;
}

}  // namespace

absl::Status RunServe(const Arguments& arguments) {
  EMFOLD_ASSIGN_OR_RETURN(const auto service, LocalService::StartPublic(
                                                  std::max(arguments.ranks, 1), arguments.service));
  const InterruptWatcher watcher([&service] { service->AskToStop(); });
  return service->AwaitEnd() ? absl::OkStatus() : absl::UnavailableError("");
}

absl::Status RunLoad(const Arguments& arguments) {
  if (WithoutAt(arguments.name).empty()) return BadInput("--name must not be empty");
  EMFOLD_ASSIGN_OR_RETURN(const auto connection, Connection::OpenRunning(arguments, "load"));
  v1::UploadDatasetRequest options;
  options.set_name(WithoutAt(arguments.name));
  options.set_replace(arguments.replace);
  options.set_append(arguments.append);
  *options.mutable_read_options() = arguments.read_options;
  EMFOLD_ASSIGN_OR_RETURN(const v1::Dataset dataset,
                          connection->Upload(arguments.subject, options));
  if (arguments.json) {
    PrintJson(AsJson(dataset));
  } else {
    std::cout << Headline(dataset);
  }
  return absl::OkStatus();
}

absl::Status RunDatasets(const Arguments& arguments) {
  if (arguments.subject.empty()) {
    return List(arguments, "datasets", &Client::ListDatasets,
                {"DATASET", "ROWS", "COLUMNS", "SIZE", "LOADED"});
  }
  EMFOLD_ASSIGN_OR_RETURN(const auto connection,
                          Connection::OpenRunning(arguments, "showing a dataset"));
  EMFOLD_ASSIGN_OR_RETURN(const v1::Dataset dataset,
                          connection->client().GetDataset(WithoutAt(arguments.subject)));
  if (arguments.json) {
    PrintJson(AsJson(dataset));
  } else {
    std::cout << Headline(dataset) << Details(dataset);
  }
  return absl::OkStatus();
}

absl::Status RunJobs(const Arguments& arguments) {
  return List(arguments, "jobs", &Client::ListJobs, {"JOB", "KIND", "STATE", "SUBMITTED", "MODEL"});
}

absl::Status RunModels(const Arguments& arguments) {
  return List(arguments, "models", &Client::ListModels,
              {"ID", "NAME", "VERSION", "CREATED", "MODEL"});
}

absl::Status RunGet(const Arguments& arguments) {
  EMFOLD_RETURN_IF_ERROR(OutputFile::Check(arguments.output));
  EMFOLD_ASSIGN_OR_RETURN(const auto connection, Connection::OpenRunning(arguments, "get"));
  const absl::StatusOr<std::string> text = connection->client().ExportModel(arguments.subject);
  EMFOLD_RETURN_IF_ERROR(connection->Explain(text.status()));
  const bool to_file = !arguments.output.empty() && !IsStandardOutput(arguments.output);
  if (to_file) EMFOLD_RETURN_IF_ERROR(OutputFile::WriteWhole(arguments.output, *text));
  if (!to_file || arguments.json) std::cout << *text;
  return absl::OkStatus();
}

absl::Status RunDelete(const Arguments& arguments) {
  EMFOLD_ASSIGN_OR_RETURN(const auto connection, Connection::OpenRunning(arguments, "delete"));
  EMFOLD_RETURN_IF_ERROR(Delete(connection->client(), arguments.subject));
  if (arguments.json) PrintJson({{"deleted", arguments.subject}});
  return absl::OkStatus();
}

}  // namespace emfold
