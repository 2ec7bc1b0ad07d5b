#include "server/fit/summaries/summary.h"

#include <algorithm>
#include <string>

#include "absl/strings/str_join.h"
#include "proto/cpp/api/status.h"
#include "proto/cpp/support/table_text.h"
#include "server/fit/summaries/blocks.h"
#include "server/fit/summaries/roles.h"
#include "worker/model/node/noise.h"
#include "worker/model/node/predictors.h"

namespace emfold {
namespace {

constexpr int kMaxColumns = 24;
constexpr int kMaxNames = 100;
// A page writes out every cell of a heatmap, and a plot only shades it.
constexpr int kMaxSideInReport = 32;
constexpr int kMaxSideInPlot = 100;

// How the winning start ended, and how the others fared.
std::string SearchInWords(const v1::FitResult& fit) {
  std::string words = absl::StrCat(fit.converged() ? "converged" : "stopped", " after ",
                                   Counted(fit.iterations(), "iteration"));
  if (fit.starts() == 1) return words;
  absl::StrAppend(&words, "; ", fit.starts_at_best(), " of ", fit.starts(),
                  " starts reached this value");
  if (fit.dropped_starts() > 0)
    absl::StrAppend(&words, ", ", fit.dropped_starts(), " were dropped early");
  if (fit.collapsed_starts() > 0)
    absl::StrAppend(&words, ", ", fit.collapsed_starts(), " collapsed");
  return words;
}

std::string LeftOutInWords(const v1::FitResult& fit) {
  return absl::StrFormat("%.10g %s a predictor of a mixture", fit.left_out(),
                         fit.left_out() == 1 ? "observation that lacks" : "observations that lack");
}

std::string InWords(const v1::FitResult& fit, const std::string& model) {
  std::string words =
      absl::StrFormat("%s on %s\nlog-likelihood %.10g, BIC %.10g, %s\n", model,
                      RowsInWords(fit.rows(), fit.observations()), fit.log_likelihood(), fit.bic(),
                      Counted(fit.free_parameters(), "free parameter"));
  if (fit.left_out() > 0) absl::StrAppend(&words, "left out ", LeftOutInWords(fit), "\n");
  // A job that was stored before there were sampling weights has no effective rows.
  if (fit.effective_rows() > 0 && fit.effective_rows() != fit.rows()) {
    absl::StrAppendFormat(&words, "as sampling weights, they are worth %.1f rows in the BIC\n",
                          fit.effective_rows());
  }
  if (fit.has_validation_log_likelihood())
    absl::StrAppendFormat(&words, "held-out log-likelihood %.10g\n",
                          fit.validation_log_likelihood());
  return words + SearchInWords(fit);
}

std::string InWords(const v1::UpdateResult& update, const std::string& model) {
  std::string words = absl::StrFormat(
      "version %d of %s, after %s with rho %.4g\nlog-likelihood of the batch %.10g before, %.10g "
      "after",
      update.version(), model, RowsInWords(update.rows(), update.observations()), update.rho(),
      update.log_likelihood_before(), update.log_likelihood());
  if (update.added_categories() > 0)
    absl::StrAppend(&words, "\n", Counted(update.added_categories(), "new label"));
  return words;
}

void AddFacts(const v1::FitResult& fit, v1::Section& section) {
  v1::TextTable& table = *section.add_blocks()->mutable_table();
  table.set_label_columns(2);
  const auto add = [&table](const std::string& name, const std::string& fact) {
    AddCells({name, fact}, *table.add_rows());
  };
  if (!fit.chosen_spec().empty()) add("Chosen model", fit.chosen_spec());
  add("Data", RowsInWords(fit.rows(), fit.observations()));
  if (fit.left_out() > 0) add("Left out", LeftOutInWords(fit));
  add("Log-likelihood", absl::StrFormat("%.2f", fit.log_likelihood()));
  if (fit.has_validation_log_likelihood())
    add("Held out", absl::StrFormat("%.2f", fit.validation_log_likelihood()));
  add("BIC", absl::StrFormat("%.2f, with %s", fit.bic(),
                             Counted(fit.free_parameters(), "free parameter")));
  add("Search", SearchInWords(fit));
  if (!fit.warnings().empty())
    section.add_blocks()->set_warnings(absl::StrJoin(fit.warnings(), "\n"));
}

void AddHistograms(const v1::Histograms& histograms, v1::Section& section) {
  if (histograms.columns().empty()) return;
  section.set_has_legend(histograms.columns(0).parts_size() > 1);
  const bool has_lines = std::ranges::any_of(histograms.columns(), [](const v1::Histogram& each) {
    return each.categories().empty() && !each.parts().empty() && !each.parts(0).fitted().empty();
  });
  section.add_blocks()->set_remark(
      absl::StrCat("Bars are the data, shared out by the posteriors.",
                   has_lines ? " Lines are the fitted model, in black for the whole of it." : ""));
  for (const v1::Histogram& histogram : histograms.columns())
    *section.add_blocks()->mutable_histogram() = histogram;
  if (const int omitted = histograms.omitted_columns(); omitted > 0)
    section.add_blocks()->set_remark("This leaves out " + Counted(omitted, "more column") + ".");
}

bool HasAverages(const v1::ModelSpec& node) {
  return (!node.children().empty() && HasPredictors(node)) ||
         std::ranges::any_of(node.children(), HasAverages);
}

void AddParameters(const v1::ModelSpec& model, const Estimates& estimates,
                   const std::string& corner, const Names& headings, v1::Section& section) {
  if (estimates.has_errors())
    section.add_blocks()->set_paragraph("Estimates, with standard errors in parentheses:");
  *section.add_blocks()->mutable_table() =
      ComponentTable(model, estimates, TableContent::kEstimates, corner, headings);
  if (estimates.has_errors()) {
    section.add_blocks()->set_paragraph(estimates.NameOfInterval() + "s:");
    *section.add_blocks()->mutable_table() =
        ComponentTable(model, estimates, TableContent::kIntervals, corner, headings);
    section.add_blocks()->set_remark(estimates.MethodInWords());
  }
  if (HasAverages(model)) {
    section.add_blocks()->set_remark(
        "A probability that has a logit is shown as its average over the rows.");
  }
}

v1::Section& AddSection(const char* kind, const char* title, v1::Summary& summary) {
  v1::Section& section = *summary.add_sections();
  section.set_kind(kind);
  section.set_title(title);
  return section;
}

void WriteBrief(const SummarySources& sources, v1::Summary& summary) {
  const v1::Job& job = sources.job;
  AddCandidateTable(job.fit(), AddSection("selection", "The number of components", summary));
  v1::Section& result = AddSection("result", "What was fitted", summary);
  if (const std::string& chosen = job.fit().chosen_spec(); !chosen.empty())
    result.add_blocks()->set_paragraph("chose " + AsModelFlag(chosen));
  std::string words = summary.title();
  if (job.has_fit()) words = InWords(job.fit(), summary.title());
  if (job.has_update()) words = InWords(job.update(), summary.title());
  result.add_blocks()->set_paragraph(words);
  if (sources.spec == nullptr) return;
  // Numbers make narrower columns than names do.
  Names numbers;
  for (int k = 0; k < summary.components_size(); ++k) {
    const bool is_noise = HasNoise(*sources.spec) && k == RealComponentCount(*sources.spec);
    numbers.Add(is_noise ? absl::StrCat(k, " (noise)") : absl::StrCat(k));
  }
  AddParameters(*sources.spec, Estimates(*sources.spec, sources.uncertainty),
                RolesOf(*sources.spec).noun, numbers,
                AddSection("parameters", "Parameters", summary));
  AddGoodnessOfFit(job.fit(), AddSection("goodness", "Goodness of fit", summary));
}

// The pictures that suit the kind of model, which the report and the plots share.
void AddPicturesOfModel(const v1::ModelSpec& model, const Estimates& estimates,
                        const v1::ScoredSample& rows, int max_side, v1::Summary& summary) {
  const Names& names = summary.components();
  AddProfile(model, estimates, AddSection("profile", "Answer profiles", summary));
  AddCoefficients(model, estimates, names, AddSection("coefficients", "Coefficients", summary));
  AddCurves(model, rows, AddSection("curves", "What the predictors do", summary));
  AddTransitions(model, names, max_side, AddSection("transitions", "Transitions", summary));
  AddDurations(model, estimates, names,
               AddSection("durations", "How long each state lasts", summary));
}

// Says that the page shows rows of the data, or why an hmm's shows none.
void AddRemarkOnRows(const SummarySources& sources, const v1::Histograms& kept,
                     v1::Section& section) {
  if (kept.has_first_steps() || (kept.has_random_rows() && sources.spec != nullptr)) {
    section.add_blocks()->set_remark(
        "The charts on this page can show single rows of the data. Share it only with those who "
        "may see them.");
  } else if (sources.histograms && sources.spec != nullptr && RolesOf(*sources.spec).has_states()) {
    section.add_blocks()->set_remark(
        "The dataset has gone, so the states cannot be drawn along it. To see them, fit with "
        "--report, or fit a dataset that has a name.");
  }
}

void WriteReport(const SummarySources& sources, v1::Summary& summary) {
  const v1::FitResult& fit = sources.job.fit();
  const Names& names = summary.components();
  const v1::Histograms& kept =
      sources.histograms ? *sources.histograms : v1::Histograms::default_instance();
  v1::Section& facts = AddSection("result", "What was fitted", summary);
  AddFacts(fit, facts);
  AddRemarkOnRows(sources, kept, facts);
  v1::Section& selection = AddSection(
      "selection", fit.chosen_spec().empty() ? "The number of components" : "The choice of model",
      summary);
  AddCandidateChart(fit, selection);
  AddCandidateTable(fit, selection);
  AddSeparation(kept, names, AddSection("separation", "What sets each component apart", summary));
  AddTimelines(kept.first_steps(), AddSection("states", "States along time", summary));

  if (sources.spec == nullptr) {
    v1::Section& parameters = AddSection("parameters", "Parameters", summary);
    parameters.add_blocks()->set_remark("The model has been deleted.");
  } else {
    const Estimates estimates(*sources.spec, sources.uncertainty);
    AddPicturesOfModel(*sources.spec, estimates, kept.random_rows(), kMaxSideInReport, summary);
    AddParameters(*sources.spec, estimates, "", names,
                  AddSection("parameters", "Parameters", summary));
  }

  v1::Section& columns = AddSection("columns", "The fit against the data", summary);
  if (sources.histograms) {
    AddHistograms(*sources.histograms, columns);
  } else {
    columns.add_blocks()->set_remark("This fit kept no histograms.");
  }
  AddConvergence(fit, sources.history, AddSection("convergence", "Convergence", summary));
  AddGoodnessOfFit(fit, AddSection("goodness", "Goodness of fit", summary));
  AddTimeByPhase(sources.job, AddSection("time", "Time by phase", summary));
}

void WritePlots(const SummarySources& sources, const Names& columns, v1::Summary& summary) {
  if (sources.spec != nullptr) {
    AddPairs(*sources.spec, columns, AddSection("pairs", "Pairs of columns", summary));
    // Python keeps these plots with the model, which must hold none of the data.
    AddPicturesOfModel(*sources.spec, Estimates(*sources.spec, sources.uncertainty),
                       v1::ScoredSample::default_instance(), kMaxSideInPlot, summary);
    AddTraces(*sources.spec, columns, AddSection("states", "States along a sequence", summary));
  }
  const v1::FitResult& fit = sources.job.fit();
  AddConvergence(fit, sources.history, AddSection("convergence", "Convergence", summary));
  AddCandidateChart(fit, AddSection("selection", "The number of components", summary));
}

void NameComponents(const SummarySources& sources, v1::Summary& summary) {
  const v1::ModelSpec& spec =
      sources.spec != nullptr ? *sources.spec : v1::ModelSpec::default_instance();
  const Roles roles = RolesOf(spec);
  int count = roles.components();
  // The histograms outlive the model.
  if (sources.spec == nullptr && sources.histograms && !sources.histograms->columns().empty())
    count = sources.histograms->columns(0).parts_size();
  for (int k = 0; k < std::min(count, kMaxNames); ++k) {
    const std::string label = LabelOfComponent(spec, k);
    summary.add_components(label.empty() ? absl::StrCat(roles.noun, " ", k) : Shortened(label));
  }
  summary.set_has_states(roles.has_states());
}

}  // namespace

absl::StatusOr<v1::Summary> MakeSummary(const v1::GetSummaryRequest& request,
                                        const SummarySources& sources) {
  if (request.columns_size() > kMaxColumns)
    return BadInput("one call draws at most ", kMaxColumns, " columns; name fewer");
  const v1::Model& model = sources.model;
  v1::Summary summary;
  summary.set_title(sources.spec != nullptr ? model.summary() : sources.job.summary());
  summary.set_model(model.name().empty() ? model.id() : model.name());
  NameComponents(sources, summary);
  switch (request.view()) {
    case v1::GetSummaryRequest::VIEW_UNSPECIFIED:
      WriteBrief(sources, summary);
      return summary;
    case v1::GetSummaryRequest::VIEW_REPORT:
      if (!sources.job.has_fit()) return BadInput("only a fit has a report; name its job");
      WriteReport(sources, summary);
      return summary;
    case v1::GetSummaryRequest::VIEW_PLOTS:
      WritePlots(sources, request.columns(), summary);
      return summary;
    default:
      return BadInput("there is no view ", static_cast<int>(request.view()),
                      "; summary.proto lists them");
  }
}

}  // namespace emfold
