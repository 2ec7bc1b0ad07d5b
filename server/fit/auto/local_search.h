// The second part of the race of structures. It changes one thing at a time in the leading models,
// and starts each new model from the fit that it came from. When that brings no new leader, the
// leaders get more starts, in case they lie at a local optimum. It ends when neither helps.
#ifndef EMFOLD_SERVER_FIT_AUTO_LOCAL_SEARCH_H_
#define EMFOLD_SERVER_FIT_AUTO_LOCAL_SEARCH_H_

#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/statusor.h"
#include "server/fit/auto/heat.h"

namespace emfold {

class LocalSearch {
 public:
  explicit LocalSearch(const StructureSpace& space) : space_(space) {}

  // The next proposals, or none at the end. The heat must have fitted the earlier ones.
  absl::StatusOr<std::vector<Proposal>> Next(Heat& heat);

 private:
  // The contenders that are worth changing, the best first.
  static std::vector<const Contender*> Leaders(const Leaderboard& leaderboard);
  bool IsNewlyImproved(const Contender& contender);
  absl::StatusOr<std::vector<Proposal>> ProposeChanges(const Contender& from, bool is_first,
                                                       Heat& heat) const;

  const StructureSpace& space_;
  // The score that each contender had when it was last changed.
  absl::flat_hash_map<const Contender*, double> changed_at_;
  absl::flat_hash_set<const Contender*> restarted_;
};

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_AUTO_LOCAL_SEARCH_H_
