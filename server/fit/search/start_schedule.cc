#include "server/fit/search/start_schedule.h"

#include <algorithm>
#include <utility>

namespace emfold {
namespace {

constexpr Race::Rules kRulesOfFreshStarts = {.first_cut = 16, .min_active_runs = 3};
// Moves run longer before the first cut, since the halves of a split separate slowly at first.
constexpr Race::Rules kRulesOfMoves = {.first_cut = 24, .min_active_runs = 1};

// A fixed effort is for screening many models, and its starts are few and mostly good.
constexpr Race::Rules kRulesOfFixedEffort = {.first_cut = 8, .min_active_runs = 1};

// The short cut needs this many starts to agree, and less than this entropy for each row. Normal
// groups have that entropy at about six standard deviations apart.
constexpr int kAgreeingStarts = 2;
constexpr double kEntropyOfSeparatedGroups = 0.02;
// Between such groups a move shows at once whether it can win, so only hopeless ones are dropped.
constexpr int kMaxCheckingMoves = 8;
constexpr Race::Rules kRulesOfCheck = {.first_cut = 2, .min_active_runs = kMaxCheckingMoves};

// The planned moves are divided into this many batches, each from the best result before it.
constexpr int kStartBatchesOfMoves = 6;
constexpr int kMinMoves = 2;
// Under a budget, fresh starts end once kConvincingStarts agree on the best. Moves then end after
// kMaxIdleStartBatches batches with no gain. Moves that still gain may spend kOverrun times the
// budget.
constexpr int kConvincingStarts = 12;
constexpr int kMaxIdleStartBatches = 3;
constexpr double kOverrun = 2;
// A gain of this much for each row of an average component means that a misplaced component was
// moved. There may be others, so this many more batches run whatever the budget.
constexpr double kGainOfRepair = 0.05;
constexpr int kBatchesAfterRepair = 2;

// The more components there are, the less likely a fresh start is to place them all well.
double ShareOfFreshStarts(int components) { return std::clamp(3.0 / components, 0.25, 0.75); }

}  // namespace

StartSchedule::StartSchedule(const Outline& outline)
    : outline_(outline),
      fresh_starts_(
          std::max(outline.fresh_starts.value_or(end_of_starts()), outline.first_start + 1)),
      next_start_(outline.first_start) {
  if (outline.is_fixed) {
    fresh_starts_ = outline.fresh_starts.value_or(0);
    // Later searches of the model then try other moves.
    moves_ = outline.first_start;
  } else if (outline.fresh_starts) {
    const int planned =
        (end_of_starts() - fresh_starts_ + kStartBatchesOfMoves - 1) / kStartBatchesOfMoves;
    moves_per_batch_ = std::min(starts_per_batch(),
                                std::max(planned, outline.search_budget.budget ? kMinMoves : 1));
  }
  if (!outline.tries_short_cut) return;
  short_cut_ = ShortCut::kNothing;
  fresh_starts_ += kAgreeingStarts - 1;
  outline_.search_budget.starts += kAgreeingStarts - 1;
}

int StartSchedule::reliable_starts() const {
  if (outline_.is_fixed) return 1;
  return outline_.first_start + (outline_.tries_short_cut ? kAgreeingStarts : 1);
}

bool StartSchedule::NeedsEntropy(const BestOptima& optima) const {
  return short_cut_ == ShortCut::kStarts && optima.leaders()[0].starts >= kAgreeingStarts &&
         !optima.leaders()[0].em_run.collapse();
}

void StartSchedule::ReceiveEntropy(double entropy) {
  short_cut_ = entropy < kEntropyOfSeparatedGroups ? ShortCut::kEntropy : ShortCut::kGivenUp;
}

std::optional<StartSchedule::StartBatch> StartSchedule::Next(const BestOptima& optima,
                                                             double passes,
                                                             const DataSummary& data) {
  const bool has_neighbours = !std::exchange(has_begun_, true) && outline_.neighbour_starts > 0;
  if (outline_.is_fixed) return NextOfFixedEffort(has_neighbours);
  if (has_neighbours) return Take(0, /*is_of_moves=*/false, kRulesOfFreshStarts);
  const ShortCut last = std::exchange(short_cut_, ShortCut::kGivenUp);
  if (last == ShortCut::kNothing) {
    short_cut_ = ShortCut::kStarts;
    return Take(kAgreeingStarts, /*is_of_moves=*/false, kRulesOfFreshStarts);
  }
  if (last == ShortCut::kEntropy) {
    short_cut_ = ShortCut::kMoves;
    origin_ = optima.leaders()[0].em_run.last().objective;
    return Take(std::min(moves_per_batch_, kMaxCheckingMoves), /*is_of_moves=*/true, kRulesOfCheck);
  }
  if (last == ShortCut::kMoves && origin_ && optima.leaders()[0].em_run.IsAt(*origin_)) {
    outline_.search_budget.starts = next_start_;
    return std::nullopt;
  }
  if (last == ShortCut::kMoves) origin_.reset();
  // The budget applies only after a batch that includes the ordinary kinds of start.
  if (const std::optional<double> budget = outline_.search_budget.budget;
      budget && !optima.leaders().empty() &&
      next_start_ >= std::min(fresh_starts_, reliable_starts() + 1))
    Revise(optima.leaders()[0], passes, *budget, data);
  if (next_start_ >= end_of_starts()) return std::nullopt;
  if (next_start_ < fresh_starts_) {
    return Take(std::min(starts_per_batch(), fresh_starts_ - next_start_), /*is_of_moves=*/false,
                kRulesOfFreshStarts);
  }
  origin_ = optima.leaders()[0].em_run.last().objective;
  return Take(std::min(moves_per_batch_, end_of_starts() - next_start_), /*is_of_moves=*/true,
              kRulesOfMoves);
}

std::optional<StartSchedule::StartBatch> StartSchedule::NextOfFixedEffort(bool has_neighbours) {
  const bool is_of_moves = !has_neighbours && next_start_ >= fresh_starts_;
  const int left = (is_of_moves ? end_of_starts() : fresh_starts_) - next_start_;
  if (is_of_moves && left == 0) return std::nullopt;
  return Take(std::min(left, starts_per_batch()), is_of_moves, kRulesOfFixedEffort);
}

StartSchedule::StartBatch StartSchedule::Take(int starts, bool is_of_moves, Race::Rules rules) {
  const int first = std::exchange(next_start_, next_start_ + starts);
  outline_.search_budget.starts = std::max(outline_.search_budget.starts, next_start_);
  return {.starts = {.begin = first, .end = next_start_},
          .is_of_moves = is_of_moves,
          .rules = rules,
          .earlier_moves = std::exchange(moves_, moves_ + (is_of_moves ? starts : 0))};
}

void StartSchedule::Revise(const CandidateRun& leader, double passes, double budget,
                           const DataSummary& data) {
  const double for_fresh_starts =
      moves_per_batch_ > 0 ? budget * ShareOfFreshStarts(outline_.components) : budget;
  if (!leader.em_run.collapse() &&
      (leader.starts >= kConvincingStarts || passes > for_fresh_starts))
    fresh_starts_ = std::min(fresh_starts_, next_start_);
  if (next_start_ < fresh_starts_) return;
  if (origin_) {
    idle_start_batches_ = leader.em_run.IsAt(*origin_) ? idle_start_batches_ + 1 : 0;
    const bool was_repaired = leader.em_run.last().objective - *origin_ >
                              kGainOfRepair * data.weight_of_rows / outline_.components;
    guaranteed_batches_ =
        was_repaired && idle_start_batches_ == 0 ? kBatchesAfterRepair : guaranteed_batches_ - 1;
  }
  const bool is_promising =
      idle_start_batches_ < kMaxIdleStartBatches || leader.starts < kConvincingStarts;
  const bool is_affordable = passes < (idle_start_batches_ == 0 ? kOverrun : 1) * budget;
  const bool goes_on = guaranteed_batches_ > 0 || (is_promising && is_affordable);
  outline_.search_budget.starts = next_start_ + (goes_on ? moves_per_batch_ : 0);
}

}  // namespace emfold
