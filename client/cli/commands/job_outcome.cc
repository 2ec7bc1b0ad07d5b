#include "client/cli/commands/job_outcome.h"

#include <iostream>
#include <type_traits>
#include <utility>

#include "absl/strings/str_format.h"
#include "client/cli/output/json.h"
#include "client/cli/output/summary_text.h"
#include "client/cli/output/terminal.h"
#include "client/cli/report/report.h"
#include "proto/cpp/api/job_state.h"
#include "proto/cpp/api/status.h"
#include "proto/cpp/support/file_pattern.h"
#include "proto/cpp/support/table_text.h"

namespace emfold {
namespace {

template <typename Result>
Json WarningsOf(const Result& result) {
  return std::vector<std::string>(result.warnings().begin(), result.warnings().end());
}

// Text for people goes to standard error when a file goes to standard output.
std::ostream& ReportStream(const Arguments& arguments) {
  return IsStandardOutput(arguments.output) || IsStandardOutput(arguments.report) ? std::cerr
                                                                                  : std::cout;
}

template <typename Result>
Json ValidationOf(const Result& result) {
  return result.has_validation_log_likelihood() ? Json(result.validation_log_likelihood()) : Json();
}

Json IfKnown(bool is_known, double value) { return is_known ? Json(value) : Json(); }

Json CriteriaAsJson(const v1::Candidate& each) {
  return {{"log_likelihood", each.log_likelihood()},
          {"free_parameters", each.free_parameters()},
          {"bic", each.bic()},
          {"aic", each.aic()},
          {"sabic", IfKnown(each.has_sabic(), each.sabic())},
          {"caic", IfKnown(each.has_caic(), each.caic())},
          {"icl", each.icl()},
          {"entropy", IfKnown(each.has_entropy(), each.entropy())},
          {"smallest_share", IfKnown(each.has_smallest_share(), each.smallest_share())}};
}

Json CandidatesAsJson(const v1::FitResult& fit) {
  Json candidates = Json::array();
  for (const v1::Candidate& each : fit.candidates()) {
    Json row = {{"counts", std::vector(each.counts().begin(), each.counts().end())}};
    row["spec"] = OrNull(each.spec());
    row.update(CriteriaAsJson(each));
    row["behind"] = IfKnown(each.has_behind(), each.behind());
    row["blrt_p"] = IfKnown(each.has_blrt_p(), each.blrt_p());
    row["validation_log_likelihood"] = ValidationOf(each);
    row["converged"] = each.converged();
    row["collapsed"] = each.collapsed();
    row["chosen"] = each.chosen();
    candidates.push_back(row);
  }
  return candidates;
}

Json GoodnessAsJson(const v1::GoodnessOfFit& goodness) {
  Json residuals = Json::array();
  for (const v1::GoodnessOfFit::BivariateResidual& pair : goodness.bivariate_residuals()) {
    residuals.push_back({{"columns", Json::array({pair.first(), pair.second()})},
                         {"residual", IfKnown(pair.has_residual(), pair.residual())}});
  }
  return {{"g2", IfKnown(goodness.has_g2(), goodness.g2())},
          {"chi2", IfKnown(goodness.has_chi2(), goodness.chi2())},
          {"df", goodness.has_df() ? Json(goodness.df()) : Json()},
          {"complete_rows", goodness.complete_rows()},
          {"bivariate_residuals", residuals}};
}

Json AsJson(const v1::UpdateResult& update) {
  return {{"version", update.version()},
          {"rho", update.rho()},
          {"log_likelihood", update.log_likelihood()},
          {"log_likelihood_before", update.log_likelihood_before()},
          {"observations", update.observations()},
          {"rows", update.rows()},
          {"total_rows", update.total_rows()},
          {"added_categories", update.added_categories()}};
}

// A job that was stored before there were sampling weights has none.
double EffectiveRowsOf(const v1::FitResult& fit) {
  return fit.effective_rows() > 0 ? fit.effective_rows() : fit.rows();
}

Json AsJson(const v1::FitResult& fit) {
  return {{"log_likelihood", fit.log_likelihood()},
          {"objective", fit.objective()},
          {"observations", fit.observations()},
          {"rows", fit.rows()},
          {"effective_rows", EffectiveRowsOf(fit)},
          {"left_out", fit.left_out()},
          {"free_parameters", fit.free_parameters()},
          {"bic", fit.bic()},
          {"iterations", fit.iterations()},
          {"passes", fit.passes()},
          {"starts", fit.starts()},
          {"starts_at_best", fit.starts_at_best()},
          {"collapsed_starts", fit.collapsed_starts()},
          {"dropped_starts", fit.dropped_starts()},
          {"validation_log_likelihood", ValidationOf(fit)},
          {"criteria", fit.has_criteria() ? CriteriaAsJson(fit.criteria()) : Json()},
          {"goodness_of_fit",
           fit.has_goodness_of_fit() ? GoodnessAsJson(fit.goodness_of_fit()) : Json()},
          {"candidates", CandidatesAsJson(fit)},
          {"chosen_spec", OrNull(fit.chosen_spec())},
          {"explanation", std::vector(fit.explanation().begin(), fit.explanation().end())},
          {"converged", fit.converged()},
          {"stop_reason", NameOf(fit.stop_reason())}};
}

// Moves the standard errors from the model to keys of the fit, which are null if it has none.
void MoveErrorsToTop(Json& fit) {
  Json errors = Json::object();
  if (Json& model = fit["model"]; model.contains("uncertainty")) {
    errors = std::move(model["uncertainty"]);
    model.erase("uncertainty");
  }
  fit["standard_error_method"] = std::move(errors["method"]);
  for (const char* key : {"level", "replicates", "standard_errors", "lower", "upper"})
    fit[key] = std::move(errors[key]);
}

Json ModelAsJson(Json file) {
  if (!file.is_object()) return file;
  for (const char* key : {"fitted_data", "running"}) file.erase(key);
  return file;
}

template <typename Result>
void AddResult(const Result& result, Json model_file, Json& json) {
  json.update(AsJson(result));
  json["warnings"] = WarningsOf(result);
  if (!result.model().empty()) json["model_id"] = result.model();
  json["model"] = ModelAsJson(std::move(model_file));
  if constexpr (std::is_same_v<Result, v1::FitResult>) MoveErrorsToTop(json);
}

// The file lists the groups that were fitted, in the same order.
absl::Status AddGroups(Client& client, const v1::FitResult& sums, Json model_file, Json& json) {
  EMFOLD_ASSIGN_OR_RETURN(const std::vector<v1::GroupFit> groups, client.ListGroups(sums.model()));
  json["by"] = sums.by_column();
  const Json all = AsJson(sums);
  for (const char* key : {"log_likelihood", "objective", "observations", "rows", "effective_rows",
                          "left_out", "free_parameters", "bic", "converged"})
    json[key] = all[key];
  json["failed_groups"] = sums.failed_groups();
  json["warnings"] = WarningsOf(sums);
  json["model_id"] = sums.model();
  Json& listed = json["groups"] = Json::array();
  for (size_t fitted = 0; const v1::GroupFit& group : groups) {
    Json& own = listed.emplace_back(Json{{"by", group.by()}});
    if (group.has_error()) {
      own["error"] = group.error().message();
    } else {
      AddResult(group.fit(), std::move(model_file["groups"][fitted++]["model"]), own);
    }
  }
  return absl::OkStatus();
}

template <typename Result>
absl::Status PrintAsJson(Client& client, const std::string& job, const Result& result,
                         const std::string& model_file) {
  Json json = {{"job", job}};
  Json parsed = Json::parse(model_file, nullptr, /*allow_exceptions=*/false);
  if constexpr (std::is_same_v<Result, v1::FitResult>) {
    if (!result.by_column().empty()) {
      EMFOLD_RETURN_IF_ERROR(AddGroups(client, result, std::move(parsed), json));
      PrintJson(json);
      return absl::OkStatus();
    }
  }
  AddResult(result, std::move(parsed), json);
  PrintJson(json);
  return absl::OkStatus();
}

// The job has succeeded, so a summary that cannot be had is only a warning.
template <typename Result>
absl::Status PrintSummary(Connection& connection, const std::string& job, const Result& result,
                          const Arguments& arguments) {
  v1::GetSummaryRequest request;
  request.set_job(job);
  request.set_model(result.model());
  const absl::StatusOr<v1::Summary> summary = connection.client().GetSummary(request);
  std::ostream& out = ReportStream(arguments);
  if (summary.ok()) {
    out << SummaryText(*summary);
  } else {
    Warn(absl::StrCat("cannot show the model's summary: ", summary.status().message()));
    out << absl::StrFormat("log-likelihood %.10g\n", result.log_likelihood());
  }
  if (!connection.is_private()) {
    out << "\nThe service keeps it as " << (summary.ok() ? summary->model() : result.model())
        << ".\n";
  } else if (!summary.ok() && arguments.output.empty()) {
    // The only copy of the model is about to go with the private service.
    EMFOLD_ASSIGN_OR_RETURN(const std::string file,
                            connection.client().ExportModel(result.model()));
    out << file;
  }
  return absl::OkStatus();
}

// For a fit or an update.
template <typename Result>
absl::Status ReportModel(Connection& connection, const std::string& job, const Result& result,
                         const Arguments& arguments) {
  std::string model_file;
  if (arguments.json || !arguments.output.empty()) {
    EMFOLD_ASSIGN_OR_RETURN(model_file, connection.client().ExportModel(result.model()));
  }
  // If the file cannot be saved, the report still shows what the fit found.
  absl::Status saved = arguments.output.empty()
                           ? absl::OkStatus()
                           : OutputFile::WriteWhole(arguments.output, model_file);
  if (arguments.json) {
    saved.Update(PrintAsJson(connection.client(), job, result, model_file));
  } else {
    saved.Update(PrintSummary(connection, job, result, arguments));
  }
  for (const std::string& warning : result.warnings()) Warn(warning);
  return saved;
}

void ReportScore(const v1::Job& job, const Arguments& arguments) {
  const v1::ScoreResult& score = job.score();
  const std::string rows = RowsInWords(score.rows(), score.observations());
  if (arguments.json) {
    const Json json = {
        {"job", job.id()},
        {"log_likelihood", score.has_log_likelihood() ? Json(score.log_likelihood()) : Json()},
        {"observations", score.observations()},
        {"rows", score.rows()},
        {"left_out", score.left_out()},
        {"impossible", score.impossible()},
        {"warnings", WarningsOf(score)}};
    PrintJson(json);
  } else if (score.has_log_likelihood()) {
    ReportStream(arguments) << absl::StrFormat(
        "%s, log-likelihood %.10g (%.6g per row)\n", rows, score.log_likelihood(),
        score.rows() > 0 ? score.log_likelihood() / score.rows() : 0);
  } else {
    ReportStream(arguments) << rows << ", " << score.impossible() << " impossible\n";
  }
  for (const std::string& warning : score.warnings()) Warn(warning);
}

}  // namespace

absl::Status ReportJob(Connection& connection, const v1::Job& job, const Arguments& arguments) {
  if (job.has_fit()) {
    absl::Status status = ReportModel(connection, job.id(), job.fit(), arguments);
    if (!arguments.report.empty())
      status.Update(WriteReport(connection.client(), job, arguments.report));
    return connection.Explain(status);
  }
  if (job.has_update())
    return connection.Explain(ReportModel(connection, job.id(), job.update(), arguments));
  ReportScore(job, arguments);
  return absl::OkStatus();
}

absl::Status CheckOutput(const Arguments& arguments) {
  if (arguments.json && IsStandardOutput(arguments.output)) {
    return BadInput("--json takes standard output; give --output a file");
  }
  if (IsStandardOutput(arguments.report) && (arguments.json || IsStandardOutput(arguments.output)))
    return BadInput("standard output is taken; give --report a file");
  std::vector<std::string> inputs = {arguments.model_file};
  std::vector<std::string> patterns = arguments.data;
  patterns.push_back(arguments.validation);
  for (const std::string& pattern : patterns) {
    for (const std::string& path : ExpandPattern(pattern)) inputs.push_back(path);
  }
  EMFOLD_RETURN_IF_ERROR(OutputFile::Check(arguments.output, inputs));
  if (!arguments.report.empty() && std::filesystem::path(arguments.report).lexically_normal() ==
                                       std::filesystem::path(arguments.output).lexically_normal())
    return BadInput("--report and --output name the same file; give each its own");
  inputs.push_back(arguments.init_from);
  return OutputFile::Check(arguments.report, inputs);
}

}  // namespace emfold
