#include "worker/model/results/row_scorer.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "proto/cpp/api/status.h"
#include "worker/kernels/lines.h"

namespace emfold {
namespace {

// A row with no known cell has density 1. Rounding in the mixing weights would give its log as only
// nearly 0.
double ZeroIfNothingKnown(double log_density, const Block& block, int row) {
  if (std::abs(log_density) > 1e-12) return log_density;
  for (int j = 0; const BoundInput& input : block.inputs) {
    const Range cells = block.CellsOf(j++, row);
    for (int64_t cell = cells.begin; cell < cells.end; ++cell) {
      if (input.codes != nullptr ? input.CategoryOf(cell) != 0 : !input.IsMissing(cell))
        return log_density;
    }
  }
  return 0;
}

std::set<std::string> LaggedColumnsWithGaps(const BoundModel& bound) {
  const Schema& schema = bound.shard().schema();
  std::set<std::string> columns;
  for (const Input& input : bound.model().inputs()) {
    const std::string& name = input.use.column;
    if (input.covariate.lag == 1 && schema.Column(name).missing_cells() > 0 &&
        PlanExpectedColumn(bound.model(), schema, name, {}).ok())
      columns.insert(name);
  }
  return columns;
}

absl::Status AddForecastLine(Forecaster& forecaster, ResultLines& results) {
  EMFOLD_ASSIGN_OR_RETURN(const Forecaster::Line line, forecaster.NextLine());
  for (const std::string& cell : line.cells) results.AddCell(cell);
  results.EndLine(line.position);
  if (line.begins_empty_forecast) ++results.cells_left_missing;
  return absl::OkStatus();
}

}  // namespace

RowScorer::RowScorer(const BoundModel& bound, std::span<const double> parameters,
                     std::span<const double> coefficients, v1::ScoreOptions options,
                     absl::string_view future_csv)
    : evaluator_(bound),
      parameters_(parameters),
      coefficients_(coefficients),
      options_(std::move(options)),
      observations_left_(bound.shard().observations()),
      imputation_(bound),
      unseen_(bound, parameters.data(), coefficients.data()) {
  using Cells = ExpectedColumn::Cells;
  if (options_.has_draws()) sampler_ = std::make_unique<ConditionalSampler>(bound, imputation_);
  const bool fills_means = options_.impute() && !options_.has_draws();
  for (const std::string& column :
       fills_means ? LaggedColumnsWithGaps(bound) : std::set<std::string>()) {
    lone_gaps_.push_back(std::make_unique<ExpectedColumn>(bound, column, Cells::kLoneGaps,
                                                          parameters.data(), coefficients.data()));
  }
  for (const std::string& column : options_.expected_columns()) {
    expected_.push_back(std::make_unique<ExpectedColumn>(
        bound, column, options_.filtered() ? Cells::kFiltered : Cells::kAll, parameters.data(),
        coefficients.data()));
    if (of_steps_ == nullptr && expected_.back()->is_of_steps()) of_steps_ = expected_.back().get();
  }
  if (options_.has_forecast()) {
    forecaster_ = std::make_unique<Forecaster>(evaluator_, parameters.data(), coefficients.data(),
                                               options_, future_csv);
  }
  for (const std::string& column : options_.keep_columns())
    kept_columns_.push_back(bound.shard().schema().IndexOf(column));
}

void RowScorer::LimitTo(Range chunks) {
  const OwnChunks& own = evaluator_.bound().shard().chunks();
  observations_left_ = {.begin = own.ObservationsOf(chunks.begin).begin,
                        .end = own.ObservationsOf(chunks.end - 1).end};
}

// Adds, for each column of --keep, the first cell in these rows that is not missing. Then adds
// the cells of --expected for the observation, or for its step.
void RowScorer::AddKeptCells(Range rows, int64_t observation, int64_t step,
                             ResultLines& results) const {
  for (const int column : kept_columns_) {
    std::string cell;
    for (int64_t row = rows.begin; row < rows.end && cell.empty(); ++row)
      cell = evaluator_.bound().shard().AsTyped(column, row);
    results.AddCell(cell);
  }
  for (const auto& column : expected_)
    results.AddCell(column->At(column->is_of_steps() ? step : observation));
}

ResultLines RowScorer::Next(int64_t batch_bytes) {
  ResultLines results = {.has_posteriors = writes_posteriors_};
  // A line of a forecast is slow to make, and a job can be cancelled only between batches.
  constexpr int64_t kForecastBytes = 16'384;
  if (forecaster_ != nullptr) batch_bytes = std::min(batch_bytes, kForecastBytes);
  while (std::ssize(results.lines.bytes) < batch_bytes && results.status.ok()) {
    if (forecaster_ != nullptr && forecaster_->has_lines()) {
      results.status = AddForecastLine(*forecaster_, results);
    } else if (!rows_to_write_.empty()) {
      AddImputedRow(rows_to_write_.begin++, results);
    } else if (draws_left_ > 0) {
      DrawNextCopy();
    } else if (!steps_to_write_.empty()) {
      AddStepOfExpected(steps_to_write_.begin++, results);
    } else if (const Decoder::Page* page = decoder_ == nullptr ? nullptr : decoder_->Previous()) {
      AddSteps(*page, results);
    } else if (!observations_left_.empty()) {
      BeginBlock(results);
    } else {
      break;
    }
  }
  counts_.cells_left_missing += results.cells_left_missing;
  return results;
}

void RowScorer::BeginBlock(ResultLines& results) {
  const BoundModel& bound = evaluator_.bound();
  // Rounding depends on the blocks, so they start where they do in any other pass.
  const int64_t first = observations_left_.begin;
  const Range block = bound.FirstBlockOf(
      {.begin = first, .end = *std::ranges::upper_bound(bound.shard().chunks().edges, first)});
  observations_left_.begin = block.end;
  evaluator_.Seek(block);
  evaluator_.Join(seams_);
  counts_.unseen += unseen_.Weigh(evaluator_);
  for (const auto& column : expected_) column->Compute(block);
  if (forecaster_ != nullptr) {
    forecaster_->BeginBlock();
  } else if (sampler_ != nullptr) {
    log_densities_ = evaluator_.Score(coefficients_.data());
    CountImpossible(log_densities_);
    draws_left_ = options_.draws();
  } else if (options_.impute()) {
    Impute(block);
    rows_to_write_ = bound.shard().RowsOf(block.Shifted(-bound.shard().observations().begin));
  } else if (bound.model().HasStates()) {
    decoder_ = evaluator_.Decode(coefficients_.data(),
                                 {.filtered = options_.filtered() || options_.steps_ahead() > 0,
                                  .steps_ahead = options_.steps_ahead()});
  } else {
    AddObservations(results);
  }
}

void RowScorer::Impute(Range observations) {
  CountImpossible(imputation_.Fill(evaluator_, parameters_.data(), coefficients_.data()));
  for (const auto& gaps : lone_gaps_) {
    gaps->Compute(observations);
    for (int64_t cell = gaps->positions().begin; cell < gaps->positions().end; ++cell) {
      if (!gaps->At(cell).empty()) imputation_.Replace(gaps->column(), cell, gaps->At(cell));
    }
  }
}

// An observation's draws depend only on the seed, the copy and its number in the whole dataset.
void RowScorer::DrawNextCopy() {
  draw_ = options_.draws() - --draws_left_;
  Frame frame = evaluator_.frame();
  frame.parameters = parameters_.data();
  const Block& block = frame.block;
  const KeyedRandom random = KeyedRandom(options_.seed()).For(draw_);
  imputation_.Clear();
  for (int i = 0; i < block.real_rows; ++i) {
    if (!std::isfinite(log_densities_[i])) continue;
    for (const FilledCell& filled : sampler_->Complete(frame, i, random.For(block.key + i)))
      imputation_.Set(filled.input, filled.cell, filled.value);
  }
  rows_to_write_ = evaluator_.bound().shard().RowsOf(
      {.begin = block.offset, .end = block.offset + block.real_rows});
}

void RowScorer::AddImputedRow(int64_t row, ResultLines& results) const {
  const Shard& shard = evaluator_.bound().shard();
  const int64_t left_missing = imputation_.AddRow(row, results);
  const int earlier_copies = std::max(draw_ - 1, 0);
  if (earlier_copies == 0) results.cells_left_missing += left_missing;
  if (sampler_ != nullptr) results.AddCell(absl::StrCat(draw_));
  results.EndLine((earlier_copies * shard.schema().rows()) + shard.FileRow(row));
}

double RowScorer::LogDensityOf(const Block& block, int row, double of_known_cells) const {
  return ZeroIfNothingKnown(of_known_cells, block, row) + unseen_.LogProbabilityIn(block, row);
}

void RowScorer::CountImpossible(std::span<const double> log_densities) {
  counts_.impossible +=
      std::ranges::count_if(log_densities, [](double each) { return !std::isfinite(each); });
}

// Fills `posteriors_` and `scores_`, but for the ids.
void RowScorer::ScoreBlock() {
  const std::span<const double> log_densities = evaluator_.Score(coefficients_.data());
  CountImpossible(log_densities);
  posteriors_ = evaluator_.Posteriors();
  const Block& block = evaluator_.block();
  std::array<double, kBlockRows> likeliest{};
  kernels::FindGreatest(posteriors_, block.rows, likeliest.data());
  const bool has_unseen = std::ranges::any_of(block.inputs, &BoundInput::has_unseen_labels);
  const BoundModel& bound = evaluator_.bound();
  const int64_t first = bound.shard().observations().begin + block.offset;
  scores_.resize(block.real_rows);
  for (int i = 0; i < block.real_rows; ++i) {
    scores_[i] = {
        .log_density = LogDensityOf(block, i, log_densities[i]),
        .component = std::isfinite(log_densities[i]) ? static_cast<int>(likeliest[i]) : -1,
        .has_unseen_label = has_unseen && HasUnseenLabel(block, i),
        .id = {},
        .skipped = bound.weights().LacksPredictor(first + i)
                       ? v1::ScoredRows::STATUS_MISSING_PREDICTOR
                       : v1::ScoredRows::STATUS_UNSPECIFIED};
  }
}

void RowScorer::AddObservations(ResultLines& results) {
  ScoreBlock();
  const Block& block = evaluator_.block();
  if (of_steps_ != nullptr) {
    const RowVector<int64_t>& starts = of_steps_->sequences().starts;
    steps_to_write_ = {.begin = starts[block.offset],
                       .end = starts[block.offset + block.real_rows]};
    return;
  }
  const Shard& shard = evaluator_.bound().shard();
  const bool has_cells = !kept_columns_.empty() || !expected_.empty();
  const int64_t first = shard.observations().begin;
  for (int i = 0; i < block.real_rows; ++i) {
    const int64_t observation = block.offset + i;
    if (has_cells) {
      AddKeptCells(shard.RowsOf({.begin = observation, .end = observation + 1}), observation,
                   /*step=*/-1, results);
    }
    const std::string id = shard.IdOf(observation);
    ResultLines::Score score = scores_[i];
    score.id = id;
    results.AddScore(first + observation, score, posteriors_, i);
  }
}

// The step has its own log-density, and its sequence's component and posteriors.
void RowScorer::AddStepOfExpected(int64_t step, ResultLines& results) const {
  const Shard& shard = evaluator_.bound().shard();
  const Nesting& sequences = of_steps_->sequences();
  const bool are_rows = shard.schema().is_grouped();
  const int64_t sequence = sequences.ItemOf(step);
  const auto i = static_cast<int>(sequence - evaluator_.block().offset);
  const std::string id =
      are_rows ? shard.IdOf(sequence) : absl::StrCat(shard.FileRow(sequence) + 1);
  const int64_t first = sequences[sequence].begin + evaluator_.bound().model().lags();
  ResultLines::Score score = scores_[i];
  score.id = id;
  score.log_density = of_steps_->LogDensityAt(step);
  if (step == first) score.log_density += unseen_.LogProbabilityIn(evaluator_.block(), i);
  if (step < first) score.skipped = v1::ScoredRows::STATUS_LAG;
  const int64_t row = are_rows ? step : sequence;
  AddKeptCells({.begin = row, .end = row + 1}, sequence, step, results);
  results.AddScore(are_rows ? shard.FileRow(step) : sequences.on_lower_ranks + step, score,
                   posteriors_, i);
}

void RowScorer::AddSteps(const Decoder::Page& page, ResultLines& results) {
  const Shard& shard = evaluator_.bound().shard();
  const Nesting& sequences = *page.steps.inputs[0].levels[0];
  const bool are_rows = shard.schema().is_grouped();
  int64_t sequence = -1;
  std::string id;
  for (int t = 0; t < page.steps.real_rows; ++t) {
    const int64_t step = page.steps.offset + t;
    if (sequence < 0 || step >= sequences[sequence].end) {
      sequence = sequences.ItemOf(step);
      id = are_rows ? shard.IdOf(sequence) : absl::StrCat(shard.FileRow(sequence) + 1);
    }
    const bool is_lag = step < sequences[sequence].begin + evaluator_.bound().model().lags();
    // The segment before has the same row.
    if (is_lag && !shard.SegmentOf(sequence).opens) continue;
    if (!is_lag && step + 1 == sequences[sequence].end && page.states[t] < 0) ++counts_.impossible;
    const int64_t row = are_rows ? step : sequence;
    AddKeptCells({.begin = row, .end = row + 1}, sequence, step, results);
    results.AddScore(
        are_rows ? shard.FileRow(step) : sequences.on_lower_ranks + step,
        {.log_density = LogDensityOf(page.steps, t, page.log_densities[t]),
         .component = page.states[t],
         .has_unseen_label = HasUnseenLabel(page.steps, t),
         .id = id,
         .skipped = is_lag ? v1::ScoredRows::STATUS_LAG : v1::ScoredRows::STATUS_UNSPECIFIED},
        page.posteriors, t);
  }
}

}  // namespace emfold
