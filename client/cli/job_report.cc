#include "client/cli/job_report.h"

#include <iostream>

#include "absl/strings/str_format.h"
#include "client/cli/component_table.h"
#include "client/cli/json.h"
#include "client/cli/terminal.h"
#include "proto/support/job_state.h"
#include "proto/support/status.h"
#include "proto/support/text.h"

namespace emfold {
namespace {

template <typename Result>
Json WarningsOf(const Result& result) {
  return std::vector<std::string>(result.warnings().begin(), result.warnings().end());
}

// The report gives way when the output file is standard output.
std::ostream& ReportStream(const Arguments& arguments) {
  return IsStandardOutput(arguments.output) ? std::cerr : std::cout;
}

template <typename Result>
std::string RowsInWords(const Result& result) {
  const auto count = [](double number, const char* noun) {
    return absl::StrFormat("%.12g %s%s", number, noun, number == 1 ? "" : "s");
  };
  if (result.observations() == result.rows()) return count(result.rows(), "row");
  return absl::StrCat(count(result.rows(), "step"), " in ",
                      count(result.observations(), "sequence"));
}

Json FitAsJson(const v1::Job& job, const std::string& model_file) {
  const v1::FitResult& fit = job.fit();
  return {{"job", job.id()},
          {"log_likelihood", fit.log_likelihood()},
          {"objective", fit.objective()},
          {"observations", fit.observations()},
          {"rows", fit.rows()},
          {"free_parameters", fit.free_parameters()},
          {"bic", fit.bic()},
          {"iterations", fit.iterations()},
          {"passes", fit.passes()},
          {"starts", fit.starts()},
          {"collapsed_starts", fit.collapsed_starts()},
          {"converged", fit.converged()},
          {"stop_reason", NameOf(fit.stop_reason())},
          {"warnings", WarningsOf(fit)},
          {"model_id", fit.model()},
          {"model", Json::parse(model_file, nullptr, /*allow_exceptions=*/false)}};
}

std::string StartsInWords(const v1::FitResult& fit) {
  if (fit.starts() == 1) return "";
  const int collapsed = fit.collapsed_starts();
  return absl::StrCat(", the best of ", fit.starts(), " starts",
                      collapsed == 0 ? "" : absl::StrCat(" (", collapsed, " collapsed)"));
}

std::string FitInWords(const v1::Job& job) {
  const v1::FitResult& fit = job.fit();
  return absl::StrFormat("%s on %s\nlog-likelihood %.10g, BIC %.10g, %s\n%s after %s%s\n",
                         job.summary(), RowsInWords(fit), fit.log_likelihood(), fit.bic(),
                         Counted(fit.free_parameters(), "free parameter"),
                         fit.converged() ? "converged" : "stopped",
                         Counted(fit.iterations(), "iteration"), StartsInWords(fit));
}

absl::Status ReportFit(Connection& connection, const v1::Job& job, const Arguments& arguments) {
  std::string model_file;
  if (arguments.json || !arguments.output.empty()) {
    EMFOLD_ASSIGN_OR_RETURN(model_file, connection.client().ExportModel(job.fit().model()));
  }
  // If the file cannot be saved, the report still shows what the fit found.
  absl::Status saved = arguments.output.empty()
                           ? absl::OkStatus()
                           : OutputFile::WriteWhole(arguments.output, model_file);
  if (arguments.json) {
    PrintJson(FitAsJson(job, model_file));
  } else {
    EMFOLD_ASSIGN_OR_RETURN(const v1::Model model, connection.client().GetModel(job.fit().model()));
    ReportStream(arguments) << FitInWords(job) << ComponentTable(model.spec());
    if (!connection.is_private()) {
      ReportStream(arguments) << "\nThe service keeps it as "
                              << (model.name().empty() ? model.id() : model.name()) << ".\n";
    }
  }
  for (const std::string& warning : job.fit().warnings()) Warn(warning);
  return saved;
}

void ReportScore(const v1::Job& job, const Arguments& arguments) {
  const v1::ScoreResult& score = job.score();
  if (arguments.json) {
    const Json json = {
        {"job", job.id()},
        {"log_likelihood", score.has_log_likelihood() ? Json(score.log_likelihood()) : Json()},
        {"observations", score.observations()},
        {"rows", score.rows()},
        {"impossible", score.impossible()},
        {"warnings", WarningsOf(score)}};
    PrintJson(json);
  } else if (score.has_log_likelihood()) {
    ReportStream(arguments) << absl::StrFormat(
        "%s, log-likelihood %.10g (%.6g per row)\n", RowsInWords(score), score.log_likelihood(),
        score.rows() > 0 ? score.log_likelihood() / score.rows() : 0);
  } else {
    ReportStream(arguments) << RowsInWords(score) << ", " << score.impossible() << " impossible\n";
  }
  for (const std::string& warning : score.warnings()) Warn(warning);
}

}  // namespace

absl::Status ReportJob(Connection& connection, const v1::Job& job, const Arguments& arguments) {
  if (job.has_fit()) return connection.Explain(ReportFit(connection, job, arguments));
  ReportScore(job, arguments);
  return absl::OkStatus();
}

absl::Status CheckOutput(const Arguments& arguments) {
  if (arguments.json && IsStandardOutput(arguments.output)) {
    return BadInput("--json takes standard output; give --output a file");
  }
  return OutputFile::Check(arguments.output, {arguments.subject, arguments.model_file});
}

}  // namespace emfold
