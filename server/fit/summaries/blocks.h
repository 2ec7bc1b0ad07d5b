// The tables and charts from which summary.cc puts each view together. A function that takes a
// section adds blocks to it, or none if its subject does not apply.
#ifndef EMFOLD_SERVER_FIT_SUMMARIES_BLOCKS_H_
#define EMFOLD_SERVER_FIT_SUMMARIES_BLOCKS_H_

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "emfold/v1/job.pb.h"
#include "emfold/v1/summary.pb.h"
#include "proto/cpp/support/text.h"
#include "server/fit/summaries/estimates.h"

namespace emfold {

using Names = google::protobuf::RepeatedPtrField<std::string>;

// component_table.cc: the main parameters, with a column for each component. It leaves out
// covariances, rare labels and whatever would not fit on a screen. `corner` starts the header.
enum class TableContent : uint8_t { kEstimates, kIntervals };
v1::TextTable ComponentTable(const v1::ModelSpec& model, const Estimates& estimates,
                             TableContent content, const std::string& corner,
                             const Names& headings);

// profile_chart.cc: the probability of each answer in each latent class.
void AddProfile(const v1::ModelSpec& model, const Estimates& estimates, v1::Section& section);

// state_blocks.cc: an hmm's states along its first steps, and how long each state lasts.
void AddTimelines(const v1::ScoredSample& steps, v1::Section& section);
void AddDurations(const v1::ModelSpec& model, const Estimates& estimates, const Names& components,
                  v1::Section& section);

// coefficient_blocks.cc: the coefficients with their intervals, if the model has errors.
void AddCoefficients(const v1::ModelSpec& model, const Estimates& estimates,
                     const Names& components, v1::Section& section);

// separation.cc: the columns in which each component differs most from the others.
void AddSeparation(const v1::Histograms& histograms, const Names& components, v1::Section& section);

// model_plots.cc. Without `columns`, the first two choose some of the model's.
void AddPairs(const v1::ModelSpec& model, const Names& columns, v1::Section& section);
void AddTraces(const v1::ModelSpec& model, const Names& columns, v1::Section& section);
// A larger matrix than `max_side` shows only its first rows and columns.
void AddTransitions(const v1::ModelSpec& model, const Names& components, int max_side,
                    v1::Section& section);

// curves.cc: what the nodes with predictors predict, over any `rows`. The second adds to the charts
// of AddPairs, and turns each so that the predicted column is upright.
void AddCurves(const v1::ModelSpec& model, const v1::ScoredSample& rows, v1::Section& section);
void AddCurvesToPairs(const v1::ModelSpec& model, v1::Section& pairs);

// criteria_table.cc. The first is for a fit over a range. The second gives any other fit its one
// row of that table, and adds the tests of a latent class model.
void AddCandidateTable(const v1::FitResult& fit, v1::Section& section);
void AddGoodnessOfFit(const v1::FitResult& fit, v1::Section& section);
// The chosen candidate, and then the others by their ranks.
std::vector<const v1::Candidate*> BestFirst(const v1::FitResult& fit);
// The flag that gives this model to the command, quoted for a shell.
std::string AsModelFlag(const std::string& spec);

// search_blocks.cc: how the fit went.
void AddCandidateChart(const v1::FitResult& fit, v1::Section& section);
void AddConvergence(const v1::FitResult& fit, std::span<const v1::FitProgress> history,
                    v1::Section& section);
void AddTimeByPhase(const v1::Job& job, v1::Section& section);

// A name from the data may be of any length, and a summary may repeat it many times.
inline std::string Shortened(const std::string& name) { return std::string(StartOf(name, 1000)); }

inline void AddCells(std::initializer_list<std::string> texts, v1::TextTable::Row& row) {
  for (const std::string& text : texts) row.add_cells()->set_text(text);
}

inline v1::TextTable::Cell NumberCell(const absl::FormatSpec<double>& format, double number) {
  v1::TextTable::Cell cell;
  cell.set_text(absl::StrFormat(format, number));
  cell.set_number(number);
  return cell;
}

inline v1::TextTable::Cell TextCell(const std::string& text) {
  v1::TextTable::Cell cell;
  cell.set_text(text);
  return cell;
}

// Such as "0.362 (0.029)". The format is for an estimate that has no error.
inline v1::TextTable::Cell EstimateCell(const ValueWithError& estimate,
                                        const absl::FormatSpec<double>& format) {
  v1::TextTable::Cell cell = NumberCell(format, estimate.value);
  if (estimate.has_error()) cell.set_text(ValueText(estimate) + " (" + ErrorText(estimate) + ")");
  return cell;
}

// Null if the sample lacks it.
inline const v1::ScoredSample::Column* FindColumn(const v1::ScoredSample& sample,
                                                  const std::string& name) {
  for (const v1::ScoredSample::Column& column : sample.columns()) {
    if (column.name() == name) return &column;
  }
  return nullptr;
}

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_SUMMARIES_BLOCKS_H_
