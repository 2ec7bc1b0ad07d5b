// The best fit so far of each model that the race has tried on one set of rows, and their order.
//
// Misfit is charged because real groups seldom have a family's exact shape, and
// further components then gain by mending it (see auto_criterion.h). Such gains dwindle step by
// step. If instead they end abruptly, the mixture is right as it stands, and its groups are real
// however much they overlap. The leaderboard then waives the charge.
#ifndef EMFOLD_SERVER_FIT_AUTO_LEADERBOARD_H_
#define EMFOLD_SERVER_FIT_AUTO_LEADERBOARD_H_

#include <deque>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "server/fit/auto/auto_criterion.h"
#include "server/fit/auto/structure.h"
#include "server/fit/search/search.h"

namespace emfold {

struct Contender {
  Structure structure;
  // As in StructureSpace::CountOf.
  int count = 0;
  // Its `text` is the model's spec, which several structures may share.
  SearchResult result;
  AutoScore score;
};

class Leaderboard {
 public:
  // Keeps the fit unless the model has a better one.
  void Record(Contender contender);

  bool empty() const { return contenders_.empty(); }
  int size() const { return static_cast<int>(contenders_.size()); }
  // Null if the model has no fit. A contender stays in its place, but Record may improve it.
  const Contender* Find(const std::string& text) const;

  bool charges_misfit() const;
  // The best come first, and the unsound last.
  std::vector<const Contender*> Ranking(bool with_misfit) const;
  std::vector<const Contender*> Ranking() const { return Ranking(charges_misfit()); }

 private:
  std::deque<Contender> contenders_;
  absl::flat_hash_map<std::string, Contender*> by_text_;
};

inline double LossOf(const Contender& contender, bool with_misfit) {
  return contender.score.without_misfit() + (with_misfit ? contender.score.misfit : 0);
}

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_AUTO_LEADERBOARD_H_
