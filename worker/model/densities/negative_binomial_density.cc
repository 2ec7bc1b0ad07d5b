#include "worker/model/densities/negative_binomial_density.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <vector>

#include "worker/model/family_parts/negative_binomial_terms.h"
#include "worker/model/family_parts/supports.h"
#include "worker/model/node/node.h"
#include "worker/model/predictors/count_density.h"

namespace emfold {
namespace {

// The greatest of the rows' cells that a table must cover.
int LastTabled(const RowDensity::Rows& rows) {
  double last = 0;
  for (int i = 0; i < rows.rows; ++i) {
    if (rows.cells[i] < kTabledCounts) last = std::max(last, rows.cells[i]);
  }
  return static_cast<int>(last);
}

class NegativeBinomialRows final : public CountDensity {
 public:
  std::span<const Link> links() const override {
    static constexpr std::array kLinks = {Link{.coordinate = 0, .function = Link::Function::kLog},
                                          Link{.coordinate = 1, .function = Link::Function::kLog}};
    return kLinks;
  }
  std::vector<ParameterInfo> shared_parameters() const override {
    return {{.name = "dispersion", .role = ParameterRole::kShape, .domain = Domain::kPositive}};
  }

  Limits LimitsAt(const Coordinates& /*at*/, const ColumnSummary& column) const override {
    Limits limits;
    limits.least[1] = std::log(kMinDispersion);
    limits.most[1] = std::log(MaxDispersion(column.mean));
    return limits;
  }

  Coordinates Guess(const ColumnSummary& column) const override {
    const double mean = PositiveMean(column);
    return {std::log(mean),
            std::log(std::clamp(mean * mean / column.Scale(), 0.01, MaxDispersion(mean)))};
  }

  void Score(const Rows& rows, double* scores) const override {
    const double r = std::exp(rows.shared[1]);
    std::array<double, kTabledCounts> sums = {};
    for (int j = 0, last = LastTabled(rows); j < last; ++j)
      sums[j + 1] = sums[j] + std::log((1 + (j / r)) / (1 + j));
    for (int i = 0; i < rows.rows; ++i) {
      const double x = rows.cells[i];
      if (std::isnan(x)) continue;
      const double mean = BoundedExp(rows.eta[i]);
      if (!IsCount(x)) {
        scores[i] = kImpossible;
      } else if (x < kTabledCounts) {
        scores[i] += sums[static_cast<size_t>(x)] + (x * std::min(rows.eta[i], kMaxExponent)) -
                     ((r + x) * std::log1p(mean / r));
      } else {
        scores[i] += LogNegativeBinomial(x, mean, r);
      }
    }
  }

  void Differentiate(const Rows& rows, const Derivatives& derivatives) const override {
    const double r = std::exp(rows.shared[1]);
    const LargeCountShares large_counts(r);
    std::array<Sums, kTabledCounts> table = {};
    for (int j = 0, last = LastTabled(rows); j < last; ++j) {
      table[j + 1] = {.shares = table[j].shares + (j / (r + j)),
                      .products = table[j].products + (j / (r + j) * r / (r + j))};
    }
    for (int i = 0; i < rows.rows; ++i) {
      // With a count and a mean of 0, every derivative is 0.
      const bool counts = IsCount(rows.cells[i]);
      const double x = counts ? rows.cells[i] : 0;
      const double mean = counts ? BoundedExp(rows.eta[i]) : 0;
      const Sums sums =
          x < kTabledCounts ? table[static_cast<size_t>(x)] : SumsOf(large_counts.Of(x));
      const double share = mean / (r + mean);
      const double rest = r / (r + mean);
      const double excess = r * (std::log1p(mean / r) - share);
      derivatives.gradient[0][i] = (x - mean) * rest;
      derivatives.gradient[1][i] = (x * share) - sums.shares - excess;
      derivatives.curvature[0][i] = (r + x) * share * rest;
      derivatives.curvature[1][i] = (mean - x) * share * rest;
      derivatives.curvature[2][i] =
          (x * share * rest) + excess - sums.products - (r * share * share);
    }
  }

  double Mean(const Coordinates& at, double /*trials*/) const override { return BoundedExp(at[0]); }
  double Sample(const Coordinates& at, double trials, KeyedRandom& random) const override {
    return DrawNegativeBinomial(Mean(at, trials), std::exp(at[1]), random);
  }
  double LogOfZero(const Coordinates& at, double trials) const override {
    return LogNegativeBinomial(0, Mean(at, trials), std::exp(at[1]));
  }
  double RatioOfNext(const Coordinates& at, double trials, double x) const override {
    const double r = std::exp(at[1]);
    return (r + x) / (1 + (r / Mean(at, trials))) / (x + 1);
  }

 private:
  // Of the shares, and of each share times its complement.
  struct Sums {
    double shares;
    double products;
  };

  // The products come from the smaller pair of sums, which cancels less.
  static Sums SumsOf(const ShareSums& sums) {
    return {.shares = sums.shares,
            .products = sums.shares < sums.complements
                            ? sums.shares - sums.squared_shares
                            : sums.complements - sums.squared_complements};
  }
};

}  // namespace

std::unique_ptr<RowDensity> NegativeBinomialDensity(const v1::ModelSpec& spec) {
  return TruncateIfAsked(spec, std::make_unique<NegativeBinomialRows>());
}

}  // namespace emfold
