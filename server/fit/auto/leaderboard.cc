#include "server/fit/auto/leaderboard.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "server/fit/auto/tune.h"

namespace emfold {
namespace {

// Gains end abruptly if the last component's lead is this many times what one more would gain.
const double kAbruptRatio = Tune("A_ELBOW", 8);

std::tuple<bool, double> Order(const Contender& contender, bool with_overlap) {
  return {!contender.score.is_sound, LossOf(contender, with_overlap)};
}

}  // namespace

void Leaderboard::Record(Contender contender) {
  Contender*& kept = by_text_[contender.result.text];
  if (kept == nullptr) {
    kept = &contenders_.emplace_back(std::move(contender));
  } else if (Order(contender, /*with_overlap=*/false) < Order(*kept, /*with_overlap=*/false)) {
    *kept = std::move(contender);
  }
}

const Contender* Leaderboard::Find(const std::string& text) const {
  const auto found = by_text_.find(text);
  return found == by_text_.end() ? nullptr : found->second;
}

bool Leaderboard::charges_overlap() const {
  const std::vector<const Contender*> ranking = Ranking(/*with_overlap=*/false);
  if (ranking.empty()) return true;
  const Contender& best = *ranking[0];
  const auto fewer = std::ranges::find_if(
      ranking, [&](const Contender* each) { return each->count < best.count; });
  const auto more = std::ranges::find_if(ranking, [&](const Contender* each) {
    return each->count == best.count + 1 && each->structure.places == best.structure.places;
  });
  if (fewer == ranking.end() || more == ranking.end()) return true;
  const double lead = (*fewer)->score.without_overlap() - best.score.without_overlap();
  // By chance alone, each parameter lowers the deviance by about 1.
  const auto by_chance =
      static_cast<double>((*more)->result.free_parameters - best.result.free_parameters);
  return lead < kAbruptRatio * std::max(best.score.deviance - (*more)->score.deviance, by_chance);
}

std::vector<const Contender*> Leaderboard::Ranking(bool with_overlap) const {
  std::vector<const Contender*> ranking;
  ranking.reserve(contenders_.size());
  for (const Contender& each : contenders_) ranking.push_back(&each);
  std::ranges::stable_sort(
      ranking, {}, [with_overlap](const Contender* each) { return Order(*each, with_overlap); });
  return ranking;
}

}  // namespace emfold
