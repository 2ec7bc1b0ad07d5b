#include "server/fit/auto/count_ladder.h"

#include <algorithm>

#include "server/fit/auto/structure_moves.h"

namespace emfold {
namespace {

// How far a structure goes past its own best count, and past the leader's.
constexpr int kStepsPastOwnBest = 2;
constexpr int kStepsPastLeader = 3;
// It drops out if it would still be behind after this many more steps like its last two.
constexpr double kStepsToCatchUp = 5;
constexpr int kFreshStarts = 2;

const Contender& BestOf(std::span<const Contender* const> fits, bool with_misfit) {
  return *std::ranges::min(
      fits, {}, [with_misfit](const Contender* each) { return LossOf(*each, with_misfit); });
}

}  // namespace

CountLadder::CountLadder(const StructureSpace& space)
    : space_(space), structures_(FirstStructures(space)), count_(space.CountOf({})) {}

std::vector<Proposal> CountLadder::Next(const Heat& heat) {
  const std::vector<const Contender*> ranking = heat.leaderboard().Ranking(/*with_misfit=*/false);
  const auto best_before = std::ranges::find(ranking, count_ - 1, &Contender::count);
  const auto has_ended = [&](const Structure& each) { return !IsWorthGoingOn(each, heat); };
  // A range that the user wrote is tried to its end.
  if (space_.is_whole_model() || !std::ranges::all_of(structures_, has_ended)) {
    std::erase_if(structures_, has_ended);
  } else if (!ranking.empty()) {
    structures_ = {ranking[0]->structure};
  }

  std::vector<Proposal> proposals;
  for (Structure structure : structures_) {
    std::vector<Neighbour> neighbours;
    const std::vector<const Contender*> fits = FitsOf(structure, heat);
    if (!fits.empty()) neighbours.push_back({.distribution = fits.back()->result.distribution});
    if (best_before != ranking.end() && (fits.empty() || *best_before != fits.back()))
      neighbours.push_back({.distribution = (*best_before)->result.distribution, .max_starts = 1});
    for (structure.outline = 0; structure.outline < std::ssize(space_.outlines());
         ++structure.outline) {
      if (space_.CountOf(structure) != count_) continue;
      proposals.push_back(
          {.structure = structure, .neighbours = neighbours, .fresh_starts = kFreshStarts});
    }
  }
  ++count_;
  return proposals;
}

std::vector<const Contender*> CountLadder::FitsOf(Structure structure, const Heat& heat) const {
  std::vector<const Contender*> fits;
  for (structure.outline = 0; structure.outline < std::ssize(space_.outlines());
       ++structure.outline) {
    if (space_.CountOf(structure) >= count_) continue;
    if (const Contender* fit = heat.Find(structure)) fits.push_back(fit);
  }
  std::ranges::stable_sort(fits, {}, &Contender::count);
  return fits;
}

bool CountLadder::IsWorthGoingOn(const Structure& structure, const Heat& heat) const {
  if (count_ == space_.CountOf({})) return true;
  const std::vector<const Contender*> fits = FitsOf(structure, heat);
  if (fits.empty() || count_ > BestOf(fits, /*with_misfit=*/false).count + kStepsPastOwnBest)
    return false;
  const Leaderboard& leaderboard = heat.leaderboard();
  if (count_ > leaderboard.Ranking()[0]->count + kStepsPastLeader) return false;
  if (fits.size() < 3) return true;
  const double last = fits.back()->score.without_misfit();
  const double gain = std::max(fits[fits.size() - 3]->score.without_misfit() - last, 0.0) / 2;
  const Contender& leader = *leaderboard.Ranking(/*with_misfit=*/true)[0];
  return BestOf(fits, /*with_misfit=*/false).score.without_misfit() - (kStepsToCatchUp * gain) <=
         LossOf(leader, /*with_misfit=*/true);
}

}  // namespace emfold
