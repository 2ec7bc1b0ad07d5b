#include "worker/model/imputing/steps_without_cell.h"

#include <algorithm>
#include <cmath>

#include "worker/base/pausable_task.h"

namespace emfold {
namespace {

// Subtracts the log of the sum of the exponentials. Returns false if that sum is 0.
bool Normalise(std::vector<double>& logs) {
  const double top = std::ranges::max(logs);
  if (!std::isfinite(top)) return false;
  double sum = 0;
  for (const double each : logs) sum += std::exp(each - top);
  for (double& each : logs) each -= top + std::log(sum);
  return true;
}

// Multiplies a vector by a row-major matrix, in logs. `stride` is the step between the entries that
// meet the vector: the width for vector times matrix, and 1 for matrix times vector.
std::vector<double> Multiply(const std::vector<double>& logs, const std::vector<double>& matrix,
                             size_t stride) {
  const size_t size = logs.size();
  std::vector<double> product(size, kImpossible);
  for (size_t j = 0; j < size; ++j) {
    const double* line = &matrix[j * (size / stride)];
    for (size_t i = 0; i < size; ++i) {
      if (line[i * stride] > 0) product[j] = std::max(product[j], logs[i]);
    }
    if (product[j] == kImpossible) continue;
    double sum = 0;
    for (size_t i = 0; i < size; ++i) {
      if (line[i * stride] > 0) sum += line[i * stride] * std::exp(logs[i] - product[j]);
    }
    product[j] += std::log(sum);
  }
  return product;
}

std::vector<double> PlusStep(std::vector<double> logs, const AlignedVector<double>& lines, int t) {
  for (int k = 0; k < std::ssize(logs); ++k) logs[k] += lines[(k * kLineStride) + t];
  return logs;
}

}  // namespace

StepsWithoutCell::StepsWithoutCell(const Model& model, const Frame& frame, const Options& options)
    : frame_(frame),
      options_(options),
      tree_(model),
      states_(tree_, tree_.root(), frame.parameters) {}

Frame StepsWithoutCell::FrameOf(Range page, std::span<const BoundInput> inputs) const {
  return frame_.With({.inputs = inputs,
                      .offset = page.begin,
                      .level = 1,
                      .real_rows = static_cast<int>(page.size()),
                      .rows = static_cast<int>(PadRows(page.size()))});
}

template <typename Visit>
void StepsWithoutCell::ForEachBank(AlignedVector<double>& all, Visit visit) const {
  const Tile lines = {.data = all.data(), .lines = states_.size()};
  for (int k = 0; k < states_.size(); ++k) {
    const Node& node = *states_[k].node;
    if (states_[k].copy == 0) visit(node, lines.Lines(k, node.place().copies));
  }
}

AlignedVector<double> StepsWithoutCell::Emit(Range page, std::span<const BoundInput> inputs,
                                             Imputer& imputer) const {
  PausableTask::PausePoint();
  AlignedVector<double> emitted(states_.size() * kLineStride, 0);
  ForEachBank(emitted, [&](const Node& node, Tile lines) {
    node.generative().ScoreToImpute(FrameOf(page, inputs), lines, imputer);
  });
  return emitted;
}

std::vector<StepsWithoutCell::Logs> StepsWithoutCell::Predict(Range page,
                                                              const AlignedVector<double>& emitted,
                                                              Logs& filtered) const {
  const Block block = FrameOf(page, options_.whole).block;
  std::vector<Logs> predicted(page.size());
  for (int t = 0; t < block.real_rows; ++t) {
    if (filtered.empty()) {
      for (const double probability : states_.initial())
        predicted[t].push_back(std::log(probability));
    } else {
      predicted[t] = Multiply(filtered, states_.TransitionsInto(block, t), filtered.size());
    }
    filtered = PlusStep(predicted[t], emitted, t);
    Normalise(filtered);
  }
  return predicted;
}

void StepsWithoutCell::StepBack(Range page, int t, const AlignedVector<double>& whole,
                                const AlignedVector<double>& without_lags,
                                std::vector<Logs>& later) const {
  const std::vector<double> transitions =
      states_.TransitionsInto(FrameOf(page, options_.whole).block, t);
  for (int j = options_.lags; j > 0; --j)
    later[j] = Multiply(PlusStep(later[j - 1], without_lags, t), transitions, 1);
  later[0] = Multiply(PlusStep(later[0], whole, t), transitions, 1);
  for (Logs& each : later) Normalise(each);
}

void StepsWithoutCell::ImputeSequence(Range steps, Imputer& imputer,
                                      absl::FunctionRef<void(Range)> end_page) const {
  std::vector<Range> pages;
  for (int64_t first = steps.begin; first < steps.end; first += kBlockRows)
    pages.push_back({.begin = first, .end = std::min(first + kBlockRows, steps.end)});
  std::vector<Logs> checkpoints(pages.size());
  for (size_t n = 1; n < pages.size(); ++n) {
    checkpoints[n] = checkpoints[n - 1];
    Predict(pages[n - 1], Emit(pages[n - 1], options_.whole, imputer), checkpoints[n]);
  }

  std::vector<Logs> later(options_.lags + 1, Logs(states_.size()));
  for (int64_t n = std::ssize(pages) - 1; n >= 0; --n) {
    const Range page = pages[n];
    const AlignedVector<double> whole = Emit(page, options_.whole, imputer);
    const AlignedVector<double> without_lags =
        options_.lags > 0 ? Emit(page, options_.without_lags, imputer) : whole;
    // This comes last, because Impute reads the scratch that it leaves.
    const AlignedVector<double> of_rest = Emit(page, options_.without_cell, imputer);
    const std::vector<Logs> predicted = Predict(page, whole, checkpoints[n]);
    AlignedVector<double> weights(whole.size(), 0);
    for (int t = static_cast<int>(page.size()) - 1; t >= 0; --t) {
      Logs posterior = PlusStep(predicted[t], of_rest, t);
      for (size_t k = 0; k < posterior.size(); ++k) posterior[k] += later.back()[k];
      if (Normalise(posterior)) {
        for (int k = 0; k < states_.size(); ++k)
          weights[(k * kLineStride) + t] = std::exp(posterior[k]);
      }
      if (!options_.is_filtered) StepBack(page, t, whole, without_lags, later);
    }
    ForEachBank(weights, [&](const Node& node, Tile lines) {
      node.generative().Impute(FrameOf(page, options_.without_cell), lines, imputer);
    });
    end_page(page);
  }
}

void StepsWithoutCell::Impute(Imputer& imputer, absl::FunctionRef<void(Range)> end_page) const {
  const Placement& place = tree_.root().node->place();
  for (int i = 0; i < frame_.block.real_rows; ++i) {
    const Range steps = (*frame_.block.inputs[0].levels[0])[frame_.block.offset + i];
    ImputeSequence({.begin = steps.begin + place.lags, .end = steps.end}, imputer, end_page);
  }
}

}  // namespace emfold
