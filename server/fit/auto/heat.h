// One stage of the race of structures: it fits the models that the race proposes to one set of
// rows, in shared rounds, and keeps their leaderboard.
#ifndef EMFOLD_SERVER_FIT_AUTO_HEAT_H_
#define EMFOLD_SERVER_FIT_AUTO_HEAT_H_

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "server/fit/auto/auto_criterion.h"
#include "server/fit/auto/family_scores.h"
#include "server/fit/auto/leaderboard.h"
#include "server/fit/auto/structure_space.h"
#include "server/fit/plan/profile.h"
#include "server/fit/search/search_setup.h"

namespace emfold {

// A model to fit, and where its starts come from.
struct Proposal {
  Structure structure;
  std::vector<Neighbour> neighbours;
  int fresh_starts = 0;
  int moves = 0;
  // The fit may stop once it seems unable to reach this score without misfit.
  std::optional<double> score_to_reach;
};

class Heat {
 public:
  // The plan and the space must outlive the heat. `schema` is that of the whole data.
  static absl::StatusOr<std::unique_ptr<Heat>> Begin(Cluster& cluster, const FitPlan& plan,
                                                     const StructureSpace& space,
                                                     const Schema& schema, FitData data);

  // Passes over a model that is not affordable or cannot be fitted. It joins proposals of one
  // model.
  absl::Status Fit(std::span<const Proposal> proposals);
  // For each place, the scores of its columns' families within the contender's components.
  absl::StatusOr<std::vector<FamilyScores>> ScoreFamiliesIn(const Contender& contender);

  const Leaderboard& leaderboard() const { return leaderboard_; }
  const ResidentDataset& rows() const { return *data_.training; }
  // Null unless it has been fitted.
  const Contender* Find(const Structure& structure) const;
  // How often it has been proposed, whatever came of it.
  int CountSearches(const Structure& structure) const;
  // Why the first model that could not be fitted failed, or OK.
  const absl::Status& first_failure() const { return first_failure_; }
  // The work so far: in passes over these rows, and in the units of CostOfPass.
  double passes() const { return passes_; }
  double cost() const { return cost_; }

 private:
  struct Effort {
    int searches = 0;
    int starts = 0;
  };

  Heat(Cluster& cluster, const FitPlan& plan, const StructureSpace& space, const Schema& schema,
       FitData data, AutoCriterion criterion);

  std::string TextOf(const Structure& structure) const;
  std::vector<Proposal> JoinByModel(std::span<const Proposal> proposals) const;
  absl::StatusOr<CheckedFit> Check(const Structure& structure);
  SearchSetup SetUp(const Proposal& proposal, const CheckedFit& fit);
  absl::Status Keep(const Structure& structure, const Model& model, const SearchResult& result);

  Cluster& cluster_;
  const FitPlan& plan_;
  const StructureSpace& space_;
  const Schema& schema_;
  FitData data_;
  AutoCriterion criterion_;
  ProfileCache profiles_;
  Leaderboard leaderboard_;
  MemoryBudget::Claim memory_;
  int64_t bytes_ = 0;
  // By the model's text.
  absl::flat_hash_map<std::string, Effort> efforts_;
  absl::Status first_failure_;
  double passes_ = 0;
  double cost_ = 0;
};

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_AUTO_HEAT_H_
