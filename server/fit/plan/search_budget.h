// Decides how hard a search works: how many starts it tries, and whether they run on a subsample.
// Everything follows from the sizes of the data and the model, and nothing from a clock, so that a
// fit is reproducible. ModelSelection and Search call it.
#ifndef EMFOLD_SERVER_FIT_PLAN_SEARCH_BUDGET_H_
#define EMFOLD_SERVER_FIT_PLAN_SEARCH_BUDGET_H_

#include <cstdint>
#include <optional>

#include "server/fit/plan/data_checks.h"
#include "server/fit/plan/plan.h"
#include "worker/data/schema.h"
#include "worker/protocol/commands.pb.h"

namespace emfold {

// The most that one round should cost, in the units of CostOfPass, so that a cancel is prompt.
inline constexpr double kMaxCostOfRound = 4e9;
// A time too short to notice.
inline constexpr double kNegligibleCost = 1.2e9;

// Estimates the vector operations in one pass over this share of the data, with its M-step.
double CostOfPass(const CheckedFit& fit, double share);

// One row in `stride`, or more if that would leave too few observations. It has no random key yet.
Command::Subset SampleByStride(const Schema& schema, int64_t stride, bool has_states);

// Chooses a subsample on which the budget allows enough starts. The result's stride is 0 if they
// should use all the data. `largest` is the largest of the `choices` models to be searched.
Command::Subset ChooseSubsample(const CheckedFit& largest, const Schema& schema,
                                const SearchOptions& options, int choices);

struct SearchBudget {
  int starts = 1;
  // How many of them run together, before the search looks at what they found.
  int starts_per_batch = 1;
  // The passes over all the data that the search may spend. It may then try fewer starts than
  // planned, or more. Absent if the user chose the number of starts.
  std::optional<double> budget;

  void Serialise(auto& archive) { archive(starts, starts_per_batch, budget); }
};

// How many starts can share a round, while its messages stay small and a cancel stays prompt.
int StartsInRound(const CheckedFit& fit, double share);

// Plans the search of one of `choices` models, whose starts run on this share of the data.
SearchBudget PlanSearchBudget(const CheckedFit& fit, const SearchOptions& options, int choices,
                              double share);

// Whether the result can depend on the random start: the model has hidden components or states, and
// not all its starting values are given.
bool NeedsRandomStarts(const Model& model);

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_PLAN_SEARCH_BUDGET_H_
