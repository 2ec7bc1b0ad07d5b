#include "server/fit/auto/final_heat.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "server/fit/auto/structure_moves.h"

namespace emfold {
namespace {

constexpr int kBestOfEachOrder = 2;
// A fit that seems to end further behind than this is stopped.
constexpr double kHopeless = 20;

// The score that a fit to a sample would have on `growth` times the rows, less a constant. On its
// own rows, each parameter lowers the deviance by about 1 through chance, which does not grow.
double Extrapolate(const Contender& contender, double growth, bool with_misfit) {
  const auto parameters = static_cast<double>(contender.result.free_parameters);
  const AutoScore& score = contender.score;
  return (growth * (score.deviance + parameters + (with_misfit ? score.misfit : 0))) +
         score.penalty + (parameters * (std::log(growth) - 1));
}

}  // namespace

std::vector<Proposal> ChooseFinalists(const StructureSpace& space, const Heat& sampled,
                                      const Heat& final) {
  std::vector<Proposal> finalists;
  const auto add = [&finalists](const Contender* contender) {
    finalists.push_back({.structure = contender->structure,
                         .neighbours = {{.distribution = contender->result.distribution}}});
  };
  const bool with_misfit = sampled.leaderboard().charges_misfit();
  std::vector<const Contender*> ranking = sampled.leaderboard().Ranking(with_misfit);
  const int best_count = ranking[0]->count;
  std::set<int> outlines;
  for (int rank = 0; const Contender* each : ranking) {
    // The table has a row for every count of the user's, and for each smaller one of auto's own.
    const bool is_for_table = outlines.insert(each->structure.outline).second &&
                              (!space.is_whole_model() || each->count < best_count);
    if (rank++ < kBestOfEachOrder || is_for_table) add(each);
  }
  add(sampled.leaderboard().Ranking(!with_misfit)[0]);

  const double growth = static_cast<double>(final.rows().schema()->steps()) /
                        static_cast<double>(sampled.rows().schema()->steps());
  std::erase_if(ranking, [best_count](const Contender* each) {
    return !each->score.is_sound || each->count != best_count;
  });
  std::ranges::stable_sort(
      ranking, {}, [&](const Contender* each) { return Extrapolate(*each, growth, with_misfit); });
  if (!ranking.empty()) add(ranking[0]);
  return finalists;
}

std::vector<Proposal> ChangeCountsOfLeaders(const StructureSpace& space, const Heat& final) {
  const Leaderboard& leaderboard = final.leaderboard();
  std::vector<Proposal> proposals;
  if (leaderboard.empty()) return proposals;
  const int best_count = leaderboard.Ranking()[0]->count;
  for (const bool with_misfit : {true, false}) {
    const Contender& leader = *leaderboard.Ranking(with_misfit)[0];
    for (const Structure& structure : ChangeCount(space, leader.structure)) {
      const int count = space.CountOf(structure);
      if (count < leader.count || count > best_count + 2 || final.CountSearches(structure) > 0)
        continue;
      proposals.push_back({.structure = structure,
                           .neighbours = {{.distribution = leader.result.distribution}},
                           .fresh_starts = 1,
                           .score_to_reach = leader.score.without_misfit() + kHopeless});
    }
  }
  return proposals;
}

}  // namespace emfold
