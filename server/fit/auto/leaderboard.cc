#include "server/fit/auto/leaderboard.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace emfold {
namespace {

// Gains end abruptly if the last component's lead is this many times what one more would gain.
constexpr double kAbruptRatio = 8;

std::tuple<bool, double> Order(const Contender& contender, bool with_misfit) {
  return {!contender.score.is_sound, LossOf(contender, with_misfit)};
}

}  // namespace

void Leaderboard::Record(Contender contender) {
  Contender*& kept = by_text_[contender.result.text];
  if (kept == nullptr) {
    kept = &contenders_.emplace_back(std::move(contender));
  } else if (Order(contender, /*with_misfit=*/false) < Order(*kept, /*with_misfit=*/false)) {
    *kept = std::move(contender);
  }
}

const Contender* Leaderboard::Find(const std::string& text) const {
  const auto found = by_text_.find(text);
  return found == by_text_.end() ? nullptr : found->second;
}

bool Leaderboard::charges_misfit() const {
  const std::vector<const Contender*> ranking = Ranking(/*with_misfit=*/false);
  if (ranking.empty()) return true;
  const Contender& best = *ranking[0];
  const auto fewer = std::ranges::find_if(
      ranking, [&](const Contender* each) { return each->count < best.count; });
  const auto more = std::ranges::find_if(ranking, [&](const Contender* each) {
    return each->count == best.count + 1 && each->structure.places == best.structure.places;
  });
  if (fewer == ranking.end() || more == ranking.end()) return true;
  const double lead = (*fewer)->score.without_misfit() - best.score.without_misfit();
  // By chance alone, each parameter lowers the deviance by about 1.
  const auto by_chance =
      static_cast<double>((*more)->result.free_parameters - best.result.free_parameters);
  return lead < kAbruptRatio * std::max(best.score.deviance - (*more)->score.deviance, by_chance);
}

std::vector<const Contender*> Leaderboard::Ranking(bool with_misfit) const {
  std::vector<const Contender*> ranking;
  ranking.reserve(contenders_.size());
  for (const Contender& each : contenders_) ranking.push_back(&each);
  std::ranges::stable_sort(
      ranking, {}, [with_misfit](const Contender* each) { return Order(*each, with_misfit); });
  return ranking;
}

}  // namespace emfold
