// The subcommands `score`, `forecast`, `impute` and `sample`, which write rows.
#include <string>

#include "absl/strings/match.h"
#include "client/cli/commands/future_data.h"
#include "client/cli/commands/imputed_input.h"
#include "client/cli/commands/job_outcome.h"
#include "client/cli/commands/model_grouping.h"
#include "client/cli/output/json.h"
#include "client/cli/output/parquet_writer.h"
#include "client/cli/output/row_writer.h"
#include "client/cli/report/fan_charts.h"
#include "proto/cpp/api/status.h"

namespace emfold {
namespace {

bool AsksForParquet(const std::string& path) {
  return absl::EndsWithIgnoreCase(path, ".parquet") || path.ends_with(".pq");
}

absl::Status CheckOutputOfRows(const Arguments& arguments, bool are_scores) {
  EMFOLD_RETURN_IF_ERROR(CheckOutput(arguments));
  for (const char* const ending : {".arrow", ".feather", ".gz", ".zst"}) {
    if (arguments.output.ends_with(ending))
      return BadInput("emfold does not write ", ending,
                      " files; give --output a .csv or .parquet file");
  }
  if (are_scores && AsksForJsonLines(arguments.output))
    return BadInput(
        "scores cannot be written as JSON Lines; give --output a .csv or .parquet file");
  return AsksForParquet(arguments.output) ? ParquetWriter::Load().status() : absl::OkStatus();
}

absl::Status SaveResults(Connection& connection, const std::string& job, const Arguments& arguments,
                         const ImputedInput& input) {
  const Batches<v1::ScoredRows> results = [&](const auto& take) {
    return connection.Explain(connection.client().StreamScores(job, take));
  };
  EMFOLD_ASSIGN_OR_RETURN(const auto file, OutputFile::Open(arguments.output));
  if (!AsksForParquet(arguments.output)) {
    RowWriter writer(*file, arguments.output, arguments.raw_labels);
    EMFOLD_RETURN_IF_ERROR(results([&](const v1::ScoredRows& rows) { return writer.Write(rows); }));
    return writer.Commit();
  }
  const Batches<v1::Table> imputed = [&](const auto& take) {
    return results([&](const v1::ScoredRows& rows) { return take(rows.imputed()); });
  };
  EMFOLD_ASSIGN_OR_RETURN(const ParquetWriter* const parquet, ParquetWriter::Load());
  EMFOLD_RETURN_IF_ERROR(arguments.score_options.impute() || arguments.score_options.has_forecast()
                             ? parquet->WriteImputed(imputed, input, *file)
                             : parquet->WriteScores(results, *file));
  return file->Commit();
}

absl::Status SaveSample(Connection& connection, const v1::SampleRequest& request,
                        const Arguments& arguments) {
  const Batches<v1::Table> sample = [&](const auto& take) {
    return connection.Explain(connection.client().Sample(
        request, [&](const v1::SampleResponse& drawn) { return take(drawn.rows()); }));
  };
  EMFOLD_ASSIGN_OR_RETURN(const auto file, OutputFile::Open(arguments.output));
  if (!AsksForParquet(arguments.output)) {
    RowWriter writer(*file, arguments.output, arguments.raw_labels);
    EMFOLD_RETURN_IF_ERROR(sample([&](const v1::Table& rows) { return writer.Write(rows); }));
    return writer.Commit();
  }
  EMFOLD_ASSIGN_OR_RETURN(const ParquetWriter* const parquet, ParquetWriter::Load());
  EMFOLD_RETURN_IF_ERROR(parquet->WriteSample(sample, *file));
  return file->Commit();
}

Arguments WithOutput(Arguments arguments) {
  if (arguments.output.empty()) arguments.output = "-";
  return arguments;
}

}  // namespace

absl::Status RunScore(const Arguments& arguments) {
  EMFOLD_RETURN_IF_ERROR(CheckData(arguments));
  EMFOLD_RETURN_IF_ERROR(CheckModelChoice(arguments));
  const v1::ScoreOptions& options = arguments.score_options;
  EMFOLD_RETURN_IF_ERROR(
      CheckOutputOfRows(arguments, !options.impute() && !options.has_forecast()));
  EMFOLD_ASSIGN_OR_RETURN(const auto connection, Connection::Open(arguments));
  v1::SubmitScoreRequest request;
  EMFOLD_ASSIGN_OR_RETURN(*request.mutable_model(), connection->ProvideChosenModel(arguments));
  EMFOLD_ASSIGN_OR_RETURN(*request.mutable_dataset(),
                          ProvideDataForModel(*connection, arguments, request.model()));
  request.set_weight_column(arguments.weights);
  *request.mutable_options() = arguments.score_options;
  if (!arguments.future.empty()) {
    const absl::StatusOr<std::string> future =
        ProvideFuture(*connection, arguments, request.dataset());
    EMFOLD_RETURN_IF_ERROR(InContext("--future", future.status()));
    request.set_future_dataset(*future);
  }
  *request.mutable_scheduling() = arguments.scheduling;
  request.set_keep_rows(!arguments.output.empty());
  request.set_keep_history(!arguments.report.empty());
  ImputedInput input = {.is_forecast = options.has_forecast()};
  if (request.options().impute() && AsksForParquet(arguments.output)) {
    EMFOLD_ASSIGN_OR_RETURN(input, DescribeImputedInput(*connection, arguments, request));
  }
  EMFOLD_ASSIGN_OR_RETURN(v1::Job job,
                          connection->Submitted(connection->client().SubmitScore(request)));
  EMFOLD_ASSIGN_OR_RETURN(job, connection->Follow(job.id(), /*owned=*/true));
  if (request.keep_rows()) {
    absl::Status saved = SaveResults(*connection, job.id(), arguments, input);
    if (saved.ok() && !arguments.report.empty()) {
      saved = connection->Explain(
          WriteFanCharts(connection->client(), job, options.forecast(), arguments.report));
    }
    // The rows would otherwise fill the service's disk, one command at a time.
    connection->client().DeleteJob(job.id()).IgnoreError();
    EMFOLD_RETURN_IF_ERROR(saved);
  }
  return ReportJob(*connection, job, arguments);
}

absl::Status RunForecast(const Arguments& arguments) {
  if (!arguments.future.empty())
    EMFOLD_RETURN_IF_ERROR(InContext("--future", CheckFuture(arguments)));
  return RunScore(WithOutput(arguments));
}

absl::Status RunImpute(const Arguments& arguments) {
  Arguments imputing = WithOutput(arguments);
  imputing.score_options.set_impute(true);
  return RunScore(imputing);
}

absl::Status RunSample(const Arguments& arguments) {
  const Arguments with_output = WithOutput(arguments);
  EMFOLD_RETURN_IF_ERROR(CheckModelChoice(arguments));
  EMFOLD_RETURN_IF_ERROR(CheckOutputOfRows(with_output, /*are_scores=*/false));
  EMFOLD_ASSIGN_OR_RETURN(const auto connection, Connection::Open(arguments));
  v1::SampleRequest request = arguments.sample;
  request.set_as_lists(AsksForJsonLines(arguments.output));
  EMFOLD_ASSIGN_OR_RETURN(*request.mutable_model(), connection->ProvideChosenModel(arguments));
  EMFOLD_RETURN_IF_ERROR(SaveSample(*connection, request, with_output));
  if (arguments.json) PrintJson({{"rows", request.rows()}});
  return absl::OkStatus();
}

}  // namespace emfold
