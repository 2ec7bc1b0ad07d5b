#include "server/fit/search/start_outline.h"

#include <algorithm>

#include "server/fit/search/model_traits.h"

namespace emfold {

// By default, a third of the starts are split-and-merge moves.
StartSchedule::Outline OutlineStarts(const CheckedFit& fit, const SearchOptions& options,
                                     const SearchSituation& situation,
                                     std::vector<std::string>& warnings) {
  StartSchedule::Outline outline = {
      .search_budget = PlanSearchBudget(fit, options, situation.choices, situation.share),
      .components = MaxComponents(*fit.model),
      .neighbour_starts = situation.neighbour_starts};
  SearchBudget& search_budget = outline.search_budget;
  if (search_budget.budget) *search_budget.budget += situation.passes;
  const bool has_batches = options.batch_size > 0;
  // Start 0 is kept for all the data, where it may find a cluster too rare for the subsample.
  if (situation.is_sampled && !has_batches) outline.first_start = 1;
  if (options.init == v1::FitOptions::INIT_UNSPECIFIED && situation.can_move) {
    if (search_budget.starts > 3 || search_budget.budget)
      outline.fresh_starts = search_budget.starts - (search_budget.starts / 3);
    outline.tries_short_cut = search_budget.budget && !has_batches && !situation.has_held_out &&
                              SuitsShortCut(*fit.model, fit.data);
  } else if (options.init == v1::FitOptions::INIT_SPLIT_MERGE) {
    if (situation.can_move && search_budget.starts > 1) {
      outline.fresh_starts = 1;
    } else {
      warnings.emplace_back(
          "split-merge needs more than one start, and components that a count made, so kmeans++ "
          "was used instead");
    }
  }
  return outline;
}

StartSchedule::Outline OutlineStarts(const CheckedFit& fit, const FixedEffort& effort,
                                     const SearchSituation& situation) {
  const bool is_random = NeedsRandomStarts(*fit.model);
  const int needed = situation.earlier_starts + situation.neighbour_starts == 0 ? 1 : 0;
  const int fresh = std::max(is_random ? effort.fresh_starts : 0, needed);
  const int moves = is_random && situation.can_move ? effort.moves : 0;
  return {.search_budget = {.starts = effort.first_number + fresh + moves,
                            .starts_per_batch = StartsInRound(fit, situation.share)},
          .first_start = effort.first_number,
          .fresh_starts = effort.first_number + fresh,
          .components = MaxComponents(*fit.model),
          .neighbour_starts = situation.neighbour_starts,
          .is_fixed = true};
}

}  // namespace emfold
