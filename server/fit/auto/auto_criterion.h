// How `auto` scores a fit, unless --select names a criterion. It is a BIC with four changes, which
// docs/auto.md puts into words. Lower is better.
//
//   -2 L + p log n + sum over components of m (log(n_k / n) / 2 + 2 (r + 2) / (n_k - r - 2))
//        + 2 entropy / 3
//
// 1. L is the log-probability of the rounded cells, so that densities compete fairly with counts and
//    labels (see auto_column.h).
// 2. A component estimates its own m parameters from n_k rows, so they cost less than shared ones
//    (Zhao, Jin and Shi, "Mixture model selection via hierarchical BIC", 2015).
// 3. But a covariance of order r overfits by far more when n_k is not much above r. The term is the
//    AICc's (Bedrick and Tsai, 1994).
// 4. The entropy of the posteriors, as in the ICL (Biernacki, Celeux and Govaert, 2000), charges for
//    rows that lie between components, and so for a component that only mends another's shape.
//    Leaderboard decides whether it is charged.
//
// The second and fourth have a half and a third of their papers' weights. In full, the one splits
// the known groups of public tables, and the other joins them.
#ifndef EMFOLD_SERVER_FIT_AUTO_AUTO_CRITERION_H_
#define EMFOLD_SERVER_FIT_AUTO_AUTO_CRITERION_H_

#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "server/fit/auto/structure_space.h"
#include "server/fit/search/search.h"

namespace emfold {

struct AutoScore {
  // -2 L, and the price of the parameters.
  double deviance = 0;
  double penalty = 0;
  // The term of the entropy, or 0 where it is never charged.
  double overlap = 0;
  // False if the fit collapsed, or has a component too small to be a group.
  bool is_sound = false;

  double without_overlap() const { return deviance + penalty; }
};

class AutoCriterion {
 public:
  // For fits to `data`. It makes a pass over the rows that it will judge by.
  static absl::StatusOr<AutoCriterion> Make(Cluster& cluster, const FitPlan& plan,
                                            const StructureSpace& space, const FitData& data);

  // `model` is the one that was searched, to which the result's statistics belong.
  AutoScore Score(const Structure& structure, const Model& model, const SearchResult& result) const;

  // The log-likelihood that a fit would need at least, for this score without overlap. Absent if
  // the criterion does not use the log-likelihood that EM reports.
  std::optional<double> LogLikelihoodFor(double score, const Structure& structure,
                                         const CheckedFit& fit) const;

 private:
  AutoCriterion(const FitPlan& plan, const StructureSpace& space) : plan_(&plan), space_(&space) {}

  bool is_own() const;
  double ResolutionTerms(const Structure& structure) const;
  OwnParameters FindOwn(const Structure& structure) const;
  bool HasOnlyLabels(const Structure& structure) const;

  const FitPlan* plan_;
  const StructureSpace* space_;
  // The columns of each place, with the weights of the rows that are judged.
  std::vector<std::vector<AutoColumn>> columns_;
  // How many times as many rows those are as the training rows.
  double share_judged_ = 1;
};

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_AUTO_AUTO_CRITERION_H_
