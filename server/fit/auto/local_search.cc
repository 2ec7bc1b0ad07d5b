#include "server/fit/auto/local_search.h"

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <utility>

#include "proto/cpp/api/status.h"
#include "server/fit/auto/structure_moves.h"

namespace emfold {
namespace {

constexpr int kLeaders = 2;
// The best fit of another count is also a leader if it is within this many of the first's count.
constexpr int kCountsAway = 1;
// A smaller improvement in a score means the same optimum.
constexpr double kNewOptimum = 2;
// A model is started again from other fits, but not for ever.
constexpr int kMaxSearches = 3;
// A fit that seems to end further behind than this is stopped.
constexpr double kHopeless = 20;
constexpr int kRestarts = 4;
constexpr int kMoves = 4;
constexpr int kMaxStartsFromFit = 8;

}  // namespace

absl::StatusOr<std::vector<Proposal>> LocalSearch::Next(Heat& heat) {
  const std::vector<const Contender*> leaders = Leaders(heat.leaderboard());
  std::vector<Proposal> proposals;
  for (const Contender* leader : leaders) {
    if (!IsNewlyImproved(*leader, changed_at_)) continue;
    EMFOLD_ASSIGN_OR_RETURN(std::vector<Proposal> changes,
                            ProposeChanges(*leader, leader == leaders[0], heat));
    std::ranges::move(changes, std::back_inserter(proposals));
    if (!proposals.empty()) break;
  }
  if (!proposals.empty()) return proposals;
  for (const Contender* leader : leaders) {
    if (std::optional<Proposal> restart = ProposeRestart(*leader, heat))
      proposals.push_back(*std::move(restart));
  }
  return proposals;
}

// The first time, the leader gets fresh starts and moves. It also tries every way to reach its
// count from the fits with one component more or fewer, and does that again whenever those improve.
std::optional<Proposal> LocalSearch::ProposeRestart(const Contender& leader, const Heat& heat) {
  const auto [entry, is_new] = restarted_from_.try_emplace(&leader);
  Proposal restart = {.structure = leader.structure,
                      .fresh_starts = is_new ? kRestarts : 0,
                      .moves = is_new ? kMoves : 0};
  for (const Structure& structure : ChangeCount(space_, leader.structure)) {
    const Contender* beside = heat.Find(structure);
    if (beside == nullptr || !IsNewlyImproved(*beside, entry->second)) continue;
    restart.neighbours.push_back({.distribution = beside->result.distribution,
                                  .max_starts = std::min(beside->count, kMaxStartsFromFit)});
  }
  if (!is_new && restart.neighbours.empty()) return std::nullopt;
  restart.neighbours.push_back({.distribution = leader.result.distribution});
  return restart;
}

std::vector<const Contender*> LocalSearch::Leaders(const Leaderboard& leaderboard) {
  const std::vector<const Contender*> ranking = leaderboard.Ranking();
  std::vector<const Contender*> leaders;
  const auto add = [&leaders](const Contender* contender) {
    if (std::ranges::count(leaders, contender) == 0) leaders.push_back(contender);
  };
  for (int rank = 0; const Contender* contender : ranking) {
    const bool is_first_of_count =
        std::ranges::count(leaders, contender->count, &Contender::count) == 0;
    if (rank++ < kLeaders ||
        (is_first_of_count && std::abs(contender->count - ranking[0]->count) <= kCountsAway))
      add(contender);
  }
  // Only these can show that misfit should be waived, or should no longer be.
  for (const bool with_misfit : {false, true}) {
    if (!ranking.empty()) add(leaderboard.Ranking(with_misfit)[0]);
  }
  return leaders;
}

bool LocalSearch::IsNewlyImproved(const Contender& contender, Scores& seen) {
  const double score = contender.score.without_misfit();
  const auto [entry, is_new] = seen.try_emplace(&contender, score);
  if (!is_new && score > entry->second - kNewOptimum) return false;
  entry->second = score;
  return true;
}

absl::StatusOr<std::vector<Proposal>> LocalSearch::ProposeChanges(const Contender& from,
                                                                  bool is_first, Heat& heat) const {
  EMFOLD_ASSIGN_OR_RETURN(const std::vector<FamilyScores> scores, heat.ScoreFamiliesIn(from));
  const double score_to_reach = LossOf(from, /*with_misfit=*/true) + kHopeless;
  std::vector<Proposal> proposals;
  for (const std::vector<Structure>& changes :
       {ChangeCount(space_, from.structure), ChangeShape(space_, from.structure),
        ChangeFamilies(space_, from.structure, scores)}) {
    for (const Structure& structure : changes) {
      const Contender* known = heat.Find(structure);
      const int searches = heat.CountSearches(structure);
      if (known == &from || searches >= (is_first && known != nullptr ? kMaxSearches : 1)) continue;
      proposals.push_back({.structure = structure,
                           .neighbours = {{.distribution = from.result.distribution}},
                           .score_to_reach = score_to_reach});
    }
  }
  return proposals;
}

}  // namespace emfold
