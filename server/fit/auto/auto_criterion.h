// How `auto` scores a fit, unless --select names a criterion. It is an adjusted BIC, which
// docs/auto.md puts into words. Lower is better.
//
//   -2 L + p log n + sum over components of m (log(n_k / n) / 2 + (r + 2) log n / (n_k - r - 2))
//        + 2 entropy / 5 + (K - 1) cells / 100
//
// 1. L is the log-probability of the rounded cells, so that densities compete fairly with counts
//    and labels (see auto_column.h). The ends of a noise component's ranges count in p.
// 2. A component estimates its own m parameters from n_k rows, so they cost less than shared ones.
//    This is half the term of the hierarchical BIC (Zhao, Jin and Shi, 2015).
// 3. But a covariance of order r overfits by far more when n_k is not much above r. This is the
//    AICc's correction, at the BIC's price for a parameter.
// 4. The second line is the charge for *misfit*. A component that only mends another's shape
//    overlaps it, which the ICL's entropy measures (Biernacki, Celeux and Govaert, 2000). Its gain
//    also grows with the cells, and so would outgrow any price in log n. Leaderboard decides
//    whether misfit is charged.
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
  // 0 where it is never charged.
  double misfit = 0;
  // False if the fit collapsed, is degenerate, or has a component too small to be a group.
  bool is_sound = false;

  double without_misfit() const { return deviance + penalty; }
};

class AutoCriterion {
 public:
  // For fits to `data`. It makes a pass over the rows that it will judge by.
  static absl::StatusOr<AutoCriterion> Make(Cluster& cluster, const FitPlan& plan,
                                            const StructureSpace& space, const FitData& data);

  // `model` is the one that was searched, to which the result's statistics belong.
  AutoScore Score(const Structure& structure, const Model& model, const SearchResult& result) const;

  // The log-likelihood that a fit would need at least, for this score without misfit. Absent if
  // the criterion does not use the log-likelihood that EM reports.
  std::optional<double> LogLikelihoodFor(double score, const Structure& structure,
                                         const CheckedFit& fit) const;

 private:
  AutoCriterion(const FitPlan& plan, const StructureSpace& space) : plan_(&plan), space_(&space) {}

  bool is_own() const;
  double ResolutionTerms(const Structure& structure) const;
  OwnParameters FindOwn(const Structure& structure) const;

  const FitPlan* plan_;
  const StructureSpace* space_;
  // The columns of each place, with the weights of the rows that are judged.
  std::vector<std::vector<AutoColumn>> columns_;
  // How many times as many rows those are as the training rows.
  double share_judged_ = 1;
};

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_AUTO_AUTO_CRITERION_H_
