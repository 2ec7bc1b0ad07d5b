#include "worker/model/estep/row_weights.h"

#include "proto/cpp/api/status.h"
#include "proto/cpp/support/text.h"
#include "worker/kernels/tile.h"
#include "worker/model/language/spellings.h"

namespace emfold {

absl::Status RowWeights::Check(const Schema& schema, const std::string& column) {
  if (column.empty()) return absl::OkStatus();
  const absl::StatusOr<int> index = schema.Find(column);
  EMFOLD_RETURN_IF_ERROR(InContext("the weights", index.status()));
  const v1::Column& info = schema[*index].column();
  const auto refuse = [&](const v1::Cell& cell, absl::string_view problem) {
    return BadInput(CellName(cell, column), ": the weight ", problem,
                    "; give every row a finite weight, 0 or more");
  };
  if (info.has_list())
    return BadInput("the weights: column ", Quoted(column),
                    " holds lists; give each row one weight");
  if (info.has_first_varying()) {
    return BadInput(CellName(info.first_varying().row(), column),
                    ": the weight differs from the rest of its sequence; a weight counts the whole "
                    "sequence, so give all its rows the same one");
  }
  if (const std::string& doubt = schema[*index].doubt(); !doubt.empty())
    return BadInput(CellName(info.first_text(), column), ": ", doubt);
  if (info.has_first_text()) {
    return refuse(info.first_text(), Quoted(info.first_text().text()) + " is not a number");
  }
  if (info.has_first_infinite()) return refuse(info.first_infinite(), "is infinite");
  // A row with no cells needs no weight. If there are such rows, CheckSigns checks the others.
  if (info.has_first_missing() && schema.info().empty_rows() == 0)
    return refuse(info.first_missing(), "is missing");
  return absl::OkStatus();
}

absl::StatusOr<RowWeights> RowWeights::Bind(Shard& shard, const std::string& column,
                                            const std::string& step_column, bool describes_gaps) {
  EMFOLD_RETURN_IF_ERROR(Check(shard.schema(), column));
  RowWeights weights;
  weights.column_ = column;
  weights.shard_ = &shard;
  weights.first_ = shard.observations().begin;
  if (!column.empty()) weights.values_ = shard.View({.column = column}).numbers;
  if (!describes_gaps || !column.empty()) weights.is_left_out_ = shard.empty_rows();
  weights.rows_ = shard.groups();
  if (weights.rows_ == nullptr && !step_column.empty())
    weights.rows_ = shard.ListOf(shard.schema().IndexOf(step_column));
  return weights;
}

void RowWeights::Exclude(Shard& shard, const Exclusions& exclusions) {
  lags_ = exclusions.lags;
  for (const v1::Predictor& predictor : exclusions.required) {
    const std::string& name = predictor.column().name();
    const ColumnInfo& info = shard.schema().InfoOf(name);
    std::vector<int32_t> level_of_label;
    if (!predictor.levels().empty())
      level_of_label = MatchLabels(predictor.levels(), info.labels());
    const bool has_unseen = std::ranges::count(level_of_label, 0) > 0;
    if (!has_unseen && info.column().missing_cells() == 0) continue;
    const ColumnView view = shard.View({.column = name, .as_labels = predictor.is_factor()});
    lacks_predictor_.resize(shard.observations().size());
    for (int64_t i = 0; i < std::ssize(lacks_predictor_); ++i) {
      if (view.IsMissing(i) || (has_unseen && level_of_label[view.codes[i] - 1] == 0))
        lacks_predictor_[i] = true;
    }
  }
}

double RowWeights::WeightLeftOut(Range observations) const {
  double total = 0;
  for (int64_t i = observations.begin; i < observations.end && !lacks_predictor_.empty(); ++i)
    total += LacksPredictor(i) ? OwnWeight(i) : 0;
  return total;
}

absl::Status RowWeights::CheckSigns(Range observations) const {
  for (int64_t i = observations.begin; i < observations.end && values_ != nullptr; ++i) {
    if (const double weight = OwnWeight(i); weight < 0 || std::isnan(weight)) {
      const int64_t row = shard_->FileRow(shard_->RowOf({}, 0, i - first_));
      return BadInput(CellName(row + 1, column_), ": the weight ",
                      weight < 0 ? FormatNumber(weight) + " is negative" : "is missing",
                      "; give every row a finite weight, 0 or more");
    }
  }
  return absl::OkStatus();
}

void RowWeights::CopyTo(Range observations, double* weights) const {
  if (is_left_out_ != nullptr || !lacks_predictor_.empty()) {
    for (int64_t i = observations.begin; i < observations.end; ++i) *weights++ = (*this)[i];
    return;
  }
  if (values_ == nullptr) {
    std::fill_n(weights, observations.size(), 1.0);
    return;
  }
  const double* own = values_ + (observations.begin - first_);
  Prefetch(own + kBlockRows, kBlockRows);
  std::copy_n(own, observations.size(), weights);
}

absl::Status CheckTotalWeight(double total, const std::string& column) {
  if (total == 0) {
    return BadInput("every weight in column ", Quoted(column),
                    " is 0, from row 1 on; at least one must be above 0");
  }
  if (total < 1e-30 || total > 1e100) {
    return BadInput("the weights in column ", Quoted(column), " add up to ", FormatNumber(total),
                    ", outside the range from 1e-30 to 1e100; rescale them");
  }
  return absl::OkStatus();
}

}  // namespace emfold
