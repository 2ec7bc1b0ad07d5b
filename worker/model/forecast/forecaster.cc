#include "worker/model/forecast/forecaster.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "proto/cpp/api/status.h"
#include "proto/cpp/support/text.h"
#include "worker/model/combinators/columns.h"
#include "worker/model/forecast/forecast_cells.h"
#include "worker/model/node/simplex.h"

namespace emfold {

Forecaster::Forecaster(Evaluator& evaluator, const double* parameters, const double* coefficients,
                       const v1::ScoreOptions& options, absl::string_view future_csv)
    : evaluator_(evaluator),
      frame_(evaluator.frame()),
      seed_(options.forecast().seed()),
      plan_(
          ForecastPlan::Of(bound().model(), bound().shard().schema(), options, future_csv).value()),
      tree_(bound().model()),
      window_(bound()),
      origins_(bound()),
      paths_(plan_, parameters, coefficients) {
  frame_.parameters = parameters;
  frame_.coefficients = coefficients;
  for (const Unit& unit : bound().model().units()) {
    if (unit.family->has_steps()) {
      index_of_chain_[&unit] = static_cast<int>(chains_.size());
      chains_.emplace_back(tree_, unit, parameters);
    } else if (unit.family->kind == Family::Kind::kProduct) {
      drawing_orders_[&unit] = DrawingOrder(*unit.spec);
    } else if (unit.family->kind == Family::Kind::kWrapper) {
      drawing_orders_[&unit] = {0};
    }
  }
  for (int input = 0; const int column : plan_.column_of_input) {
    const Input& use = bound().model().inputs()[input++];
    if (column >= 0 && use.is_predictor && use.covariate.lag == 0 &&
        plan_.columns[column].source == StepColumn::Source::kForecast)
      has_exact_means_ = false;
  }
}

void Forecaster::BeginBlock() {
  origins_.Find(evaluator_, frame_.parameters, frame_.coefficients);
  next_line_ = 0;
  end_line_ = int64_t{evaluator_.block().real_rows} * plan_.steps;
}

absl::StatusOr<Forecaster::Line> Forecaster::NextLine() {
  row_ = static_cast<int>(next_line_ / plan_.steps);
  const auto step = static_cast<int>(next_line_++ % plan_.steps);
  if (step == 0) EMFOLD_RETURN_IF_ERROR(BeginSequence());
  const Shard& shard = bound().shard();
  const int64_t sequence = evaluator_.block().offset + row_;
  Line line = {.position = ((shard.observations().begin + sequence) * plan_.steps) + step,
               .cells = {},
               .begins_empty_forecast = step == 0 && !origins_.Exists(row_)};
  if (plan_.has_ids) {
    line.cells.push_back(shard.schema().is_grouped() ? shard.IdOf(sequence)
                                                     : absl::StrCat(shard.FileRow(sequence) + 1));
  }
  line.cells.push_back(absl::StrCat(step + 1));
  if (origins_.Exists(row_)) AddStep(step, line.cells);
  line.cells.resize(plan_.header.columns_size());
  return line;
}

absl::Status Forecaster::BeginSequence() {
  const Block& block = evaluator_.block();
  if (plan_.reads_future) {
    const auto rows = plan_.future.RowsOf(bound().shard().IdOf(block.offset + row_));
    EMFOLD_RETURN_IF_ERROR(InContext("--future", rows.status()));
    future_rows_ = *rows;
  }
  if (!origins_.Exists(row_)) return absl::OkStatus();

  posteriors_.clear();
  means_.clear();
  AddMeans(tree_.root(), 1);
  paths_.Clear();
  const KeyedRandom of_sequence = KeyedRandom(seed_).For(block.key + row_);
  for (int path = 0; path < plan_.paths; ++path) {
    KeyedRandom random = of_sequence.For(path);
    std::vector<ForecastPaths::Chain> chosen;
    ChooseChains(tree_.root(), random, chosen);
    paths_.Add(std::move(chosen), random);
  }

  const int64_t first = -origins_.StepsAfter(row_);
  known_.assign(plan_.columns.size(), {});
  for (size_t j = 0; j < known_.size(); ++j) {
    for (int64_t step = first - plan_.lags - 1; step < first; ++step)
      known_[j].push_back(KnownCell(plan_.columns[j], step));
  }
  for (int64_t step = first; step < 0; ++step) AdvanceTo(step);
  return absl::OkStatus();
}

void Forecaster::AddMeans(const Unit& unit, double weight) {
  const std::vector<double> posteriors = origins_.Posteriors(unit, row_);
  posteriors_[&unit] = posteriors;
  if (const auto chain = index_of_chain_.find(&unit); chain != index_of_chain_.end()) {
    means_.emplace_back(chain->second, ForecastMeans(bound().model(), plan_, chains_[chain->second],
                                                     weight, posteriors));
  } else if (const auto order = drawing_orders_.find(&unit); order != drawing_orders_.end()) {
    for (const int k : order->second) AddMeans(tree_.ChildOf(unit, k), weight);
  } else {
    for (int k = 0; k < std::ssize(posteriors); ++k) {
      if (posteriors[k] > 0) AddMeans(tree_.ChildOf(unit, k), weight * posteriors[k]);
    }
  }
}

void Forecaster::ChooseChains(const Unit& unit, KeyedRandom& random,
                              std::vector<ForecastPaths::Chain>& chosen) const {
  const auto found = posteriors_.find(&unit);
  if (found == posteriors_.end()) return;
  const int choice = found->second.empty() ? -1 : DrawIndex(found->second, random);
  if (const auto chain = index_of_chain_.find(&unit); chain != index_of_chain_.end()) {
    chosen.push_back({.index = chain->second, .state = choice});
  } else if (const auto order = drawing_orders_.find(&unit); order != drawing_orders_.end()) {
    for (const int k : order->second) ChooseChains(tree_.ChildOf(unit, k), random, chosen);
  } else if (choice >= 0) {
    ChooseChains(tree_.ChildOf(unit, choice), random, chosen);
  }
}

DrawnCell Forecaster::KnownCell(const StepColumn& column, int64_t step) const {
  if (step >= 0) {
    if (column.source == StepColumn::Source::kForecast) return {};
    if (column.source == StepColumn::Source::kExact) return {.number = 0};
    if (column.source == StepColumn::Source::kFutureRows) return column.future[future_rows_[step]];
  }
  const Range cells = evaluator_.block().CellsOf(column.input, row_);
  const int64_t cell = cells.end + std::min<int64_t>(step, -1);
  if (cell < cells.begin) return {};
  return ReadCell(bound(), column.input, cell);
}

std::vector<CellMean> Forecaster::AdvanceTo(int64_t step) {
  for (size_t j = 0; j < known_.size(); ++j) {
    known_[j].pop_front();
    known_[j].push_back(KnownCell(plan_.columns[j], step));
  }
  std::vector<CellMean> means(known_.size());
  for (auto& [index, of_chain] : means_)
    of_chain.Advance(paths_.Transitions(chains_[index], known_), known_, window_, frame_, means);
  if (!has_exact_means_) means.assign(means.size(), {});
  paths_.Advance(chains_, known_);
  return means;
}

void Forecaster::AddStep(int step, std::vector<std::string>& cells) {
  const std::vector<CellMean> means = AdvanceTo(step);
  const Model& model = bound().model();
  std::vector<double> probabilities =
      model.HasStates() ? means_[0].second.state_probabilities() : posteriors_.at(&tree_.root());
  probabilities.resize(std::max(model.root().components(), 1), 1);
  for (const double probability : probabilities) cells.push_back(FormatNumber(probability));
  for (int j = 0; j < std::ssize(plan_.columns); ++j) {
    const StepColumn& column = plan_.columns[j];
    if (column.source != StepColumn::Source::kForecast) continue;
    const std::vector<DrawnCell> simulated = paths_.CellsOf(j);
    if (column.is_label) {
      AddForecastLabel(means[j], simulated, cells);
    } else {
      AddForecastNumbers(model.inputs()[column.input], plan_.level, means[j], simulated, cells);
    }
  }
}

}  // namespace emfold
