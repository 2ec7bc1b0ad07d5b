// Formats scores and tables as CSV or JSON Lines, for `score`, `impute` and `sample`.
#ifndef EMFOLD_CLIENT_CLI_OUTPUT_ROW_TEXT_H_
#define EMFOLD_CLIENT_CLI_OUTPUT_ROW_TEXT_H_

#include <string>
#include <vector>

#include "emfold/v1/dataset.pb.h"
#include "emfold/v1/model.pb.h"

namespace emfold {
// The column names of a file of scores: any id, the kept columns, log_density, the component, any
// label, the posteriors and the status.
std::vector<std::string> ScoreColumns(const v1::ScoredRows& rows);
// The columns of --keep, without the group's id, which comes first anyway.
std::vector<const v1::TableColumn*> KeptColumns(const v1::ScoredRows& rows);
// The name of the row's component, or "" if it has none.
std::string LabelOf(const v1::ScoredRows& rows, int row);
int RowsOf(const v1::Table& table);

// Formats batches as CSV. Unless `is_raw`, it guards against CSV injection by putting an apostrophe
// before any text that a spreadsheet would run as a formula.
class CsvWriter {
 public:
  explicit CsvWriter(bool is_raw) : is_raw_(is_raw) {}

  // The batch at offset 0 gets a header line.
  std::string Scores(const v1::ScoredRows& rows);
  // Requires a table without lists.
  std::string Table(const v1::Table& table, bool with_header);

  // The first text that was given an apostrophe, or "" if none was.
  const std::string& first_formula() const { return first_formula_; }

 private:
  std::string Cell(const std::string& text);

  bool is_raw_;
  std::string first_formula_;
};

std::string TableAsJsonLines(const v1::Table& table);

}  // namespace emfold

#endif  // EMFOLD_CLIENT_CLI_OUTPUT_ROW_TEXT_H_
