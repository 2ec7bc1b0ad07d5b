#include "server/fit/auto/local_search.h"

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <utility>

#include "proto/cpp/api/status.h"
#include "server/fit/auto/structure_moves.h"
#include "server/fit/auto/tune.h"

namespace emfold {
namespace {

const int kLeaders = static_cast<int>(Tune("A_LEADERS", 2));
// The best fit of another count is also a leader if it is within this many of the first's count.
const int kCountsAway = static_cast<int>(Tune("A_AWAY", 1));
// A smaller improvement in a score means the same optimum.
constexpr double kNewOptimum = 2;
// A model is started again from other fits, but not for ever.
const int kMaxSearches = static_cast<int>(Tune("A_SEARCHES", 3));
// A fit that seems to end further behind than this is stopped.
const double kHopeless = Tune("A_HOPELESS", 20);
const int kRestarts = static_cast<int>(Tune("A_RESTARTS", 8));
const int kMoves = static_cast<int>(Tune("A_MOVES", 4));

}  // namespace

absl::StatusOr<std::vector<Proposal>> LocalSearch::Next(Heat& heat) {
  const std::vector<const Contender*> leaders = Leaders(heat.leaderboard());
  std::vector<Proposal> proposals;
  for (const Contender* leader : leaders) {
    if (!IsNewlyImproved(*leader)) continue;
    EMFOLD_ASSIGN_OR_RETURN(std::vector<Proposal> changes,
                            ProposeChanges(*leader, leader == leaders[0], heat));
    std::ranges::move(changes, std::back_inserter(proposals));
    if (!proposals.empty() && Tune("A_ONE", 1) > 0) break;
  }
  if (!proposals.empty()) return proposals;
  for (const Contender* leader : leaders) {
    if (!restarted_.insert(leader).second) continue;
    proposals.push_back({.structure = leader->structure,
                         .neighbours = {{.distribution = leader->result.distribution}},
                         .fresh_starts = kRestarts,
                         .moves = kMoves});
  }
  return proposals;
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
  // Only these can show that the overlap should be waived, or should no longer be.
  for (const bool with_overlap : {false, true}) {
    if (!ranking.empty() && Tune("A_BOTH", 1) > 0) add(leaderboard.Ranking(with_overlap)[0]);
  }
  return leaders;
}

bool LocalSearch::IsNewlyImproved(const Contender& contender) {
  const double score = contender.score.without_overlap();
  const auto [entry, is_new] = changed_at_.try_emplace(&contender, score);
  if (!is_new && score > entry->second - kNewOptimum) return false;
  entry->second = score;
  return true;
}

absl::StatusOr<std::vector<Proposal>> LocalSearch::ProposeChanges(const Contender& from,
                                                                  bool is_first, Heat& heat) const {
  EMFOLD_ASSIGN_OR_RETURN(const std::vector<FamilyScores> scores, heat.ScoreFamiliesIn(from));
  const double score_to_reach = LossOf(from, /*with_overlap=*/true) + kHopeless;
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
