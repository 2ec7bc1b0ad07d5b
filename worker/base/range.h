#ifndef EMFOLD_WORKER_BASE_RANGE_H_
#define EMFOLD_WORKER_BASE_RANGE_H_

#include <algorithm>
#include <cstdint>

namespace emfold {

// The rows or chunks from `begin` up to, but not including, `end`.
struct Range {
  int64_t begin = 0;
  int64_t end = 0;

  int64_t size() const { return end - begin; }
  bool empty() const { return end <= begin; }

  Range Intersect(Range other) const {
    const int64_t first = std::max(begin, other.begin);
    return {.begin = first, .end = std::max(first, std::min(end, other.end))};
  }

  // One of `parts` consecutive pieces whose sizes differ by at most 1. Part 0 is never the smaller.
  Range Part(int64_t part, int64_t parts) const {
    const auto edge = [&](int64_t i) { return begin + (((size() * i) + parts - 1) / parts); };
    return {.begin = edge(part), .end = edge(part + 1)};
  }

  // Which of those pieces holds a position.
  int PartOf(int64_t position, int parts) const {
    return static_cast<int>((position - begin) * parts / size());
  }
  Range Shifted(int64_t by) const { return {.begin = begin + by, .end = end + by}; }

  bool operator==(const Range&) const = default;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_BASE_RANGE_H_
