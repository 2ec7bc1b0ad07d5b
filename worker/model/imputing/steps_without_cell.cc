#include "worker/model/imputing/steps_without_cell.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <utility>

#include "worker/base/pausable_task.h"

namespace emfold {
namespace {

std::vector<double> PlusStep(std::vector<double> logs, const AlignedVector<double>& lines, int t) {
  for (int k = 0; k < std::ssize(logs); ++k) logs[k] += lines[(k * kLineStride) + t];
  return logs;
}

}  // namespace

std::vector<Range> StepsWithoutCell::PagesOf(int row) const {
  const Range steps = frame_.block.CellsOf(chains_.inputs()[0], row);
  std::vector<Range> pages;
  for (int64_t first = steps.begin + options_.skipped_steps; first < steps.end; first += kBlockRows)
    pages.push_back({.begin = first, .end = std::min(first + kBlockRows, steps.end)});
  return pages;
}

Frame StepsWithoutCell::FrameOf(Range page, std::span<const BoundInput> inputs) const {
  return frame_.With({.inputs = inputs,
                      .offset = page.begin,
                      .level = 1,
                      .real_rows = static_cast<int>(page.size()),
                      .rows = static_cast<int>(PadRows(page.size()))});
}

void StepsWithoutCell::ForEachBank(Lines& all,
                                   absl::FunctionRef<void(const Node&, Tile)> visit) const {
  for (int first = 0; first < chains_.size(); ++first) {
    if (chains_[first].copy > 0) continue;
    const Node& node = *chains_[first].node;
    Lines of_bank(node.place().copies * kLineStride, 0);
    // The copies of a bank need not be neighbours among the states.
    const auto exchange = [&] {
      for (int k = 0; k < chains_.size(); ++k) {
        if (chains_[k].node != &node) continue;
        double* const line = &all[k * kLineStride];
        std::swap_ranges(line, line + kLineStride, &of_bank[chains_[k].copy * kLineStride]);
      }
    };
    exchange();
    visit(node, {.data = of_bank.data(), .lines = node.place().copies});
    exchange();
  }
}

StepsWithoutCell::Lines StepsWithoutCell::Emit(Range page, std::span<const BoundInput> inputs,
                                               Imputer* imputer) const {
  PausableTask::PausePoint();
  Lines emitted(chains_.size() * kLineStride, 0);
  ForEachBank(emitted, [&](const Node& node, Tile lines) {
    if (imputer == nullptr) {
      node.Score(FrameOf(page, inputs), lines);
    } else {
      node.generative().ScoreToImpute(FrameOf(page, inputs), lines, *imputer);
    }
  });
  return emitted;
}

void StepsWithoutCell::Predict(Range page, const Lines& emitted, Filter& filter,
                               absl::FunctionRef<void(int, Logs, double)> visit) const {
  const Block block = FrameOf(page, options_.whole).block;
  for (int t = 0; t < block.real_rows; ++t) {
    Logs predicted = std::exchange(filter.has_started, true)
                         ? StepChains::Forward(filter.logs, chains_.TransitionsInto(block, t))
                         : filter.logs;
    filter.logs = PlusStep(predicted, emitted, t);
    visit(t, std::move(predicted), NormaliseLogs(filter.logs));
  }
}

void StepsWithoutCell::StepBack(Range page, int t, const Lines& whole, const Lines& without_lags,
                                std::vector<Logs>& later) const {
  const std::vector<double> transitions =
      chains_.TransitionsInto(FrameOf(page, options_.whole).block, t);
  for (int j = options_.lags; j > 0; --j)
    later[j] = StepChains::Back(PlusStep(later[j - 1], without_lags, t), transitions);
  later[0] = StepChains::Back(PlusStep(later[0], whole, t), transitions);
  for (Logs& each : later) NormaliseLogs(each);
}

std::vector<double> StepsWithoutCell::LogDensities(int row) const {
  std::vector<double> log_densities;
  Filter filter = {.logs = chains_.Initial(frame_, row)};
  for (const Range page : PagesOf(row)) {
    Predict(page, Emit(page, options_.whole, /*imputer=*/nullptr), filter,
            [&](int /*t*/, const Logs& /*before*/, double each) { log_densities.push_back(each); });
  }
  return log_densities;
}

void StepsWithoutCell::Impute(int row, Imputer& imputer, PageSink end_page) const {
  const std::vector<Range> pages = PagesOf(row);
  std::vector<Filter> checkpoints(pages.size(), {.logs = chains_.Initial(frame_, row)});
  for (size_t n = 1; n < pages.size(); ++n) {
    checkpoints[n] = checkpoints[n - 1];
    Predict(pages[n - 1], Emit(pages[n - 1], options_.whole, &imputer), checkpoints[n],
            [](int /*t*/, const Logs& /*before*/, double /*log_density*/) {});
  }

  std::vector<Logs> later(options_.lags + 1, Logs(chains_.size()));
  // The whole last factor of the current step, and of each step that has it as a lag.
  std::deque<Logs> recent;
  for (int64_t n = std::ssize(pages) - 1; n >= 0; --n) {
    const Range page = pages[n];
    const Lines whole = Emit(page, options_.whole, &imputer);
    const Lines without_lags =
        options_.lags > 0 ? Emit(page, options_.without_lags, &imputer) : whole;
    // This comes last, because Impute reads the scratch that it leaves.
    const Lines of_rest = Emit(page, options_.without_cell, &imputer);
    std::vector<StepContext> contexts(page.size());
    Predict(page, whole, checkpoints[n], [&](int t, Logs before, double /*log_density*/) {
      contexts[t].step = page.begin + t;
      contexts[t].before = std::move(before);
    });
    Lines weights(whole.size(), 0);
    for (int t = static_cast<int>(page.size()) - 1; t >= 0; --t) {
      Logs posterior = PlusStep(contexts[t].before, of_rest, t);
      for (size_t k = 0; k < posterior.size(); ++k) posterior[k] += later.back()[k];
      if (std::isfinite(NormaliseLogs(posterior))) {
        for (int k = 0; k < chains_.size(); ++k)
          weights[(k * kLineStride) + t] = std::exp(posterior[k]);
      }
      if (options_.is_filtered) continue;
      recent.push_front(later[0]);
      if (recent.size() > later.size()) recent.pop_back();
      contexts[t].later_steps = static_cast<int>(recent.size()) - 1;
      contexts[t].after = recent.back();
      StepBack(page, t, whole, without_lags, later);
    }
    ForEachBank(weights, [&](const Node& node, Tile lines) {
      node.generative().Impute(FrameOf(page, options_.without_cell), lines, imputer);
    });
    end_page(contexts);
  }
}

}  // namespace emfold
