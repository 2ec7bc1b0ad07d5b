#include "server/fit/auto/family_scores.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "server/fit/auto/family_fit.h"
#include "worker/data/cell_text.h"
#include "worker/passes/scored_sample_pass.h"

namespace emfold {
namespace {

// A wide table gets fewer rows, so that its sample has about this many cells.
constexpr int kCellsInSample = 400'000;
constexpr int kMinRows = 200;
constexpr int kMaxRows = 2000;
// Smaller posteriors are dropped, which leaves most rows in one or two components.
constexpr double kMinPosterior = 1e-3;

struct JudgedColumn {
  // Its position among the AutoColumns.
  int index;
  // The number of each category, if the fitted model reads the column as labels.
  std::vector<double> numbers;
};

// The rows of a sample, with the weight that each gives to each component.
class SharedRows {
 public:
  // If the sample is full, its last key t is a threshold, and a row of weight w got in with
  // probability 1 - exp(-w t). Dividing by that undoes the sampling (Horvitz and Thompson, 1952).
  SharedRows(std::vector<SampledRow> rows, int columns, int wanted_rows)
      : rows_(std::move(rows)), columns_(columns) {
    double threshold = HUGE_VAL;
    if (std::ssize(rows_) == wanted_rows) {
      threshold = rows_.back().key;
      rows_.pop_back();
    }
    for (SampledRow& row : rows_) {
      double& weight = row.cells[columns_];
      sampled_weight_ += weight;
      weight /= -std::expm1(-weight * threshold);
      weight_ += weight;
    }
  }

  // An estimate of the weight of all the data, and the share of it that the sample holds.
  double weight() const { return weight_; }
  double sampled_share() const { return sampled_weight_ / weight_; }

  // The distinct values of a column in each component, in rising order.
  std::vector<std::vector<WeightedValue>> Tally(int column, std::span<const double> numbers,
                                                int components) const {
    std::vector<std::pair<double, int>> cells;
    cells.reserve(rows_.size());
    for (int i = 0; i < std::ssize(rows_); ++i) {
      const double cell = rows_[i].cells[column];
      if (std::isnan(cell)) continue;
      cells.emplace_back(numbers.empty() ? cell : numbers[static_cast<size_t>(cell)], i);
    }
    std::ranges::sort(cells);
    std::vector<std::vector<WeightedValue>> tallies(components);
    for (const auto& [value, i] : cells) {
      const double log_value = value > 0 ? std::log(value) : 0;
      const std::vector<double>& row = rows_[i].cells;
      for (int k = 0; k < components; ++k) {
        const double posterior = row[columns_ + 1 + k];
        if (posterior < kMinPosterior) continue;
        if (tallies[k].empty() || tallies[k].back().value != value)
          tallies[k].push_back({.value = value, .log_value = log_value, .weight = 0});
        tallies[k].back().weight += row[columns_] * posterior;
      }
    }
    return tallies;
  }

 private:
  std::vector<SampledRow> rows_;
  int columns_;
  double weight_ = 0;
  double sampled_weight_ = 0;
};

std::vector<double> NumbersOfCategories(const Input& input) {
  std::vector<double> numbers;
  if (!input.use.as_labels) return numbers;
  for (const std::string& label : input.categories()) numbers.push_back(ParseNumber(label));
  return numbers;
}

// Finds the columns that have a choice of families, and adds them to the request. The pass takes
// columns of only one level.
std::vector<JudgedColumn> RequestColumns(const Model& model, std::span<const AutoColumn> columns,
                                         Command::ScoredSample& request) {
  absl::flat_hash_map<absl::string_view, int> input_of;
  for (int j = 0; j < std::ssize(model.inputs()); ++j) {
    const Input& input = model.inputs()[j];
    if (!input.is_predictor && !input.use.as_lengths) input_of.try_emplace(input.use.column, j);
  }
  std::vector<JudgedColumn> judged;
  int level = model.HasStates() ? 1 : -1;
  for (int j = 0; j < std::ssize(columns); ++j) {
    const auto found = input_of.find(columns[j].name);
    if (columns[j].families.size() < 2 || found == input_of.end()) continue;
    const Input& input = model.inputs()[found->second];
    if (level < 0 && input.use.level <= 1) level = input.use.level;
    std::vector<double> numbers = NumbersOfCategories(input);
    // An amount such as $5 keeps its spelling as a label.
    const bool has_words = std::ranges::any_of(numbers, [](double x) { return std::isnan(x); });
    if (input.use.level != level || has_words) continue;
    request.add_columns()->set_input(found->second);
    judged.push_back({.index = j, .numbers = std::move(numbers)});
  }
  return judged;
}

std::vector<double> ScoreColumn(const AutoColumn& column,
                                const std::vector<std::vector<WeightedValue>>& tallies,
                                const SharedRows& sample, double rows) {
  // Each parameter gains half a nat on the sample by chance, which the scaling then multiplies.
  const double penalty = (std::log(rows) + (1 / sample.sampled_share()) - 1) / 2;
  std::vector<double> scores;
  scores.reserve(column.families.size());
  for (const ColumnFamily family : column.families) {
    double score = 0;
    for (const std::vector<WeightedValue>& values : tallies) {
      score += (FitFamily(family, column, values) * rows / sample.weight()) -
               (penalty * CountParameters(family, column));
    }
    scores.push_back(std::isnan(score) ? -HUGE_VAL : score);
  }
  return scores;
}

}  // namespace

void ScoreFamilies(ModelSession& session, Round& round, const FittedComponents& fitted,
                   std::span<const AutoColumn> columns, FamilyScores& scores) {
  scores.assign(columns.size(), std::vector<double>());
  Command::ScoredSample request;
  std::vector<JudgedColumn> to_judge = RequestColumns(*fitted.model, columns, request);
  if (to_judge.empty()) return;
  request.set_posteriors(fitted.count);
  const int cells = CellsOfSampledRow(request);
  const int wanted_rows = std::clamp(kCellsInSample / cells, kMinRows, kMaxRows);
  request.set_rows(wanted_rows);
  session.SampleScoredRows(
      round, std::move(request), fitted.parameters,
      [judged = std::move(to_judge), count = fitted.count, rows = fitted.rows, columns, cells,
       wanted_rows, &scores](const std::vector<std::span<const double>>& results) {
        const int size = static_cast<int>(judged.size());
        const SharedRows sample(ReadSampledRows(results[0], cells), size, wanted_rows);
        for (int j = 0; sample.weight() > 0 && j < size; ++j) {
          const int index = judged[j].index;
          scores[index] =
              ScoreColumn(columns[index], sample.Tally(j, judged[j].numbers, count), sample, rows);
        }
        return absl::OkStatus();
      });
}

}  // namespace emfold
