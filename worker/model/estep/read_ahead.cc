#include "worker/model/estep/read_ahead.h"

#include <algorithm>

namespace emfold {
namespace {

// A disk reads at its full speed in requests of this size.
constexpr int64_t kBytesOfArray = int64_t{256} << 10U;
constexpr int64_t kLeastBytesOfWindow = int64_t{2} << 20U;

}  // namespace

ReadAhead::ReadAhead(const BoundModel& bound) : all_{.end = bound.shard().observations().size()} {
  const ScratchSpace* const scratch = ScratchSpace::Current();
  if (scratch == nullptr) return;
  int64_t bytes = 0;
  for (const BoundInput& input : bound.inputs()) {
    const auto add = [&](const auto* cells) {
      const auto* first = reinterpret_cast<const char*>(cells);
      if (!scratch->Holds(first) || std::ranges::count(arrays_, first, &Array::first) > 0) return;
      arrays_.push_back({.view = &input, .first = first, .bytes_of_cell = sizeof(*cells)});
      bytes += input.CellsOf(all_).size() * int64_t{sizeof(*cells)};
    };
    add(input.numbers);
    add(input.codes);
    for (const double* derived : input.derived) add(derived);
  }
  if (bytes == 0) arrays_.clear();
  if (arrays_.empty()) return;
  const int64_t of_window = std::min(
      scratch->window_bytes(), std::max(kLeastBytesOfWindow, kBytesOfArray * std::ssize(arrays_)));
  observations_in_window_ =
      std::max<int64_t>(of_window / std::max<int64_t>(bytes / all_.size(), 1), 1);
  max_bytes_of_array_ = 2 * of_window / arrays_.size();
}

void ReadAhead::MoveTo(int64_t observation) {
  using Need = ScratchSpace::Need;
  Advise(window_, Need::kOver);
  const bool goes_on =
      !window_.empty() && observation >= window_.end && observation < window_.end + kBlockRows;
  window_ = Range{.end = observations_in_window_}.Shifted(observation);
  if (!goes_on) Advise(window_, Need::kSoon);
  Advise(window_.Shifted(observations_in_window_), Need::kSoon);
  Advise(window_, Need::kNow);
}

void ReadAhead::Advise(Range observations, ScratchSpace::Need need) const {
  observations = all_.Intersect(observations);
  if (observations.empty()) return;
  for (const Array& array : arrays_) {
    const Range cells = array.view->CellsOf(observations);
    ScratchSpace::Advise(array.first + (cells.begin * array.bytes_of_cell),
                         std::min(cells.size() * array.bytes_of_cell, max_bytes_of_array_), need);
  }
}

}  // namespace emfold
