#include "worker/passes/scored_sample_pass.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <limits>
#include <tuple>
#include <utility>

#include "worker/base/random.h"
#include "worker/passes/model_passes.h"

namespace emfold {
namespace {

// A result is a count, and then that many rows. A row has this many values before its cells.
constexpr int kValuesBeforeCells = 4;
constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();

bool ComesBefore(const SampledRow& left, const SampledRow& right) {
  return std::tie(left.key, left.observation, left.step) <
         std::tie(right.key, right.observation, right.step);
}

double CellOf(const BoundInput& input, int64_t cell) {
  if (input.codes == nullptr) return input.numbers[cell];
  return input.CategoryOf(cell) == 0 ? kMissing : input.CategoryOf(cell) - 1;
}

class ScoredSamplePass final : public Pass {
 public:
  ScoredSamplePass(OpenModel& open, const Command::ScoredSample& command, SeamTable seams)
      : open_(open),
        command_(command),
        seams_(seams),
        coefficients_(open.Prepare(AsSpan(command.parameters()))),
        first_input_(open.bound().inputs()[command.columns(0).input()]) {}

  int64_t size() const override { return SizeOfScoredSample(command_); }

  absl::Status Run(Range observations, int thread, std::span<double> result) const override {
    Evaluator& evaluator = open_.EvaluatorOf(thread);
    // A heap, with the highest key on top.
    std::vector<SampledRow> rows;
    for (const Range block : open_.bound().BlocksOf(observations)) {
      if (command_.takes_first() && std::ssize(rows) == command_.rows()) break;
      if (command_.sequences() > 0 && block.begin >= command_.sequences()) break;
      evaluator.Seek(block);
      if (!evaluator.segment().opens) continue;
      evaluator.Join(seams_);
      if (open_.model().HasStates()) {
        OfferSteps(evaluator, rows);
      } else {
        OfferObservations(evaluator, rows);
      }
    }
    Store(std::move(rows), result);
    return absl::OkStatus();
  }

  void Combine(std::span<double> left, std::span<const double> right) const override {
    std::vector<SampledRow> rows = ReadSampledRows(left, CellsOfSampledRow(command_));
    std::ranges::copy(ReadSampledRows(right, CellsOfSampledRow(command_)),
                      std::back_inserter(rows));
    Store(std::move(rows), left);
  }

 private:
  // Each step of a sequence gets the component of the whole.
  void OfferObservations(Evaluator& evaluator, std::vector<SampledRow>& rows) const {
    const std::span<const double> log_densities = evaluator.Score(coefficients_.data());
    const ConstTile posteriors = evaluator.Posteriors();
    const int lags = first_input_.levels.empty() ? 0 : open_.model().lags();
    for (int i = 0; i < evaluator.block().real_rows; ++i) {
      if (!std::isfinite(log_densities[i])) continue;
      const int64_t observation = evaluator.block().offset + i;
      const int component = LikeliestOf(posteriors, i);
      for (int64_t step = lags; step < first_input_.CellsOf(observation).size(); ++step)
        Offer(observation, step, component, posteriors.Skip(i), evaluator.weights()[i], rows);
    }
  }

  void OfferSteps(Evaluator& evaluator, std::vector<SampledRow>& rows) const {
    const Nesting& sequences = *first_input_.levels[0];
    const std::unique_ptr<Decoder> decoder = evaluator.Decode(coefficients_.data(), {});
    while (const Decoder::Page* page = decoder->Previous()) {
      for (int t = 0; t < page->steps.real_rows; ++t) {
        const int64_t observation = sequences.ItemOf(page->steps.offset + t);
        const int64_t step = page->steps.offset + t - sequences[observation].begin;
        if (page->states[t] < 0) continue;
        Offer(observation, step, page->states[t], page->posteriors.Skip(t),
              evaluator.WeightOfStep(page->steps, t), rows);
      }
    }
  }

  // `observation` is a position in the shard, here and below.
  bool IsEligible(int64_t observation, int64_t step) const {
    if (command_.sequences() > 0) {
      return open_.shard().observations().begin + observation < command_.sequences() &&
             step >= first_input_.CellsOf(observation).size() - command_.last_steps();
    }
    // An hmm's steps come last first, so each step of a long sequence would displace a later one.
    return !command_.takes_first() || step < command_.rows() + open_.model().lags();
  }

  // Each line of `posteriors` starts at this row.
  void Offer(int64_t observation, int64_t step, int component, ConstTile posteriors, double weight,
             std::vector<SampledRow>& rows) const {
    if (weight <= 0 || !IsEligible(observation, step)) return;
    SampledRow row = {.key = 0,
                      .observation = open_.shard().observations().begin + observation,
                      .step = step,
                      .component = component,
                      .cells = {}};
    if (!command_.takes_first())
      row.key = -std::log(KeyedRandom(0).For(row.observation).For(step).Uniform()) / weight;
    if (std::ssize(rows) == command_.rows()) {
      if (!ComesBefore(row, rows[0])) return;
      std::ranges::pop_heap(rows, ComesBefore);
      rows.pop_back();
    }
    row.cells = CellsAt(observation, step);
    if (command_.posteriors() > 0) row.cells.push_back(weight);
    for (int k = 0; k < command_.posteriors(); ++k)
      row.cells.push_back(k < posteriors.lines ? posteriors[k][0] : 0);
    rows.push_back(std::move(row));
    std::ranges::push_heap(rows, ComesBefore);
  }

  std::vector<double> CellsAt(int64_t observation, int64_t step) const {
    std::vector<double> cells;
    cells.reserve(CellsOfSampledRow(command_));
    for (const Command::ScoredSample::Column& column : command_.columns()) {
      const BoundInput& input = open_.bound().inputs()[column.input()];
      // Lists that have models of their own may differ in length.
      const Range own = input.CellsOf(observation);
      const bool has_cell = step >= column.lag() && step < own.size();
      cells.push_back(has_cell ? CellOf(input, own.begin + step - column.lag()) : kMissing);
    }
    return cells;
  }

  void Store(std::vector<SampledRow> rows, std::span<double> result) const {
    std::ranges::sort(rows, ComesBefore);
    rows.resize(std::min<size_t>(rows.size(), command_.rows()));
    size_t at = 0;
    result[at++] = static_cast<double>(rows.size());
    for (const SampledRow& row : rows) {
      result[at++] = row.key;
      result[at++] = static_cast<double>(row.observation);
      result[at++] = static_cast<double>(row.step);
      result[at++] = row.component;
      for (const double cell : row.cells) result[at++] = cell;
    }
  }

  OpenModel& open_;
  const Command::ScoredSample& command_;
  SeamTable seams_;
  AlignedVector<double> coefficients_;
  // It says how many steps each observation has.
  const BoundInput& first_input_;
};

}  // namespace

int CellsOfSampledRow(const Command::ScoredSample& command) {
  return command.columns_size() + (command.posteriors() > 0 ? 1 + command.posteriors() : 0);
}

int64_t SizeOfScoredSample(const Command::ScoredSample& command) {
  return 1 + (int64_t{command.rows()} * (kValuesBeforeCells + CellsOfSampledRow(command)));
}

std::unique_ptr<Pass> MakeScoredSamplePass(OpenModel& open, const Command::ScoredSample& command,
                                           SeamTable seams) {
  return std::make_unique<ScoredSamplePass>(open, command, seams);
}

std::vector<SampledRow> ReadSampledRows(std::span<const double> result, int columns) {
  std::vector<SampledRow> rows(static_cast<size_t>(result[0]));
  size_t at = 1;
  for (SampledRow& row : rows) {
    row.key = result[at++];
    row.observation = static_cast<int64_t>(result[at++]);
    row.step = static_cast<int64_t>(result[at++]);
    row.component = static_cast<int>(result[at++]);
    row.cells.resize(columns);
    for (double& cell : row.cells) cell = result[at++];
  }
  return rows;
}

}  // namespace emfold
