// What the caller of a Search may decide about its starts and its effort.
#ifndef EMFOLD_SERVER_FIT_SEARCH_SEARCH_SETUP_H_
#define EMFOLD_SERVER_FIT_SEARCH_SEARCH_SETUP_H_

#include <optional>
#include <vector>

#include "server/fit/neighbours/neighbour.h"

namespace emfold {

// Replaces the search's budget, and the plan's restarts, mini-batches and rules for stopping. Under
// ModelSelection it rules only the starts, and the best of them then converge as the plan says.
struct FixedEffort {
  // One fresh start is made anyway if no neighbour gives a start.
  int fresh_starts = 0;
  // Split-and-merge moves from the best of the other starts.
  int moves = 0;
  // The number of the first fresh start or move. The numbers key their random draws, so a second
  // search of one model should begin after those of the first.
  int first_number = 0;
  // For each weighted row, as in SearchOptions.
  double tolerance = 1e-5;
  int max_iterations = 200;
  // A group of runs stops early once none seems able to reach this log-likelihood. The search still
  // has a result.
  std::optional<double> log_likelihood_to_reach;
};

struct SearchSetup {
  // Their starts run first. Any that cannot start this model are skipped.
  std::vector<Neighbour> neighbours;
  // If absent, the usual starts follow.
  std::optional<FixedEffort> effort;
};

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_SEARCH_SEARCH_SETUP_H_
