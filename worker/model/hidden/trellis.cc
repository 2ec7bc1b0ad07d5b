#include "worker/model/hidden/trellis.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "worker/kernels/tables.h"

namespace emfold {
namespace {

// For a tile that has a line for each step. The recursions do not write the steps in the gaps.
void ClearSkippedSteps(std::span<const Steps::Run> runs, int rows, Tile steps) {
  Steps::ForEachGap(runs, rows,
                    [steps](int begin, int end) { std::fill(steps[begin], steps[end], 0.0); });
}

}  // namespace

int64_t Trellis::CountPlaces(int states, int copies, int64_t pages) const {
  return std::clamp<int64_t>(page_bytes_ / (copies * PageLength(states) * int64_t{sizeof(double)}),
                             2, 2 * std::max<int64_t>(pages, 1));
}

int64_t Trellis::Bytes(int states, int copies, int64_t steps) const {
  const int64_t width = kernels::PadStates(states);
  const int64_t pages = (steps + kBlockRows - 1) / kBlockRows;
  const int64_t of_copy = (CountPlaces(states, copies, pages) * PageLength(states)) +
                          ((pages + 1) * CheckpointLength(width)) + (width * (2 + width));
  return int64_t{sizeof(double)} * ((copies * of_copy) + (2 * width * kBlockRows));
}

void Trellis::Forward(const Steps& steps, std::vector<Chain> chains, Emit emit, Tile scores) {
  steps_ = steps;
  chains_ = std::move(chains);
  width_ = kernels::PadStates(chains_[0].states);
  shared_.resize(2 * width_ * kBlockRows);
  carried_.assign(copies() * width_ * (2 + width_), 0);
  checkpoints_.assign((steps.pages() + 1) * copies() * CheckpointLength(width_), 0);
  const bool is_done = TryForward(Arithmetic::Scaled(), emit) ||
                       (transition_lines_ == 0 && TryForward(Arithmetic::WithExponents(), emit));
  if (!is_done) TryForward(Arithmetic::InLogs(), emit);
  for (int c = 0; c < copies(); ++c) {
    for (int i = 0; i < steps.sequences(); ++i)
      scores[c][i] += log_densities_[(c * steps.sequences()) + i];
  }
}

bool Trellis::TryForward(const Arithmetic& arithmetic, Emit emit) {
  arithmetic_ = &arithmetic;
  slots_ = std::min(CountPlaces(states(), copies(), steps_.pages()) / places_of_slot(),
                    std::max<int64_t>(steps_.pages(), 1));
  // The padding of every line has to stay 0.
  const auto length =
      static_cast<size_t>(slots_ * places_of_slot() * copies() * PageLength(states()));
  if (pages_.size() < length) pages_ = AlignedVector<double>();
  pages_.resize(std::max(pages_.size(), length));
  log_densities_.assign(static_cast<size_t>(copies()) * steps_.sequences(), 0);
  for (int64_t page = 0; page < steps_.pages(); ++page) {
    if (!Compute(page, emit)) return false;
    for (const Steps::Run& run : steps_.RunsIn(page)) {
      for (int c = 0; c < copies(); ++c) {
        log_densities_[(c * steps_.sequences()) + run.sequence] +=
            arithmetic_->LogDensity(PageOf(page, c), run.begin, run.end);
      }
    }
  }
  const int64_t last = steps_.pages() - 1;
  return !steps_.PrecedesSeam(last) ||
         arithmetic.Reaches(steps_.seam().after, PageOf(last, 0), steps_.RealRowsIn(last) - 1);
}

bool Trellis::Compute(int64_t page, Emit emit) {
  const Block block = steps_.Page(page);
  const Emission emission = emit(block);
  const std::vector<Steps::Run> runs = steps_.RunsIn(page);
  for (int c = 0; c < copies(); ++c) {
    const ForwardPage lines = PageOf(page, c);
    Restore(CheckpointOf(page, c), lines);
    arithmetic_->Emit(
        {.log_densities = emission.log_densities.Lines(c, chains_[c].states, copies()),
         .transitions = emission.transitions.Lines(c * transition_lines_, transition_lines_)},
        block, lines);
    ClearSkippedSteps(runs, block.real_rows, lines.forward);
    if (!runs.empty() && steps_.FollowsSeam(page, runs[0]))
      arithmetic_->WriteFiltered(steps_.seam().before, lines, runs[0].begin - 1);
    if (!arithmetic_->Forward(chains_[c], lines, runs)) return false;
    Save(lines, block.real_rows - 1, CheckpointOf(page + 1, c));
  }
  return true;
}

void Trellis::Restore(const double* checkpoint, const ForwardPage& page) const {
  std::copy_n(checkpoint, width_, page.forward[-1]);
  if (places_of_slot() > 1) std::copy_n(checkpoint + width_, width_, page.exponents.forward[-1]);
  page.scales[-1] = checkpoint[2 * width_];
}

void Trellis::Save(const ForwardPage& page, int step, double* checkpoint) const {
  std::copy_n(page.forward[step], width_, checkpoint);
  if (places_of_slot() > 1) std::copy_n(page.exponents.forward[step], width_, checkpoint + width_);
  checkpoint[2 * width_] = page.scales[step];
}

void Trellis::ReadLogDensities(const Steps::Run& run, std::span<double> of_steps) const {
  const ForwardPage page = PageOf(current_, 0);
  for (int t = run.begin; t < run.end; ++t) of_steps[t] = arithmetic_->LogDensity(page, t, t + 1);
}

bool Trellis::SelectPage(int64_t page, Emit emit) {
  current_ = page;
  if (page >= steps_.pages() - slots_) return false;
  Compute(page, emit);
  return true;
}

void Trellis::Smooth(int copy, const double* weights, Tile smoothed) {
  const std::vector<Steps::Run> runs = steps_.RunsIn(current_);
  const BackwardState state = BackwardOf(copy);
  const int steps = steps_.RealRowsIn(current_);
  ClearSkippedSteps(runs, steps, state.smoothed);
  ClearSkippedSteps(runs, steps, state.backward_terms);
  if (steps_.PrecedesSeam(current_))
    arithmetic_->WriteBeta(steps_.seam().after, weights[0], PageOf(current_, copy), steps - 1,
                           state);
  if (!runs.empty())
    arithmetic_->Backward(chains_[copy], PageOf(current_, copy), runs, weights, state);
  kernels::Transpose(state.smoothed.Lines(0, steps), smoothed);
  for (int k = 0; k < smoothed.lines; ++k)
    std::fill(smoothed[k] + steps, smoothed[k] + PadRows(steps), 0.0);
}

void Trellis::Moves(int copy, const double* weights, int from, Tile moves) {
  std::vector<Steps::Run> runs = steps_.RunsIn(current_);
  for (Steps::Run& run : runs) {
    if (run.opens) ++run.begin;
    arithmetic_->Moves(PageOf(current_, copy), BackwardOf(copy), from, run.begin, run.end,
                       weights[run.sequence], moves);
  }
  Steps::ClearGaps(runs, static_cast<int>(PadRows(steps_.RealRowsIn(current_))), moves);
}

void Trellis::Transitions(int copy, int from, Tile probabilities) const {
  const int states = probabilities.lines;
  const Tile kept = PageOf(current_, copy).transitions.Lines(from * states, states);
  const int64_t rows = PadRows(steps_.RealRowsIn(current_));
  for (int j = 0; j < states; ++j) {
    if (arithmetic_ == &Arithmetic::Scaled()) {
      std::copy_n(kept[j], rows, probabilities[j]);
    } else {
      std::transform(kept[j], kept[j] + rows, probabilities[j],
                     [](double log) { return std::exp(log); });
    }
  }
}

void Trellis::AddTransitions(int copy, double* counts) {
  const Chain& chain = chains_[copy];
  const ConstTile pairs = BackwardOf(copy).pairs;
  for (int from = 0; from < chain.states; ++from) {
    for (int to = 0; to < chain.states; ++to)
      *counts++ += arithmetic_->Count(chain, pairs, from, to);
  }
}

ForwardPage Trellis::PageOf(int64_t page, int copy) const {
  const int64_t place = (((page % slots_) * copies()) + copy) * places_of_slot();
  return ForwardPage::In(&pages_[place * PageLength(states())], states(), transition_lines_,
                         arithmetic_->has_exponents());
}

BackwardState Trellis::BackwardOf(int copy) {
  const Tile own = {.data = &carried_[copy * width_ * (2 + width_)], .stride = width_};
  const Tile shared = {.data = shared_.data(), .stride = width_};
  return {{.beta = own[0],
           .smoothed = shared.Lines(0, kBlockRows),
           .backward_terms = shared.Lines(kBlockRows, kBlockRows)},
          own.Lines(2, static_cast<int>(width_)),
          own[1]};
}

}  // namespace emfold
