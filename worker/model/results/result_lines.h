// The form in which a score job's results travel from the ranks to the API. RowScorer writes each
// result as a line of bytes, with its position in the output, so the ranks can send them in any
// order. Rank 0 stores the lines, and ResultFormat decodes them to ScoredRows when a client reads
// them.
#ifndef EMFOLD_WORKER_MODEL_RESULTS_RESULT_LINES_H_
#define EMFOLD_WORKER_MODEL_RESULTS_RESULT_LINES_H_

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "emfold/v1/model.pb.h"
#include "worker/base/texts.h"
#include "worker/data/schema.h"
#include "worker/model/compiled/model.h"

namespace emfold {

struct ResultLines {
  std::vector<int64_t> positions;
  Texts lines;
  // When imputing: cells of the model's columns that it could not fill. When forecasting: sequences
  // that have no forecast.
  int64_t cells_left_missing = 0;
  // Set if a forecast could not go on.
  absl::Status status;
  // If false, AddScore leaves them out, and ResultFormat::WithoutPosteriors decodes the lines.
  bool has_posteriors = true;

  struct Score {
    double log_density;
    // -1 for an impossible row.
    int component;
    bool has_unseen_label;
    absl::string_view id;
    // Why the row was not scored, if it was not. It then has log-density 0 and no component.
    v1::ScoredRows::Status skipped = v1::ScoredRows::STATUS_UNSPECIFIED;
  };
  // Writes a score and ends the line. The posteriors are column `row` of the tile. Add any cells
  // for --keep first.
  void AddScore(int64_t position, const Score& score, ConstTile posteriors, int row);

  // An imputed row is a line of cells. A list starts with its length, which is -1 if it is missing.
  void AddLength(int32_t length);
  void AddCell(absl::string_view cell);
  void EndLine(int64_t position);
};

// The columns and the number of one job's lines, and their decoder.
class ResultFormat {
 public:
  // Refuses options that the model cannot honour. `future_csv` holds a forecast's predictors.
  static absl::StatusOr<ResultFormat> Of(const Model& model, const Schema& schema,
                                         const v1::ScoreOptions& options,
                                         absl::string_view future_csv = {});

  // `is_list` has an entry for each of the header's imputed columns.
  ResultFormat(v1::ScoredRows header, std::vector<bool> is_list, int64_t lines)
      : header_(std::move(header)), is_list_(std::move(is_list)), lines_(lines) {}

  const v1::ScoredRows& header() const { return header_; }
  const std::vector<bool>& is_list() const { return is_list_; }
  int64_t lines() const { return lines_; }

  ResultFormat WithoutPosteriors() const;
  // Appends one of this format's lines to `bytes`, with zeros for any further components.
  void AppendWidened(absl::string_view line, int components, std::string& bytes) const;

  // Decodes consecutive lines, of which the first has the position `offset`.
  v1::ScoredRows Decode(int64_t offset, const Texts& lines) const;

 private:
  ResultFormat() = default;
  // Repeats the imputed rows, and adds a last column for the number of the copy.
  void NumberCopies(int copies);
  absl::Status Keep(const std::string& column, const Schema& schema);
  void DecodeScore(absl::string_view line, v1::ScoredRows& rows) const;
  void DecodeRow(absl::string_view line, v1::Table& table) const;

  // What every batch repeats.
  v1::ScoredRows header_;
  std::vector<bool> is_list_;
  int64_t lines_ = 0;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_RESULTS_RESULT_LINES_H_
