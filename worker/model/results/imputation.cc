#include "worker/model/results/imputation.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "proto/cpp/support/text.h"
#include "worker/data/cell_text.h"
#include "worker/model/math/angles.h"

namespace emfold {
namespace {

// Returns No for Yes, TRUE for FALSE and so on, or nothing if the label is not such a word.
std::string OppositeWord(const std::string& label) {
  constexpr std::array<absl::string_view, 8> kPairs = {"false", "true", "no", "yes",
                                                       "f",     "t",    "n",  "y"};
  for (size_t k = 0; k < kPairs.size(); ++k) {
    if (!absl::EqualsIgnoreCase(label, kPairs[k])) continue;
    std::string word(kPairs[k ^ 1U]);
    if (absl::ascii_isupper(label.back())) return absl::AsciiStrToUpper(word);
    if (absl::ascii_isupper(label.front())) word[0] = absl::ascii_toupper(word[0]);
    return word;
  }
  return "";
}

// Spells a 0 or a 1 as a column of words such as Yes and No does.
std::string InOwnSpelling(const ColumnInfo& info, const std::string& text) {
  if ((text != "0" && text != "1") || !IsBoolean(info)) return text;
  std::string spelling = text;
  for (const std::string& label : info.labels()) {
    std::string opposite = OppositeWord(label);
    if (opposite.empty()) continue;
    if (ParseBoolean(label) == ParseBoolean(text)) return label;
    spelling = std::move(opposite);
  }
  return spelling;
}

}  // namespace

Imputation::Imputation(const BoundModel& bound)
    : bound_(bound), missing_predictors_(bound), columns_(bound.shard().schema().size()) {
  const Schema& schema = bound.shard().schema();
  for (int j = 0; const Input& input : bound.model().inputs()) {
    const BoundInput& view = bound.inputs()[j++];
    const int column = column_of_input_.emplace_back(schema.IndexOf(input.use.column));
    if (input.use.as_lengths) continue;
    columns_[column].is_described = columns_[column].is_described || !input.is_predictor;
    if (!input.use.as_labels) columns_[column].is_read_as_numbers = true;
    if (input.use.level < schema.DepthOf(column)) columns_[column].of_group = &view;
  }
}

std::span<const double> Imputation::Fill(Evaluator& evaluator, const double* parameters,
                                         const double* coefficients) {
  Clear();
  if (bound_.model().lags() == 0) return evaluator.Impute(parameters, coefficients, *this);
  LagGaps& gaps = gaps_.emplace(bound_, evaluator.block(), parameters);
  const std::span<const double> log_densities = evaluator.Impute(parameters, coefficients, *this);
  gaps.Solve([this](int column, int64_t cell, double mean, bool has_known_neighbour) {
    // An mvn's own estimate uses the rest of its step, which LagGaps does not.
    if (has_known_neighbour && estimates_.contains({column, cell})) return;
    estimates_[{column, cell}] = {.weight_of_numbers = 1, .mean = mean, .is_rounded = false};
  });
  gaps_.reset();
  return log_densities;
}

void Imputation::Replace(int column, int64_t cell, std::string text) {
  const auto found = estimates_.find({column, cell});
  if (found == estimates_.end()) return;
  CellEstimate& estimate = found->second;
  if (estimate.labels.empty()) {
    estimate.mean = ParseNumber(text);
  } else {
    estimate.label = std::move(text);
  }
}

// A cell that was read once for a group of rows stands for that cell in each of them.
template <typename Update>
void Imputation::ForEachEstimate(int input, int64_t cell, Update update) {
  const int column = column_of_input_[input];
  Range cells = {.begin = cell, .end = cell + 1};
  if (bound_.inputs()[input].levels.empty()) cells = bound_.shard().RowsOf(cells);
  for (int64_t each = cells.begin; each < cells.end; ++each) update(estimates_[{column, each}]);
}

void Imputation::AddNumber(int input, int64_t cell, double weight, double mean) {
  ForEachEstimate(input, cell, [&](CellEstimate& estimate) {
    estimate.weight_of_numbers += weight;
    estimate.mean += weight / estimate.weight_of_numbers * (mean - estimate.mean);
    estimate.is_rounded =
        estimate.is_rounded && bound_.model().inputs()[input].family->imputes_mode;
  });
}

void Imputation::AddAngle(int input, int64_t cell, double weight, double angle) {
  ForEachEstimate(input, cell, [&](CellEstimate& estimate) {
    estimate.sine += weight * std::sin(angle);
    estimate.cosine += weight * std::cos(angle);
    estimate.period = PeriodOf(*bound_.model().inputs()[input].spec);
  });
}

void Imputation::AddLabels(int input, int64_t cell, double weight,
                           std::span<const double> probabilities) {
  ForEachEstimate(input, cell, [&](CellEstimate& estimate) {
    estimate.labels.push_back({.input = input, .weight = weight, .probabilities = probabilities});
  });
}

void Imputation::Set(int input, int64_t cell, DrawnCell value) {
  const Input& use = bound_.model().inputs()[input];
  if (value.label != nullptr) {
    ForEachEstimate(input, cell, [&](CellEstimate& estimate) { estimate.label = *value.label; });
  } else if (use.family->reads_angles) {
    AddAngle(input, cell, /*weight=*/1, RadiansPerUnit(*use.spec) * value.number);
  } else {
    AddNumber(input, cell, /*weight=*/1, value.number);
  }
}

// If the column has a period and a negative cell, the result lies within half a period of 0.
double Imputation::MeanDirection(int column, const CellEstimate& estimate) const {
  const double angle = AngleInUnits(std::atan2(estimate.sine, estimate.cosine), estimate.period);
  const bool is_signed = ParseNumber(bound_.shard().schema()[column].column().least().text()) < 0;
  return estimate.period && is_signed ? std::remainder(angle, *estimate.period) : angle;
}

// Components of different families may read a column as labels, numbers or angles. The reading with
// the most weight wins.
std::string Imputation::FormatEstimate(int column, const CellEstimate& estimate) const {
  if (!estimate.label.empty()) return estimate.label;
  std::map<int, std::vector<double>> sums_of_input;
  for (const auto& [input, weight, probabilities] : estimate.labels) {
    std::vector<double>& sums = sums_of_input[input];
    sums.resize(probabilities.size());
    for (size_t j = 0; j < sums.size(); ++j) sums[j] += weight * probabilities[j];
  }
  std::map<absl::string_view, double> weight_of_label;
  double weight_of_labels = 0;
  for (const auto& [input, sums] : sums_of_input) {
    const auto& categories = bound_.model().inputs()[input].spec->categories();
    const auto mode = std::ranges::max_element(sums) - sums.begin();
    for (int j = 0; j < std::ssize(sums); ++j) {
      weight_of_labels += sums[j];
      if (sums_of_input.size() > 1 || j == mode) weight_of_label[categories[j]] += sums[j];
    }
  }
  const double weight_of_angles = std::hypot(estimate.sine, estimate.cosine);
  if (weight_of_labels > std::max(estimate.weight_of_numbers, weight_of_angles)) {
    return std::string(std::ranges::max_element(weight_of_label, {}, [](const auto& entry) {
                         return entry.second;
                       })->first);
  }
  if (weight_of_angles >= estimate.weight_of_numbers)
    return FormatNumber(MeanDirection(column, estimate));
  return std::isfinite(estimate.mean)
             ? FormatNumber(estimate.is_rounded ? std::round(estimate.mean) : estimate.mean)
             : "";
}

// The cell as it was typed, unless that would not read the same beside the plain numbers that are
// filled in. Empty if the cell is missing.
std::string Imputation::ObservedText(int column, int64_t cell) const {
  const Shard& shard = bound_.shard();
  const ColumnInfo& info = shard.schema()[column];
  std::string spelling = shard.Spelling(column, cell);
  if (!columns_[column].is_described) {
    // Unless it was asked to, a load keeps the originals of only some fractions.
    const bool has_all =
        !info.column().has_first_fraction() || !shard.schema().options().keep_spellings().empty();
    return has_all && !info.has_only_thousands_points() ? shard.AsTyped(column, cell) : spelling;
  }
  if (spelling.empty()) return spelling;
  if (info.has_unit() && columns_[column].is_read_as_numbers)
    return FormatNumber(shard.encoded().columns[column].numbers[cell]);
  const std::string typed = shard.AsTyped(column, cell);
  return info.column().has_first_text() || ParseNumber(typed) == ParseNumber(spelling) ? typed
                                                                                       : spelling;
}

std::string Imputation::ImputedText(int column, int64_t cell) const {
  const Shard& shard = bound_.shard();
  if (const BoundInput* of_group = columns_[column].of_group) {
    const int64_t group = shard.ObservationOf(cell);
    if (!of_group->IsMissing(group))
      return of_group->source->Spelling(shard.schema()[column], group);
  }
  const auto estimate = estimates_.find({column, cell});
  if (estimate == estimates_.end()) return "";
  const std::string text = FormatEstimate(column, estimate->second);
  return InOwnSpelling(shard.schema()[column], text);
}

std::string Imputation::ExpectedText(int column, int64_t cell) const {
  const auto found = estimates_.find({column, cell});
  if (found == estimates_.end()) return "";
  CellEstimate estimate = found->second;
  estimate.is_rounded = false;
  return FormatEstimate(column, estimate);
}

int64_t Imputation::AddRow(int64_t row, ResultLines& results) const {
  const Shard& shard = bound_.shard();
  int64_t left_missing = 0;
  for (int column = 0; column < shard.schema().size(); ++column) {
    Range cells = {.begin = row, .end = row + 1};
    if (const Nesting* list = shard.ListOf(column)) {
      cells = (*list)[row];
      results.AddLength(
          std::isnan(list->lengths.numbers[row]) ? -1 : static_cast<int32_t>(cells.size()));
    }
    for (int64_t cell = cells.begin; cell < cells.end; ++cell) {
      std::string text = ObservedText(column, cell);
      if (text.empty() && columns_[column].is_described) {
        text = ImputedText(column, cell);
        left_missing += text.empty() ? 1 : 0;
      }
      results.AddCell(text);
    }
  }
  return left_missing;
}

}  // namespace emfold
