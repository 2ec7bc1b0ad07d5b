// score and sample, which write rows as CSV.
#include <cmath>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "client/cli/job_report.h"
#include "client/cli/json.h"
#include "proto/support/job_state.h"
#include "proto/support/status.h"
#include "proto/support/text.h"

namespace emfold {
namespace {

absl::Status CheckModelChoice(const Arguments& arguments) {
  if (!arguments.model_name.empty()) return Connection::RequireServer(arguments, "--model-name");
  if (!arguments.model_file.empty()) return InputFile::Check(arguments.model_file);
  return BadInput(
      "name a model with --model-file FILE, or with --model-name if it is on a service");
}

absl::StatusOr<std::string> ProvideChosenModel(Connection& connection, const Arguments& arguments) {
  if (!arguments.model_name.empty()) return arguments.model_name;
  return connection.ProvideModel(arguments.model_file);
}

std::string CsvCell(const std::string& text) {
  if (text.find_first_of(",\"\r\n") == std::string::npos &&
      absl::StripAsciiWhitespace(text) == text) {
    return text;
  }
  return absl::StrCat("\"", absl::StrReplaceAll(text, {{"\"", "\"\""}}), "\"");
}

std::string ScoresAsCsv(const v1::ScoredRows& rows) {
  std::string csv;
  if (rows.offset() == 0) {
    csv = "log_density,component,";
    for (int k = 0; k < rows.components(); ++k) absl::StrAppend(&csv, "p_", k, ",");
    csv += "status\n";
  }
  const std::string usual = NameOf(v1::ScoredRows::STATUS_OK);
  for (int i = 0; i < rows.log_density_size(); ++i) {
    // An impossible row belongs to no component.
    const bool possible = rows.component(i) >= 0;
    absl::StrAppend(&csv, FormatNumber(rows.log_density(i)), ",",
                    possible ? absl::StrCat(rows.component(i)) : "", ",");
    for (int k = 0; k < rows.components(); ++k) {
      if (possible) csv += FormatNumber(rows.posteriors((i * rows.components()) + k));
      csv += ',';
    }
    absl::StrAppend(
        &csv, rows.status(i) == v1::ScoredRows::STATUS_OK ? usual : NameOf(rows.status(i)), "\n");
  }
  return csv;
}

std::string TableAsCsv(const v1::Table& table, bool with_header) {
  std::string csv;
  // Alone on its line, an empty cell would be a blank line, which readers drop.
  const std::string missing = table.columns_size() == 1 ? "\"\"" : "";
  const auto add_line = [&](auto cell_of) {
    for (const v1::TableColumn& column : table.columns())
      absl::StrAppend(&csv, cell_of(column), ",");
    csv.back() = '\n';
  };
  if (with_header) add_line([](const v1::TableColumn& column) { return CsvCell(column.name()); });
  for (int i = 0; i < table.columns(0).numbers_size() + table.columns(0).texts_size(); ++i) {
    add_line([&](const v1::TableColumn& column) {
      if (!column.texts().empty())
        return column.texts(i).empty() ? missing : CsvCell(column.texts(i));
      return std::isnan(column.numbers(i)) ? missing : FormatNumber(column.numbers(i));
    });
  }
  return csv;
}

absl::Status SaveScores(Connection& connection, const std::string& job, const std::string& path) {
  EMFOLD_ASSIGN_OR_RETURN(const auto file, OutputFile::Open(path));
  EMFOLD_RETURN_IF_ERROR(connection.Explain(connection.client().StreamScores(
      job, [&file](const v1::ScoredRows& rows) { return file->Write(ScoresAsCsv(rows)); })));
  return file->Commit();
}

}  // namespace

absl::Status RunScore(const Arguments& arguments) {
  EMFOLD_RETURN_IF_ERROR(CheckData(arguments));
  EMFOLD_RETURN_IF_ERROR(CheckModelChoice(arguments));
  EMFOLD_RETURN_IF_ERROR(CheckOutput(arguments));
  EMFOLD_ASSIGN_OR_RETURN(const auto connection, Connection::Open(arguments));
  v1::SubmitScoreRequest request;
  EMFOLD_ASSIGN_OR_RETURN(*request.mutable_model(), ProvideChosenModel(*connection, arguments));
  EMFOLD_ASSIGN_OR_RETURN(*request.mutable_dataset(), connection->ProvideData(arguments));
  request.set_weight_column(arguments.weights);
  request.set_keep_rows(!arguments.output.empty());
  EMFOLD_ASSIGN_OR_RETURN(v1::Job job,
                          connection->Submitted(connection->client().SubmitScore(request)));
  EMFOLD_ASSIGN_OR_RETURN(job, connection->Follow(job.id(), /*owned=*/true));
  if (request.keep_rows()) {
    const absl::Status saved = SaveScores(*connection, job.id(), arguments.output);
    // The rows would otherwise fill the service's disk, one command at a time.
    connection->client().DeleteJob(job.id()).IgnoreError();
    EMFOLD_RETURN_IF_ERROR(saved);
  }
  return ReportJob(*connection, job, arguments);
}

absl::Status RunSample(const Arguments& arguments) {
  Arguments with_output = arguments;
  if (arguments.output.empty()) with_output.output = "-";
  EMFOLD_RETURN_IF_ERROR(CheckModelChoice(arguments));
  EMFOLD_RETURN_IF_ERROR(CheckOutput(with_output));
  EMFOLD_ASSIGN_OR_RETURN(const auto connection, Connection::Open(arguments));
  v1::SampleRequest request;
  EMFOLD_ASSIGN_OR_RETURN(*request.mutable_model(), ProvideChosenModel(*connection, arguments));
  request.set_rows(arguments.rows);
  request.set_seed(arguments.seed);

  EMFOLD_ASSIGN_OR_RETURN(const auto file, OutputFile::Open(with_output.output));
  bool first = true;
  EMFOLD_RETURN_IF_ERROR(connection->Explain(
      connection->client().Sample(request, [&](const v1::SampleResponse& drawn) {
        return file->Write(TableAsCsv(drawn.rows(), std::exchange(first, false)));
      })));
  EMFOLD_RETURN_IF_ERROR(file->Commit());
  if (arguments.json) PrintJson({{"rows", arguments.rows}});
  return absl::OkStatus();
}

}  // namespace emfold
