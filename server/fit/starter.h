#ifndef EMFOLD_SERVER_FIT_STARTER_H_
#define EMFOLD_SERVER_FIT_STARTER_H_

#include <vector>

#include "server/fit/plan.h"
#include "server/fit/race.h"
#include "worker/model/seeds.h"
#include "worker/runtime/round.h"

namespace emfold {

// Makes the first parameters of some starts, a round at a time. A start depends only on the seed
// and its own number, never on the others that share its rounds.
class Starter {
 public:
  // The track must outlive it.
  Starter(const Track& track, const SearchOptions& options, Range starts);

  // Returns how many starts ride in the round.
  int Ask(Round& round);
  // Empty until the last round.
  std::vector<Entrant>& entrants() { return entrants_; }

  Range starts() const {
    return {.begin = first_number_, .end = first_number_ + request_.starts_size()};
  }
  // What its rounds have changed.
  void Transfer(auto& archive) {
    archive(next_step_, entrants_);
    for (Command::Assign::Start& start : *request_.mutable_starts()) {
      std::span<double> seeds(start.mutable_seeds()->mutable_data(), start.seeds_size());
      archive(seeds);
    }
  }

 private:
  int AskForSeeds(Round& round);
  absl::Status Finish(const std::vector<std::span<const double>>& statistics);

  const Track& track_;
  int first_number_;
  SeedLayout layout_;
  Command::Assign request_;
  // Positions in the request.
  std::vector<int> needing_seeds_;
  size_t next_step_ = 0;
  std::vector<Entrant> entrants_;
};

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_STARTER_H_
