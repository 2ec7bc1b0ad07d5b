#include "worker/model/imputing/missing_predictors.h"

#include <algorithm>

#include "worker/base/aligned_vector.h"
#include "worker/model/imputing/row_integral.h"

namespace emfold {

MissingPredictors::MissingPredictors(const BoundModel& bound) {
  const auto lacks_cells = [](const BoundInput& input) {
    return input.is_predictor && input.may_be_missing;
  };
  if (std::ranges::none_of(bound.inputs(), lacks_cells)) return;
  window_ = std::make_unique<CellWindow>(bound);
  links_ = std::make_unique<LinkedRecords>(bound);
}

std::vector<int> MissingPredictors::RowsLackingPredictors(const Node& record,
                                                          const Block& block) const {
  return links_ != nullptr ? links_->RowsLackingPredictors(record, block) : std::vector<int>();
}

// A RowIntegral overwrites the fields' scratch, so it runs before they score and after they impute.
void MissingPredictors::ScoreRecord(const Node& record, const Frame& frame, Tile scores,
                                    Imputer& imputer, absl::FunctionRef<void()> score_fields) {
  const std::vector<int> rows = RowsLackingPredictors(record, frame.block);
  std::vector<double> joint;
  joint.reserve(rows.size() * scores.lines);
  for (const int i : rows) {
    RowIntegral row(*links_, record, *window_, frame, i, imputer);
    for (int c = 0; c < scores.lines; ++c) joint.push_back(scores[c][i] + row.LogDensity(c));
  }
  score_fields();
  for (auto next = joint.begin(); const int i : rows) {
    for (int c = 0; c < scores.lines; ++c) scores[c][i] = *next++;
  }
}

void MissingPredictors::ImputeRecord(const Node& record, const Frame& frame, ConstTile weights,
                                     Imputer& imputer,
                                     absl::FunctionRef<void(ConstTile)> impute_fields) {
  const std::vector<int> rows = RowsLackingPredictors(record, frame.block);
  if (rows.empty()) {
    impute_fields(weights);
    return;
  }
  AlignedVector<double> lines(weights.lines * kLineStride, 0);
  const Tile of_other_rows = {.data = lines.data(), .lines = weights.lines};
  for (int c = 0; c < weights.lines; ++c) {
    std::copy_n(weights[c], frame.block.rows, of_other_rows[c]);
    for (const int i : rows) of_other_rows[c][i] = 0;
  }
  impute_fields(of_other_rows);
  for (const int i : rows)
    RowIntegral(*links_, record, *window_, frame, i, imputer).Impute(weights.Skip(i));
}

}  // namespace emfold
