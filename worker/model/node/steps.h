// Steps lets a node that describes sequences (`hmm` or `sequence`) pass their steps to its
// children.
//
// It lays the steps of a block's sequences end to end, and cuts them into "pages" of kBlockRows
// steps. Each page is a Block of the next level, so any node can score it. A "run" is the part of
// one sequence that lies in one page.
//
// A sequence's first Placement::lags steps are only predictors. They lie in the pages but in no
// run, so there may be "gaps" between the runs, and a page may have no run at all.
#ifndef EMFOLD_WORKER_MODEL_NODE_STEPS_H_
#define EMFOLD_WORKER_MODEL_NODE_STEPS_H_

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "worker/base/pausable_task.h"
#include "worker/base/random.h"
#include "worker/kernels/chain.h"
#include "worker/model/node/block.h"
#include "worker/model/node/placement.h"
#include "worker/model/node/seam.h"

namespace emfold {

class Steps {
 public:
  using Run = kernels::Run;

  Steps() = default;
  // `place` is that of the node that describes the sequences. A seam is for a block of one segment.
  Steps(const Block& outer, const Placement& place, const Seam& seam = {})
      : outer_(outer),
        starts_(std::span(outer.inputs[place.first_input].levels[outer.level]->starts)
                    .subspan(outer.offset, outer.real_rows + 1)),
        lags_(place.lags),
        seam_(seam) {}

  const Seam& seam() const { return seam_; }
  int lags() const { return lags_; }
  // Whether the run starts where its segment meets the one before.
  bool FollowsSeam(int64_t page, const Run& run) const {
    return !seam_.before.empty() && (page * kBlockRows) + run.begin == lags_;
  }
  // Whether the page ends where its segment meets the next.
  bool PrecedesSeam(int64_t page) const { return !seam_.after.empty() && page + 1 == pages(); }

  // The number of steps in all the pages.
  int64_t size() const { return starts_.back() - starts_.front(); }
  int sequences() const { return outer_.real_rows; }
  int64_t pages() const { return (size() + kBlockRows - 1) / kBlockRows; }
  int RealRowsIn(Range pages) const { return static_cast<int>(StepsIn(pages).size()); }
  int RealRowsIn(int64_t page) const { return RealRowsIn({.begin = page, .end = page + 1}); }

  Block Page(int64_t page) const {
    // A sequence can be of any length, so other work must get a chance between pages.
    PausableTask::PausePoint();
    const Range steps = StepsIn({.begin = page, .end = page + 1});
    return {.inputs = outer_.inputs,
            .key = Scramble(outer_.key) + (page * kBlockRows),
            .offset = steps.begin,
            .level = outer_.level + 1,
            .real_rows = static_cast<int>(steps.size()),
            .rows = static_cast<int>(PadRows(steps.size())),
            .reads_ahead = outer_.reads_ahead};
  }

  // Returns a page's runs, in order. A sequence that is no longer than its lags has none.
  std::vector<Run> RunsIn(int64_t page) const { return RunsIn({.begin = page, .end = page + 1}); }
  // The same, taking some consecutive pages as one.
  std::vector<Run> RunsIn(Range pages) const {
    const Range steps = StepsIn(pages);
    std::vector<Run> runs;
    runs.reserve(4 * pages.size());
    auto sequence =
        static_cast<int>(std::ranges::upper_bound(starts_, steps.begin) - starts_.begin() - 1);
    for (; starts_[sequence] < steps.end; ++sequence) {
      const int64_t end = starts_[sequence + 1];
      const Range whole = {.begin = std::min(starts_[sequence] + lags_, end), .end = end};
      const Range part = whole.Intersect(steps);
      if (part.empty()) continue;
      runs.push_back({.sequence = sequence,
                      .begin = static_cast<int>(part.begin - steps.begin),
                      .end = static_cast<int>(part.end - steps.begin),
                      .opens = part.begin == whole.begin && seam_.before.empty(),
                      .closes = part.end == whole.end && seam_.after.empty()});
    }
    return runs;
  }

  // Calls visit(begin, end) for each stretch of a page's first `rows` rows that lies in no run.
  template <typename Visit>
  static void ForEachGap(std::span<const Run> runs, int rows, Visit visit) {
    int begin = 0;
    for (const Run& run : runs) {
      if (begin < run.begin) visit(begin, run.begin);
      begin = run.end;
    }
    if (begin < rows) visit(begin, rows);
  }

  // Sets every line to 0 in those stretches.
  static void ClearGaps(std::span<const Run> runs, int rows, Tile lines) {
    ForEachGap(runs, rows, [lines](int begin, int end) {
      for (int k = 0; k < lines.lines; ++k) std::fill(lines[k] + begin, lines[k] + end, 0.0);
    });
  }

  // Gives each step of a run the weight of its sequence, and the page's other rows 0.
  void SpreadWeights(int64_t page, ConstTile of_sequences, Tile of_steps) const {
    const std::vector<Run> runs = RunsIn(page);
    for (int c = 0; c < of_steps.lines; ++c) {
      for (const Run& run : runs)
        std::fill(of_steps[c] + run.begin, of_steps[c] + run.end, of_sequences[c][run.sequence]);
    }
    ClearGaps(runs, static_cast<int>(PadRows(RealRowsIn(page))), of_steps);
  }

 private:
  Range StepsIn(Range pages) const {
    return {.begin = starts_.front() + (pages.begin * kBlockRows),
            .end = std::min(starts_.front() + (pages.end * kBlockRows), starts_.back())};
  }

  Block outer_;
  std::span<const int64_t> starts_;
  int lags_ = 0;
  Seam seam_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_NODE_STEPS_H_
