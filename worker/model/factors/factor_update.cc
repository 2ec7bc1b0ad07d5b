#include "worker/model/factors/factor_update.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "worker/base/random.h"
#include "worker/model/factors/factor_means.h"
#include "worker/model/factors/scatter_sketch.h"
#include "worker/model/node/loadings_manifold.h"
#include "worker/model/node/node.h"

namespace emfold {
namespace {

// A factor that explains nothing keeps this much variance, in units of the noise. Its direction
// then goes on turning towards one that does.
constexpr double kLeastSignal = 1e-8;

// The loadings and the noise take turns until no noise variance moves by more than this share.
constexpr double kNoiseTolerance = 0.01;
constexpr int kMaxTurns = 4;

// A member that has rows, with what they say of its covariance.
struct Evidence {
  const Member* member;
  ScatterSketch sketch;
};

class CovarianceStep {
 public:
  CovarianceStep(const FactorLayout& layout, const UpdateGroup& group)
      : layout_(layout), group_(group) {
    const double ridge = RidgeOf(group.members);
    for (const Member& member : group.members) {
      if (member.statistics[Node::kTotalWeight] <= 0) continue;
      const FactorCovariance centre = layout.CovarianceIn(member.centre);
      ScatterSums sums = SumResiduals(layout, member, centre.probes()).scatter;
      for (double& square : sums.squares) square += ridge * sums.weight;
      sums.probed.Add(ridge * sums.weight, centre.probes());
      evidence_.push_back({.member = &member, .sketch = {sums, centre.probes()}});
    }
  }

  void Run() {
    FitLoadings();
    for (int turn = 0; turn < kMaxTurns; ++turn) {
      double change = 0;
      ForEachFree(layout_.noise(), [&](Members sharing, std::span<const Evidence> evidence) {
        change = std::max(change, FitNoise(sharing, evidence, turn == 0));
      });
      FitLoadings();
      // EM's step is short near a floor, however far there is to go.
      if (turn > 0 && change < kNoiseTolerance) break;
    }
    ForEachFree(layout_.loadings(), [&](Members sharing, std::span<const Evidence> /*evidence*/) {
      SetLoadings(sharing, RotateToPrincipalAxes(layout_.LoadingsIn(sharing[0].parameters)));
    });
  }

 private:
  // Like UpdateGroup::ForEachFree, with the evidence of each set that has any.
  template <typename Update>
  void ForEachFree(int parameter, Update update) const {
    group_.ForEachFree(parameter, [&](Members sharing) {
      const auto position = [this](const Member* member) {
        return std::ranges::lower_bound(evidence_, member, {}, &Evidence::member);
      };
      const std::span evidence(position(sharing.data()), position(sharing.data() + sharing.size()));
      if (!evidence.empty()) update(sharing, evidence);
    });
  }

  void SetLoadings(Members sharing, const ThinMatrix& loadings) const {
    for (const Member& member : sharing)
      std::ranges::copy(loadings.values(), member.parameters + layout_.loadings_at());
  }

  void FitLoadings() const {
    ForEachFree(layout_.loadings(), [&](Members sharing, std::span<const Evidence> evidence) {
      SetLoadings(sharing,
                  evidence.size() == 1 ? BestLoadings(evidence[0]) : SharedLoadings(evidence));
    });
  }

  // With V' F' inverse(N) F V = E, they are F V sqrt(1 - 1 / E) (Lawley, 1940).
  ThinMatrix BestLoadings(const Evidence& evidence) const {
    const double* noise = evidence.member->parameters + layout_.noise_at();
    const ThinMatrix& root = evidence.sketch.root();
    std::vector<double> precisions(noise, noise + root.rows());
    for (double& precision : precisions) precision = 1 / precision;
    const PrincipalAxes axes = FindPrincipalAxes(root, ScaleRows(precisions, root));
    ThinMatrix loadings = Product(root, axes.rotation);
    for (int k = 0; k < root.width(); ++k) {
      const double square = axes.squares[k];
      const double signal = std::max(square - 1, kLeastSignal);
      if (square > kLeastSignal) {
        const double scale = std::sqrt(signal / square);
        for (int j = 0; j < root.rows(); ++j) loadings[j][k] *= scale;
      } else {
        for (int j = 0; j < root.rows(); ++j)
          loadings[j][k] = ArbitraryLoading(j, k) * std::sqrt(signal * noise[j] / root.rows());
      }
    }
    return loadings;
  }

  // One step of EM on the bound, which regresses each column on the factors z. The factors'
  // covariance is estimated too, and then absorbed (PX-EM: Liu, Rubin and Wu, 1998).
  ThinMatrix SharedLoadings(std::span<const Evidence> evidence) const {
    const int size = layout_.factors();
    std::vector<ThinMatrix> second_moments;
    ThinMatrix pulls(layout_.columns(), size);
    ThinMatrix pooled(size, size);
    double weight = 0;
    for (const auto& [member, sketch] : evidence) {
      const FactorCovariance covariance = layout_.CovarianceIn(member->parameters);
      // E[z z'] = means' means + spread' spread.
      const ThinMatrix spread = Transposed(covariance.to_factors());
      const ThinMatrix means = Product(CrossProduct(sketch.root(), covariance.probes()), spread);
      ThinMatrix& second = second_moments.emplace_back(size, size);
      second.Add(sketch.weight(), CrossProduct(means, means));
      second.Add(sketch.weight(), CrossProduct(spread, spread));
      pulls.Add(sketch.weight(),
                ScaleRows(covariance.noise_precisions(), Product(sketch.root(), means)));
      pooled.Add(1, second);
      weight += sketch.weight();
    }
    ThinMatrix loadings(layout_.columns(), size);
    for (int j = 0; j < layout_.columns(); ++j) {
      ThinMatrix curvature(size, size);
      for (size_t m = 0; m < evidence.size(); ++m)
        curvature.Add(1 / evidence[m].member->parameters[layout_.noise_at() + j],
                      second_moments[m]);
      const ThinMatrix root = InverseRoot(curvature);
      const ThinMatrix half = Product(ThinMatrix(1, size, pulls[j]), root);
      for (int k = 0; k < size; ++k) loadings[j][k] = root.Dot(k, half[0]) / std::sqrt(weight);
    }
    return Product(loadings, Product(pooled, InverseRoot(pooled)));
  }

  // With e the mean square that the posterior means of the factors leave in a column, and g its
  // NoiseShare, EM takes its noise n to e + (1 - g) n. That is exact if the factors hardly depend
  // on the column. A tangent to log det C gives sqrt(n e / g) instead, which can fall
  // geometrically. Both lower the bound. Returns the greatest relative change.
  double FitNoise(Members sharing, std::span<const Evidence> evidence, bool by_em) const {
    struct Sums {
      double left = 0;
      double share = 0;
      double variance = 0;
    };
    std::vector<Sums> columns(layout_.columns());
    double weight = 0;
    for (const auto& [member, sketch] : evidence) {
      const FactorCovariance covariance = layout_.CovarianceIn(member->parameters);
      ThinMatrix left = sketch.root();
      left.Add(-1, Product(covariance.basis(), CrossProduct(covariance.probes(), sketch.root())));
      for (int j = 0; j < layout_.columns(); ++j) {
        columns[j].left += sketch.weight() * (sketch.Remainder(j) + left.SquaredNorm(j));
        columns[j].share += sketch.weight() * covariance.NoiseShare(j);
        columns[j].variance += sketch.weight() * sketch.Variance(j);
      }
      weight += sketch.weight();
    }
    double change = 0;
    for (int j = 0; const auto [left, share, variance] : columns) {
      const int64_t position = layout_.noise_at() + j;
      const double noise = evidence[0].member->parameters[position];
      const double fitted = by_em ? (left + ((weight - share) * noise)) / weight
                                  : std::sqrt(noise) * std::sqrt(left / share);
      // Raising a variance to a floor that has only drifted would lower the likelihood.
      const double floor = NoiseFloor(variance / weight, sharing[0].data_profile->columns[j++]);
      const double next = std::max(fitted, std::clamp(noise, floor / 2, floor));
      change = std::max(change, std::abs(next - noise) / noise);
      SetAll(sharing, position, next);
    }
    return change;
  }

  const FactorLayout& layout_;
  const UpdateGroup& group_;
  // In the order of the members.
  std::vector<Evidence> evidence_;
};

}  // namespace

void UpdateLoadingsAndNoise(const FactorLayout& layout, const UpdateGroup& group) {
  CovarianceStep(layout, group).Run();
}

double NoiseFloor(double variance, const ColumnSummary& column) {
  return std::max(kNoiseFloor * variance, kVarianceFloor * column.Scale());
}

double ArbitraryLoading(int column, int factor) {
  return (2 * KeyedRandom(factor).For(column).Uniform()) - 1;
}

}  // namespace emfold
