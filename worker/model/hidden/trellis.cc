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

// A sheaf's lines stay in the L2 cache. The recursions for transitions that vary gain nothing.
int CountPagesInSheaf(Trellis::Shape shape) {
  if (shape.transition_lines > 0) return 1;
  return static_cast<int>(
      std::clamp<int64_t>(128 / (shape.copies * kernels::PadStates(shape.states)), 1, 8));
}

}  // namespace

Trellis::Trellis(Shape shape, int64_t cache_bytes)
    : shape_{.states = shape.states,
             .transition_lines = shape.transition_lines,
             .steps = CountPagesInSheaf(shape) * kBlockRows},
      copies_(shape.copies),
      width_(kernels::PadStates(shape.states)),
      cache_bytes_(cache_bytes) {}

int64_t Trellis::CountPlaces(int64_t sheaves) const {
  return std::clamp<int64_t>(cache_bytes_ / (copies_ * shape_.Length() * int64_t{sizeof(double)}),
                             2, 2 * std::max<int64_t>(sheaves, 1));
}

int64_t Trellis::Bytes(int64_t steps) const {
  const int64_t sheaves = CountSheaves(steps);
  const int64_t of_copy = (CountPlaces(sheaves) * shape_.Length()) +
                          ((sheaves + 1) * checkpoint_length()) + (width_ * (2 + width_));
  return int64_t{sizeof(double)} * ((copies_ * of_copy) + backward_length());
}

void Trellis::Forward(const Steps& steps, std::vector<Chain> chains, Emit emit, Tile scores) {
  steps_ = steps;
  chains_ = std::move(chains);
  backward_lines_.resize(backward_length());
  carried_.assign(copies_ * width_ * (2 + width_), 0);
  checkpoints_.assign((sheaves() + 1) * copies_ * checkpoint_length(), 0);
  const bool is_done =
      TryForward(Arithmetic::Scaled(), emit) ||
      (shape_.transition_lines == 0 && TryForward(Arithmetic::WithExponents(), emit));
  if (!is_done) TryForward(Arithmetic::InLogs(), emit);
  for (int c = 0; c < copies_; ++c) {
    for (int i = 0; i < steps.sequences(); ++i)
      scores[c][i] += log_densities_[(c * steps.sequences()) + i];
  }
}

bool Trellis::TryForward(const Arithmetic& arithmetic, Emit emit) {
  arithmetic_ = &arithmetic;
  slots_ = std::min(CountPlaces(sheaves()) / places_of_slot(), std::max<int64_t>(sheaves(), 1));
  // The padding of every line has to stay 0.
  const auto length = static_cast<size_t>(slots_ * places_of_slot() * copies_ * shape_.Length());
  if (kept_.size() < length) kept_ = AlignedVector<double>();
  kept_.resize(std::max(kept_.size(), length));
  log_densities_.assign(static_cast<size_t>(copies_) * steps_.sequences(), 0);
  for (int64_t sheaf = 0; sheaf < sheaves(); ++sheaf) {
    const std::vector<Steps::Run> runs = steps_.RunsIn(PagesOf(sheaf));
    if (!Compute(sheaf, runs, emit)) return false;
    for (int c = 0; c < copies_; ++c) {
      const ForwardPage lines = SheafOf(sheaf, c);
      for (const Steps::Run& run : runs) {
        log_densities_[(c * steps_.sequences()) + run.sequence] +=
            arithmetic_->LogDensity(lines, run.begin, run.end);
      }
    }
  }
  const int64_t last = sheaves() - 1;
  return !steps_.PrecedesSeam(steps_.pages() - 1) ||
         arithmetic.Reaches(steps_.seam().after, SheafOf(last, 0),
                            steps_.RealRowsIn(PagesOf(last)) - 1);
}

bool Trellis::Compute(int64_t sheaf, std::span<const Steps::Run> runs, Emit emit) {
  const Range pages = PagesOf(sheaf);
  for (int64_t page = pages.begin; page < pages.end; ++page) {
    const Block block = steps_.Page(page);
    const Emission emission = emit(block);
    for (int c = 0; c < copies_; ++c) {
      const int moves = shape_.transition_lines;
      arithmetic_->Emit({.log_densities = emission.log_densities.Lines(c, shape_.states, copies_),
                         .transitions = emission.transitions.Lines(c * moves, moves)},
                        block, SheafOf(sheaf, c).From(FirstStepOf(page)));
    }
    if (page == 0 && pages.size() > 1 && IsLikelyToUnderflow() &&
        !Recur({.begin = 0, .end = 1}, steps_.RunsIn(0)))
      return false;
  }
  return Recur(pages, runs);
}

// One page usually shows it, which spares the rest of the sheaf.
bool Trellis::IsLikelyToUnderflow() const {
  return arithmetic_ == &Arithmetic::Scaled() && std::ranges::any_of(chains_, &Chain::HasZeros);
}

bool Trellis::Recur(Range pages, std::span<const Steps::Run> runs) {
  const int64_t sheaf = pages.begin / pages_in_sheaf();
  const int steps = steps_.RealRowsIn(pages);
  for (int c = 0; c < copies_; ++c) {
    const ForwardPage lines = SheafOf(sheaf, c);
    Restore(CheckpointOf(sheaf, c), lines);
    ClearSkippedSteps(runs, steps, lines.forward);
    if (!runs.empty() && steps_.FollowsSeam(pages.begin, runs[0]))
      arithmetic_->WriteFiltered(steps_.seam().before, lines, runs[0].begin - 1);
    if (!arithmetic_->Forward(chains_[c], lines, runs)) return false;
    Save(lines, steps - 1, CheckpointOf(sheaf + 1, c));
  }
  return true;
}

void Trellis::Restore(const double* checkpoint, const ForwardPage& sheaf) const {
  std::copy_n(checkpoint, width_, sheaf.forward[-1]);
  if (places_of_slot() > 1) std::copy_n(checkpoint + width_, width_, sheaf.exponents.forward[-1]);
  sheaf.scales[-1] = checkpoint[2 * width_];
}

void Trellis::Save(const ForwardPage& sheaf, int step, double* checkpoint) const {
  std::copy_n(sheaf.forward[step], width_, checkpoint);
  if (places_of_slot() > 1) std::copy_n(sheaf.exponents.forward[step], width_, checkpoint + width_);
  checkpoint[2 * width_] = sheaf.scales[step];
}

void Trellis::ReadLogDensities(const Steps::Run& run, std::span<double> of_steps) const {
  for (int t = run.begin; t < run.end; ++t) of_steps[t] = LogDensity(0, t);
}

bool Trellis::SelectPage(int64_t page, Emit emit) {
  current_ = page;
  const int64_t sheaf = current_sheaf();
  current_pages_.clear();
  for (int c = 0; c < copies_; ++c)
    current_pages_.push_back(SheafOf(sheaf, c).From(FirstStepOf(page)));
  if (sheaf >= sheaves() - slots_ || !IsLastInSheaf(page)) return false;
  Compute(sheaf, steps_.RunsIn(PagesOf(sheaf)), emit);
  return true;
}

void Trellis::Smooth(int copy, const double* weights, Tile smoothed) {
  if (IsLastInSheaf(current_)) SmoothSheaf(copy, weights);
  const int steps = steps_.RealRowsIn(current_);
  kernels::Transpose(BackwardOf(copy).smoothed.Lines(FirstStepOf(current_), steps), smoothed);
  for (int k = 0; k < smoothed.lines; ++k)
    std::fill(smoothed[k] + steps, smoothed[k] + PadRows(steps), 0.0);
}

void Trellis::SmoothSheaf(int copy, const double* weights) {
  const Range pages = PagesOf(current_sheaf());
  const std::vector<Steps::Run> runs = steps_.RunsIn(pages);
  const ForwardPage lines = SheafOf(current_sheaf(), copy);
  const BackwardState state = BackwardOf(copy);
  const int steps = steps_.RealRowsIn(pages);
  ClearSkippedSteps(runs, steps, state.smoothed);
  ClearSkippedSteps(runs, steps, state.backward_terms);
  if (steps_.PrecedesSeam(current_))
    arithmetic_->WriteBeta(steps_.seam().after, weights[0], lines, steps - 1, state);
  if (!runs.empty()) arithmetic_->Backward(chains_[copy], lines, runs, weights, state);
}

// Where transitions vary, a sheaf is one page.
void Trellis::Moves(int copy, const double* weights, int from, Tile moves) {
  std::vector<Steps::Run> runs = steps_.RunsIn(current_);
  for (Steps::Run& run : runs) {
    if (run.opens) ++run.begin;
    arithmetic_->Moves(current_pages_[copy], BackwardOf(copy), from, run.begin, run.end,
                       weights[run.sequence], moves);
  }
  Steps::ClearGaps(runs, static_cast<int>(PadRows(steps_.RealRowsIn(current_))), moves);
}

void Trellis::Transitions(int copy, int from, Tile probabilities) const {
  const int states = probabilities.lines;
  const Tile kept = current_pages_[copy].transitions.Lines(from * states, states);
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

Range Trellis::PagesOf(int64_t sheaf) const {
  const int64_t first = sheaf * pages_in_sheaf();
  return {.begin = first, .end = std::min(first + pages_in_sheaf(), steps_.pages())};
}

ForwardPage Trellis::SheafOf(int64_t sheaf, int copy) {
  const int64_t place = (((sheaf % slots_) * copies_) + copy) * places_of_slot();
  return ForwardPage::In(&kept_[place * shape_.Length()], shape_, arithmetic_->has_exponents());
}

BackwardState Trellis::BackwardOf(int copy) {
  const Tile carried = {.data = &carried_[copy * width_ * (2 + width_)], .stride = width_};
  const Tile lines = {.data = backward_lines_.data(), .stride = width_};
  const int first = pages_in_sheaf() > 1 ? 2 * shape_.steps * copy : 0;
  return {{.beta = carried[0],
           .smoothed = lines.Lines(first, shape_.steps),
           .backward_terms = lines.Lines(first + shape_.steps, shape_.steps)},
          carried.Lines(2, static_cast<int>(width_)),
          carried[1]};
}

}  // namespace emfold
