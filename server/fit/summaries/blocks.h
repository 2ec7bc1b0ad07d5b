// The tables and charts from which summary.cc puts each view together. A function that takes a
// section adds blocks to it, or none if its subject does not apply.
#ifndef EMFOLD_SERVER_FIT_SUMMARIES_BLOCKS_H_
#define EMFOLD_SERVER_FIT_SUMMARIES_BLOCKS_H_

#include <initializer_list>
#include <span>
#include <string>

#include "absl/strings/str_format.h"
#include "emfold/v1/job.pb.h"
#include "emfold/v1/summary.pb.h"
#include "proto/cpp/support/text.h"

namespace emfold {

using Names = google::protobuf::RepeatedPtrField<std::string>;

// component_table.cc: the main parameters, with a column for each component. It leaves out
// covariances, rare labels and whatever would not fit on a screen. `corner` starts the header.
v1::TextTable ComponentTable(const v1::ModelSpec& model, const std::string& corner,
                             const Names& headings);

// separation.cc: the columns in which each component differs most from the others.
void AddSeparation(const v1::Histograms& histograms, const Names& components, v1::Section& section);

// model_plots.cc. Without `columns`, the first two choose some of the model's.
void AddPairs(const v1::ModelSpec& model, const Names& columns, v1::Section& section);
void AddTraces(const v1::ModelSpec& model, const Names& columns, v1::Section& section);
// A larger matrix than `max_side` shows only its first rows and columns.
void AddTransitions(const v1::ModelSpec& model, const Names& components, int max_side,
                    v1::Section& section);

// curves.cc: what the nodes with predictors predict. The second adds to the charts of AddPairs, and
// turns each so that the predicted column is upright.
void AddCurves(const v1::ModelSpec& model, v1::Section& section);
void AddCurvesToPairs(const v1::ModelSpec& model, v1::Section& pairs);

// criteria_table.cc. The first is for a fit over a range. The second gives any other fit its one
// row of that table, and adds the tests of a latent class model.
void AddCandidateTable(const v1::FitResult& fit, v1::Section& section);
void AddGoodnessOfFit(const v1::FitResult& fit, v1::Section& section);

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

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_SUMMARIES_BLOCKS_H_
