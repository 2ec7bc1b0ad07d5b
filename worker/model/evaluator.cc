#include "worker/model/evaluator.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "proto/support/status.h"
#include "proto/support/text.h"
#include "worker/kernels/softmax.h"

namespace emfold {

Evaluator::Evaluator(const BoundModel& bound)
    : bound_(bound),
      scratch_(bound.model().sizes().scratch),
      temporary_(bound.model().sizes().temporary_lines * kLineStride),
      weights_(kBlockRows),
      log_densities_(kBlockRows),
      frame_{.scratch = scratch_.data(),
             .temporary = {.data = temporary_.data(),
                           .lines = bound.model().sizes().temporary_lines}} {}

void Evaluator::Seek(Range rows) {
  frame_.block = {.inputs = bound_.inputs(),
                  .first_row = rows.begin,
                  .offset = rows.begin - bound_.shard().rows().begin,
                  .real_rows = static_cast<int>(rows.size()),
                  .rows = static_cast<int>(PadRows(rows.size()))};
  double total = 0;
  for (int i = 0; i < block().real_rows; ++i) {
    total += weights_[i] = bound_.weights()[rows.begin + i];
  }
  total_weight_ = total;
  std::fill(weights_.begin() + block().real_rows, weights_.end(), 0);
}

std::span<const double> Evaluator::Score(const double* coefficients) {
  frame_.coefficients = coefficients;
  frame_.assigner = nullptr;
  std::ranges::fill(log_densities_, 0);
  bound_.model().root().Score(frame_, {.data = log_densities_.data(), .lines = 1});
  return std::span(log_densities_).first(block().real_rows);
}

double Evaluator::LogLikelihood() const {
  return kernels::WeightedSum(log_densities_.data(), weights_.data(), block().rows);
}

void Evaluator::Accumulate(double* statistics) {
  frame_.statistics = statistics;
  bound_.model().root().Accumulate(frame_, {.data = weights_.data(), .lines = 1}, &total_weight_);
}

void Evaluator::AccumulateAssigned(const double* coefficients, Assigner& assigner,
                                   double* statistics) {
  frame_.coefficients = coefficients;
  frame_.assigner = &assigner;
  Accumulate(statistics);
}

ConstTile Evaluator::Posteriors() {
  const Node& root = bound_.model().root();
  const int lines = std::max(root.components(), 1);
  posteriors_.resize(lines * kLineStride, 1);
  const Tile posteriors = {.data = posteriors_.data(), .lines = lines};
  root.Posteriors(frame_, posteriors);
  return posteriors;
}

absl::Status Evaluator::ExplainImpossibleRow() {
  int row = 0;
  while (row < block().real_rows && (weights_[row] == 0 || log_densities_[row] > kImpossible))
    ++row;
  if (row == block().real_rows) {
    return BadInput("the log-likelihood overflowed; rescale the data or the weights");
  }
  const std::vector<Input>& inputs = bound_.model().inputs();
  const int blamed = InputToBlame(row);
  const Family& family = *inputs[blamed].family;
  std::vector<std::string> columns;
  for (int input = blamed; input < inputs[blamed].node->place().end_input; ++input) {
    columns.push_back(absl::StrCat(inputs[input].column, " = ", DescribeCell(input, row)));
  }
  if (columns.size() > 1) {
    return BadInput("row ", block().first_row + row + 1, ": ", QuotedList(columns),
                    " is impossible under ", family.name, ", which needs ", family.support,
                    "; correct the row, or choose another family");
  }
  return BadInput(CellName(block().first_row + row + 1, inputs[blamed].column), ": ",
                  DescribeCell(blamed, row), " is impossible under ", family.name, ", which needs ",
                  family.support, "; correct the cell, or choose another family");
}

int Evaluator::InputToBlame(int row) const {
  const Model& model = bound_.model();
  absl::flat_hash_map<const v1::ModelSpec*, const Node*> ruled_out;
  AlignedVector<double> scores;
  for (const Unit& unit : model.units()) {
    if (unit.copy == 0) {
      scores.assign(unit.node->place().copies * kLineStride, 0);
      unit.node->Score(frame_, {.data = scores.data(), .lines = unit.node->place().copies});
    }
    if (!std::isfinite(scores[(unit.copy * kLineStride) + row])) ruled_out[unit.spec] = unit.node;
  }
  // A leaf is at fault only if all the nodes above it are ruled out too. Most votes win.
  std::vector<int> votes(model.inputs().size());
  for (std::vector pending = {&model.spec()}; !pending.empty();) {
    const v1::ModelSpec* spec = pending.back();
    pending.pop_back();
    if (!ruled_out.contains(spec)) continue;
    if (spec->children().empty()) ++votes[ruled_out[spec]->place().first_input];
    for (const v1::ModelSpec& child : spec->children()) pending.push_back(&child);
  }
  return static_cast<int>(std::ranges::max_element(votes) - votes.begin());
}

std::string Evaluator::DescribeCell(int input, int row) const {
  const Input& described = bound_.model().inputs()[input];
  if (!described.family->reads_labels) return FormatNumber(block().Numbers(input).values[row]);
  const Schema& schema = bound_.shard().schema();
  const auto code = static_cast<int>(block().Codes(input)[row]);
  return Quoted(code == 0 ? "" : schema[schema.Find(described.column).value()].labels(code - 1));
}

}  // namespace emfold
