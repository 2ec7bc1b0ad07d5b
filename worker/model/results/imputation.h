// Fills in missing cells, for `emfold impute`. RowScorer passes it to Evaluator::Impute, where it
// collects what each leaf expects of each missing cell, weighted by the leaf's posterior. It then
// writes the rows. A number gets its conditional mean, an angle its mean direction, and a label its
// conditional mode.
#ifndef EMFOLD_WORKER_MODEL_RESULTS_IMPUTATION_H_
#define EMFOLD_WORKER_MODEL_RESULTS_IMPUTATION_H_

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "worker/model/estep/evaluator.h"
#include "worker/model/imputing/lag_gaps.h"
#include "worker/model/imputing/missing_predictors.h"
#include "worker/model/node/generative.h"
#include "worker/model/results/result_lines.h"

namespace emfold {

class Imputation final : public Imputer {
 public:
  explicit Imputation(const BoundModel& bound);

  void AddNumber(int input, int64_t cell, double weight, double mean) override;
  void AddAngle(int input, int64_t cell, double weight, double angle) override;
  void AddLabels(int input, int64_t cell, double weight,
                 std::span<const double> probabilities) override;
  std::span<const double> Keep(std::span<const double> values) override {
    return kept_.emplace_back(values.begin(), values.end());
  }
  bool filters() const override { return false; }
  void ScoreRecord(const Node& record, const Frame& frame, Tile scores,
                   absl::FunctionRef<void()> score_fields) override {
    missing_predictors_.ScoreRecord(record, frame, scores, *this, score_fields);
  }
  void ImputeRecord(const Node& record, const Frame& frame, ConstTile weights,
                    absl::FunctionRef<void(ConstTile)> impute_fields) override {
    missing_predictors_.ImputeRecord(record, frame, weights, *this, impute_fields);
  }

  // Imputes the evaluator's block, and returns its log-densities.
  std::span<const double> Fill(Evaluator& evaluator, const double* parameters,
                               const double* coefficients);
  void AddShares(const Node& node, const Frame& frame, ConstTile shares) override {
    if (gaps_) gaps_->AddShares(node, frame.block, shares);
  }

  // Replaces the estimate of a missing cell, after Fill. A family's rounding still applies.
  void Replace(int column, int64_t cell, std::string text);

  // In place of Fill: gives a missing cell a value that was drawn for it.
  void Set(int input, int64_t cell, DrawnCell value);

  // Adds the cells of a row of the shard to the current line, and returns how many stayed missing.
  // The row must be in the block that was imputed since the last Clear.
  int64_t AddRow(int64_t row, ResultLines& results) const;
  // What the model expects of a missing cell, which is never rounded. Empty if it expects nothing.
  std::string ExpectedText(int column, int64_t cell) const;
  void Clear() {
    estimates_.clear();
    kept_.clear();
  }

 private:
  // One leaf's distribution for a missing label, with that leaf's posterior weight.
  struct LabelTerm {
    int input;
    double weight;
    std::span<const double> probabilities;
  };

  // What all the leaves together expect of one missing cell.
  struct CellEstimate {
    double weight_of_numbers = 0;
    double mean = 0;
    bool is_rounded = true;
    double sine = 0;
    double cosine = 0;
    std::optional<double> period;
    std::vector<LabelTerm> labels;
    // If not empty, it overrides the rest.
    std::string label;
  };

  struct Column {
    // Whether some node gives the column a distribution. Only such columns are filled in.
    bool is_described = false;
    bool is_read_as_numbers = false;
    // Set if an input reads one value of the column for each group of rows.
    const BoundInput* of_group = nullptr;
  };

  template <typename Update>
  void ForEachEstimate(int input, int64_t cell, Update update);
  std::string ObservedText(int column, int64_t cell) const;
  std::string ImputedText(int column, int64_t cell) const;
  std::string FormatEstimate(int column, const CellEstimate& estimate) const;
  double MeanDirection(int column, const CellEstimate& estimate) const;

  const BoundModel& bound_;
  MissingPredictors missing_predictors_;
  // Set during Fill, if the model has lags.
  std::optional<LagGaps> gaps_;
  std::vector<int> column_of_input_;
  std::vector<Column> columns_;
  std::vector<std::vector<double>> kept_;
  // By column and cell.
  absl::flat_hash_map<std::pair<int, int64_t>, CellEstimate> estimates_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_RESULTS_IMPUTATION_H_
