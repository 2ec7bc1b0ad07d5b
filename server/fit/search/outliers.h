// Finds outliers: rows so far from all the others that the likeliest fit spends a component on
// them, or stretches one to reach them. FitDriver then tries a fit without those rows.
//
// A row is an outlier if any of these holds:
//   - one of its cells lies far outside the bulk of its column, and no covariate may explain that;
//   - it has a tiny component, and no other component explains it;
//   - it is far less likely than all the other rows.
#ifndef EMFOLD_SERVER_FIT_SEARCH_OUTLIERS_H_
#define EMFOLD_SERVER_FIT_SEARCH_OUTLIERS_H_

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/cluster/cluster.h"
#include "server/cluster/resident_dataset.h"
#include "server/fit/search/search.h"

namespace emfold {

// A component with fewer rows than this is taken to hold outliers, and not a group.
inline constexpr double kRowsOfOutliers = 2.5;

struct Outliers {
  // Row numbers in the file's order, from 0.
  std::vector<int64_t> rows;
  // The share of the model's components that these rows have to themselves.
  double share_of_components = 0;

  // False if `rows` are only the first rows of sequences that hold an outlier somewhere.
  bool are_exact = true;

  void Serialise(auto& archive) { archive(rows, share_of_components, are_exact); }
};

// Finds the dataset's outliers under a fit to some or all of its rows. It takes at most one round.
absl::StatusOr<Outliers> FindOutliers(Cluster& cluster, const ResidentDataset& dataset,
                                      const JobColumns& columns, const Estimator& estimator,
                                      const EmRun& fitted, const DataSummary& data);

// Whether the fit without the outliers is clearly better than the fit with them, by more than the
// BIC's penalty for any extra parameters. Both scores are on the other rows, and `score_without`
// must include the entropy.
bool IsBetterWithout(const Outliers& outliers, const SearchResult& with,
                     const ModelSession::ScoreTotals& score_with, const SearchResult& without,
                     const ModelSession::ScoreTotals& score_without);

std::string WarnOfOutliers(const Outliers& outliers);
// The warning for a fit that left rows out. `log_likelihood` and `bic` are those of the other rows.
std::string WarnOfRowsLeftOut(std::span<const int64_t> rows, double log_likelihood, double bic);

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_SEARCH_OUTLIERS_H_
