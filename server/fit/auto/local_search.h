// The second part of the race of structures. It changes one thing at a time in the leading models,
// and starts each new model from the fit that it came from. When that brings no new leader, the
// leaders get more starts, in case they lie at a local optimum. It ends when neither helps.
#ifndef EMFOLD_SERVER_FIT_AUTO_LOCAL_SEARCH_H_
#define EMFOLD_SERVER_FIT_AUTO_LOCAL_SEARCH_H_

#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "server/fit/auto/heat.h"

namespace emfold {

class LocalSearch {
 public:
  explicit LocalSearch(const StructureSpace& space) : space_(space) {}

  // The next proposals, or none at the end. The heat must have fitted the earlier ones.
  absl::StatusOr<std::vector<Proposal>> Next(Heat& heat);

 private:
  using Scores = absl::flat_hash_map<const Contender*, double>;

  // The contenders that are worth changing, the best first.
  static std::vector<const Contender*> Leaders(const Leaderboard& leaderboard);
  // Whether it is not in `seen`, or has reached a better optimum since. If so, it is noted there.
  static bool IsNewlyImproved(const Contender& contender, Scores& seen);
  std::optional<Proposal> ProposeRestart(const Contender& leader, const Heat& heat);
  absl::StatusOr<std::vector<Proposal>> ProposeChanges(const Contender& from, bool is_first,
                                                       Heat& heat) const;

  const StructureSpace& space_;
  // The score that each contender had when it was last changed.
  Scores changed_at_;
  // For each contender that was restarted, the scores of the fits that it started from.
  absl::flat_hash_map<const Contender*, Scores> restarted_from_;
};

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_AUTO_LOCAL_SEARCH_H_
