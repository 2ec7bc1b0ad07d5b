#ifndef EMFOLD_SERVER_FIT_STARTER_H_
#define EMFOLD_SERVER_FIT_STARTER_H_

#include <cstddef>
#include <vector>

#include "absl/status/status.h"
#include "server/fit/plan.h"
#include "worker/model/estimator.h"
#include "worker/model/seeds.h"
#include "worker/runtime/model_session.h"

namespace emfold {

// Makes the first parameters of some starts, a round at a time. A start depends only on the seed
// and its own number, never on the others that share its rounds.
class Starter {
 public:
  // The model and the estimator must outlive it.
  Starter(const Model& model, const Estimator& estimator, const DataSummary& data,
          const SearchOptions& options, Range starts);

  // Returns how many starts rode in the round.
  absl::StatusOr<int> Advance(ModelSession& session);

  // Empty until the last round.
  std::vector<Estimate>& estimates() { return estimates_; }

 private:
  absl::StatusOr<int> ChooseNextSeeds(ModelSession& session);

  const Estimator& estimator_;
  SeedLayout layout_;
  Command::Assign request_;
  // Positions in the request.
  std::vector<int> needing_seeds_;
  size_t next_step_ = 0;
  std::vector<Estimate> estimates_;
};

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_STARTER_H_
