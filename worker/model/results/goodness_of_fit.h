// Compares a latent class model with the table of its items' response patterns. FitDriver makes one
// for the chosen model, has the ranks count the patterns, and stores the result.
//
// A pattern y that has the weight n among N complete rows is expected to have
//
//   e = N (the sum over classes k of weight_k times the product over items j of p_kj(y_j)).
//
// Then G^2 = 2 sum n log(n / e) and X^2 = sum (n - e)^2 / e. A bivariate residual is X^2 for the
// table of two items, divided by that table's degrees of freedom (Vermunt and Magidson, "Technical
// guide for Latent GOLD 5.1", 2016).
#ifndef EMFOLD_WORKER_MODEL_RESULTS_GOODNESS_OF_FIT_H_
#define EMFOLD_WORKER_MODEL_RESULTS_GOODNESS_OF_FIT_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "emfold/v1/fit.pb.h"
#include "worker/model/compiled/distribution.h"
#include "worker/model/results/pattern_counts.h"

namespace emfold {

class GoodnessOfFit {
 public:
  // Returns nothing unless the model is a mixture of categorical and bernoulli items alone, and its
  // two-way tables are small enough to count. The data has this many observations.
  static std::optional<GoodnessOfFit> Of(const Distribution& distribution, int64_t observations);

  const PatternCounts& layout() const { return layout_; }
  // `scale` multiplies the weights, as it does in the information criteria.
  v1::GoodnessOfFit Evaluate(std::span<const double> counts, double scale) const;

 private:
  struct Item {
    std::string column;
    // By class, and then by level.
    std::vector<std::vector<double>> probabilities;
  };

  explicit GoodnessOfFit(PatternCounts layout);

  double ProbabilityOf(int64_t key) const;
  void AddPatternStatistics(std::span<const double> counts, double scale,
                            v1::GoodnessOfFit& result) const;
  std::optional<double> ResidualOf(size_t a, size_t b, std::span<const double> table) const;

  PatternCounts layout_;
  std::vector<double> weights_;
  std::vector<Item> items_;
  std::optional<int64_t> df_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_RESULTS_GOODNESS_OF_FIT_H_
