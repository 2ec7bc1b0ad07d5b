#include "worker/model/imputing/conditional_sampler.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "proto/cpp/api/status.h"
#include "proto/cpp/support/text.h"
#include "worker/base/aligned_vector.h"
#include "worker/base/pausable_task.h"
#include "worker/model/imputing/lag_particles.h"
#include "worker/model/imputing/random_choices.h"
#include "worker/model/imputing/row_integral.h"
#include "worker/model/imputing/step_chains.h"

namespace emfold {
namespace {

Frame FrameOfRows(const Frame& frame, int level, int64_t first, int64_t rows) {
  return frame.With({.inputs = frame.block.inputs,
                     .offset = first,
                     .level = level,
                     .real_rows = static_cast<int>(rows),
                     .rows = static_cast<int>(PadRows(rows))});
}

}  // namespace

absl::Status CheckGapsCanBeDrawn(const Model& model, const Schema& schema) {
  const bool has_nested_lists =
      std::ranges::any_of(model.inputs(), [](const Input& each) { return each.use.level > 1; });
  for (const Input& input : model.inputs()) {
    const bool is_nested_lag = input.covariate.lag > 0 && has_nested_lists;
    if (!is_nested_lag && (input.is_predictor || CanDrawPart(*input.family))) continue;
    EMFOLD_ASSIGN_OR_RETURN(const int column, schema.Find(input.use.column));
    if (schema[column].column().missing_cells() == 0) continue;
    return BadInput("--draws cannot fill column ", Quoted(input.use.column), ", which ",
                    is_nested_lag ? "has lags in a model of nested sequences" : "is part of a ",
                    is_nested_lag ? absl::string_view() : input.family->name,
                    "; leave --draws out to get conditional means");
  }
  return absl::OkStatus();
}

ConditionalSampler::ConditionalSampler(const BoundModel& bound, Imputer& imputer)
    : bound_(bound), imputer_(imputer), links_(bound), window_(bound), leaves_(bound) {}

std::vector<FilledCell> ConditionalSampler::Complete(const Frame& frame, int observation,
                                                     KeyedRandom random) {
  PausableTask::PausePoint();
  Completion completion = {.random = random, .cells = {}};
  Fill(links_.tree().root(),
       FrameOfRows(frame, /*level=*/0, frame.block.offset + observation, /*rows=*/1), completion);
  return std::move(completion.cells);
}

bool ConditionalSampler::HasGaps(const Unit& unit, const Frame& row) const {
  for (int j = unit.node->place().first_input; j < unit.node->place().end_input; ++j) {
    const Input& input = bound_.model().inputs()[j];
    if (input.is_predictor || input.use.as_lengths) continue;
    const Range cells = row.block.CellsOf(j, 0);
    for (int64_t cell = cells.begin; cell < cells.end; ++cell) {
      if (row.block.inputs[j].IsMissing(cell)) return true;
    }
  }
  return false;
}

void ConditionalSampler::Fill(const Unit& unit, const Frame& row, Completion& completion) {
  if (!HasGaps(unit, row)) return;
  const Family& family = *unit.family;
  if (!family.has_children() || family.gate == Family::Gate::kZero) {
    leaves_.Fill(unit, row, completion);
  } else if (family.has_steps()) {
    FillSteps(unit, row, completion);
  } else if (family.kind == Family::Kind::kChoice) {
    FillMixture(unit, row, completion);
  } else if (family.kind == Family::Kind::kProduct) {
    FillRecord(unit, row, completion);
  } else {
    Fill(links_.tree().ChildOf(unit, 0), row, completion);
  }
}

void ConditionalSampler::FillMixture(const Unit& unit, const Frame& row, Completion& completion) {
  std::vector<std::vector<double>> scores;
  ScoreChildren(unit, row, scores);
  std::vector<double> logs = LogWeightsOf(unit, row);
  for (size_t k = 0; k < logs.size(); ++k) logs[k] += scores[0][k];
  if (const std::optional<int> component = DrawFromLogs(logs, completion.random))
    Fill(links_.tree().ChildOf(unit, *component), row, completion);
}

void ConditionalSampler::FillRecord(const Unit& unit, const Frame& row, Completion& completion) {
  if (!IsOfData(row) || links_.RowsLackingPredictors(*unit.node, row.block).empty()) {
    for (int j = 0; j < unit.spec->children_size(); ++j)
      Fill(links_.tree().ChildOf(unit, j), row, completion);
    return;
  }
  RowIntegral integral(links_, *unit.node, window_, row, /*row=*/0, imputer_);
  const std::optional<Hypothesis> drawn = integral.Sample(unit.copy, completion.random);
  if (!drawn) return;
  const size_t first = completion.cells.size();
  for (int n = 0; n < drawn->values.size(); ++n) {
    completion.cells.push_back({.input = drawn->unknowns[n].input,
                                .cell = row.block.offset,
                                .value = integral.ValueOf(*drawn, n)});
  }
  for (const Unit* each : drawn->evaluated)
    Fill(*each, integral.WindowFor(*each, *drawn).FrameFor(*each, row), completion);
  completion.MoveTo(first, row.block.offset);
  for (const Unit* each : drawn->independent) Fill(*each, row, completion);
}

void ConditionalSampler::FillSteps(const Unit& unit, const Frame& row, Completion& completion) {
  const Placement& place = unit.node->place();
  const int level = row.block.level + 1;
  const Range all = (*row.block.inputs[place.first_input].levels[level - 1])[row.block.offset];
  const StepStates states(links_.tree(), unit, row.parameters);
  const auto fill_step = [&](const Unit& state, const Frame& step) {
    Fill(state, step, completion);
  };
  if (level == 1) {
    LagParticles particles(bound_.model(), states, window_, row, all);
    if (particles.AreNeeded()) {
      particles.Fill(fill_step, completion);
      return;
    }
  }
  const Range steps = {.begin = std::min(all.begin + place.lags, all.end), .end = all.end};
  std::vector<int> path(steps.size());
  if (states.size() > 1) {
    std::vector<std::vector<double>> evidence;
    for (int64_t first = steps.begin; first < steps.end; first += kBlockRows) {
      const int64_t rows = std::min<int64_t>(kBlockRows, steps.end - first);
      ScoreChildren(unit, FrameOfRows(row, level, first, rows), evidence);
    }
    const auto transitions_into = [&](int64_t t) {
      return states.TransitionsInto(FrameOfRows(row, level, steps.begin + t, /*rows=*/1).block, 0);
    };
    path = DrawPath(states.initial(), std::move(evidence), transitions_into, completion.random);
  }
  for (int64_t t = 0; t < std::ssize(path); ++t) {
    PausableTask::PausePoint();
    fill_step(states[path[t]], FrameOfRows(row, level, steps.begin + t, /*rows=*/1));
  }
}

void ConditionalSampler::ScoreChildren(const Unit& unit, const Frame& frame,
                                       std::vector<std::vector<double>>& scores) {
  PausableTask::PausePoint();
  const size_t first = scores.size();
  scores.resize(first + frame.block.real_rows, std::vector<double>(unit.spec->children_size()));
  const Node* scored = nullptr;
  AlignedVector<double> values;
  for (int k = 0; k < unit.spec->children_size(); ++k) {
    const Unit& child = links_.tree().ChildOf(unit, k);
    // One call scores all the children of a bank.
    if (std::exchange(scored, child.node) != child.node) {
      values.assign(scored->place().copies * kLineStride, 0);
      const Tile lines = {.data = values.data(), .lines = scored->place().copies};
      if (IsOfData(frame)) {
        scored->generative().ScoreToImpute(frame, lines, imputer_);
      } else {
        scored->Score(frame, lines);
      }
    }
    for (int i = 0; i < frame.block.real_rows; ++i)
      scores[first + i][k] = values[(child.copy * kLineStride) + i];
  }
}

}  // namespace emfold
