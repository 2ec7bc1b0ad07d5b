#include "worker/model/estep/evaluator.h"

#include <algorithm>
#include <cmath>

#include "worker/base/pausable_task.h"
#include "worker/kernels/products.h"
#include "worker/kernels/softmax.h"
#include "worker/model/estep/resampling.h"
#include "worker/model/node/clustering.h"

namespace emfold {

namespace {

// A shard with more cells than this is worth prefetching.
constexpr int64_t kCellsInCache = 50'000;

}  // namespace

Evaluator::Evaluator(const BoundModel& bound)
    : bound_(bound),
      scratch_(bound.model().sizes().scratch),
      workspaces_(bound.model().nodes().size()),
      temporary_(bound.model().sizes().temporary_lines * kLineStride),
      weights_(kBlockRows),
      log_densities_(kBlockRows),
      exceeds_cache_(bound.shard().steps() * std::ssize(bound.inputs()) > kCellsInCache),
      read_ahead_(bound),
      frame_{
          .scratch = scratch_.data(),
          .workspaces = workspaces_,
          .temporary = {.data = temporary_.data(), .lines = bound.model().sizes().temporary_lines},
          .pins = bound.pins()} {
  for (const Node* node : bound.nodes_with_workspaces())
    workspaces_[node->place().index] = node->needs().workspace->MakeWorkspace(bound.page_bytes());
}

void Evaluator::Seek(Range observations) {
  PausableTask::PausePoint();
  frame_.block = {.inputs = bound_.inputs(),
                  .key = static_cast<uint64_t>(observations.begin),
                  .offset = observations.begin - bound_.shard().observations().begin,
                  .real_rows = static_cast<int>(observations.size()),
                  .rows = static_cast<int>(PadRows(observations.size())),
                  .reads_ahead = exceeds_cache_};
  frame_.seam = {};
  read_ahead_.Reach(block().offset);
  // The weights of the last block still serve if they were as many ones.
  if (bound_.weights().are_ones() && total_weight_ == block().real_rows && !is_thinned_) return;
  is_thinned_ = false;
  bound_.weights().CopyTo(observations, weights_.data());
  std::fill(weights_.begin() + block().real_rows, weights_.end(), 0.0);
  kernels::SumLines({.data = weights_.data(), .lines = 1}, block().rows, &total_weight_);
}

void Evaluator::Thin(KeyedRandom random, double fraction) {
  is_thinned_ = true;
  total_weight_ = 0;
  for (int i = 0; i < block().real_rows; ++i) {
    if (random.For(block().key + i).Uniform() >= fraction) weights_[i] = 0;
    total_weight_ += weights_[i];
  }
}

void Evaluator::Resample(KeyedRandom random, bool are_copies) {
  is_thinned_ = true;
  const auto first = static_cast<int64_t>(block().key);
  bound_.weights().CopyTo({.begin = first, .end = first + block().real_rows}, weights_.data());
  ResampleWeights(random, are_copies, block().key, std::span(weights_).first(block().real_rows));
  kernels::SumLines({.data = weights_.data(), .lines = 1}, block().rows, &total_weight_);
}

std::span<const double> Evaluator::Score(const double* coefficients) {
  frame_.coefficients = coefficients;
  root().Score(frame_, ClearLogDensities());
  frame_.block.reads_ahead = false;
  return std::span(log_densities_).first(block().real_rows);
}

Tile Evaluator::ClearLogDensities() {
  std::fill_n(log_densities_.data(), block().rows, 0.0);
  return {.data = log_densities_.data(), .lines = 1};
}

double Evaluator::LogLikelihood() const {
  return kernels::WeightedSum(log_densities_.data(), weights_.data(), block().rows);
}

Frame Evaluator::FrameFor(double* statistics) const {
  Frame frame = frame_;
  frame.statistics = statistics;
  return frame;
}

void Evaluator::Accumulate(double* statistics) {
  root().Accumulate(FrameFor(statistics), WeightLine(), &total_weight_);
}

void Evaluator::AccumulateSplit(const Split& split, double* statistics) {
  AccumulateSplitIn(root(), FrameFor(statistics), WeightLine(), &total_weight_, split);
}

ConstTile Evaluator::Posteriors() {
  const int lines = std::max(root().components(), 1);
  posteriors_.resize(lines * kLineStride, 1);
  const Tile posteriors = {.data = posteriors_.data(), .lines = lines};
  if (root().clustering() != nullptr) root().clustering()->Posteriors(frame_, posteriors);
  return posteriors;
}

std::span<const double> Evaluator::Impute(const double* parameters, const double* coefficients,
                                          Imputer& imputer) {
  Frame frame = frame_;
  frame.parameters = parameters;
  frame.coefficients = coefficients;
  root().generative().ScoreToImpute(frame, ClearLogDensities(), imputer);
  frame.block.reads_ahead = false;
  const std::span<const double> log_densities = std::span(log_densities_).first(block().real_rows);
  std::array<double, kBlockRows> is_possible = {};
  for (int i = 0; i < block().real_rows; ++i)
    is_possible[i] = std::isfinite(log_densities[i]) ? 1 : 0;
  root().generative().Impute(frame, {.data = is_possible.data(), .lines = 1}, imputer);
  return log_densities;
}

void Evaluator::AccumulateAssigned(const double* coefficients, Assigner& assigner,
                                   double* statistics) {
  Frame frame = FrameFor(statistics);
  frame.coefficients = coefficients;
  AccumulateAssignedIn(root(), frame, WeightLine(), &total_weight_, assigner);
}

std::unique_ptr<Decoder> Evaluator::Decode(const double* coefficients, Decoder::Options options) {
  frame_.coefficients = coefficients;
  return root().decodable()->Decode(frame_, options);
}

Transfer Evaluator::Cross(const double* coefficients, Transfer::Kind kind) {
  frame_.coefficients = coefficients;
  return root().decodable()->Cross(frame_, kind, segment());
}

}  // namespace emfold
