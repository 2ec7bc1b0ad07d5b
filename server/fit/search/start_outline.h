// Plans the starts of a Search, which its StartSchedule then deals out in batches.
#ifndef EMFOLD_SERVER_FIT_SEARCH_START_OUTLINE_H_
#define EMFOLD_SERVER_FIT_SEARCH_START_OUTLINE_H_

#include <string>
#include <vector>

#include "server/fit/search/search_setup.h"
#include "server/fit/search/start_schedule.h"

namespace emfold {

// What a search knows when it plans its starts.
struct SearchSituation {
  // How many models share the budget of passes.
  int choices = 1;
  // The share of the training data that the starts run on, and whether that is a subsample.
  double share = 1;
  bool is_sampled = false;
  bool has_held_out = false;
  bool can_move = false;
  // What the search has done so far.
  double passes = 0;
  int earlier_starts = 0;
  // How many starts its neighbours have just given.
  int neighbour_starts = 0;
};

// Within the usual budget. It adds a warning if it cannot follow the options.
StartSchedule::Outline OutlineStarts(const CheckedFit& fit, const SearchOptions& options,
                                     const SearchSituation& situation,
                                     std::vector<std::string>& warnings);

StartSchedule::Outline OutlineStarts(const CheckedFit& fit, const FixedEffort& effort,
                                     const SearchSituation& situation);

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_SEARCH_START_OUTLINE_H_
