#include "worker/model/families/geometric.h"

#include <algorithm>
#include <cmath>

#include "worker/kernels/elementwise.h"
#include "worker/model/densities/binomial_density.h"
#include "worker/model/family_parts/feature_node.h"
#include "worker/model/family_parts/supports.h"
#include "worker/model/family_parts/zero_truncated.h"
#include "worker/model/node/simplex.h"
#include "worker/model/predictors/regression_node.h"

namespace emfold {
namespace {

enum ParameterIndex : uint8_t { kProbability };
enum Feature : uint8_t { kPresent, kCount, kBaseMeasure, kFeatures };

class Geometric : public FeatureNode, public CountDistribution {
 public:
  explicit Geometric(NodeConfig& /*config*/)
      : FeatureNode({.features = kFeatures, .statistics = 2}) {}

  void Prepare(const double* probability, double* factors) const override {
    factors[kPresent] = std::log(*probability);
    factors[kCount] = LogFactorOfComplement(*probability);
    factors[kBaseMeasure] = 1;
  }

  bool Update(const UpdateGroup& group) const override {
    group.ForEachFree(kProbability, [](Members sharing) {
      const double successes = SumOf(sharing, kPresent);
      UpdateProbability(sharing, {.parameter = kProbability}, successes,
                        successes + SumOf(sharing, kCount));
    });
    return false;
  }

  void Gradient(const double* statistics, const double* probability,
                double* gradient) const override {
    *gradient = ProbabilityGradient(*probability, statistics[kPresent], statistics[kCount]);
  }

  void ExpectStatistics(const double* probability, double* statistics) const override {
    statistics[kCount] = statistics[kPresent] * Mean(probability, 0);
  }

  void Sample(int copy, Draw& draw) const override {
    const double failures = std::log(draw.random.Uniform()) / std::log1p(-*Parameters(draw, copy));
    draw.Set(Input(), {.number = std::floor(failures)});
  }

  void Guess(const DataProfile& /*data_profile*/, double* probability) const override {
    *probability = 0.5;
  }

  double LogOfZero(const double* probability) const override { return std::log(*probability); }
  void AddZeros(double weight, double* statistics) const override { statistics[0] += weight; }
  double RatioOfNext(const double* probability, double /*x*/) const override {
    return 1 - *probability;
  }

 protected:
  double Mean(const double* probability, int /*column*/) const override {
    return (1 - *probability) / *probability;
  }

 private:
  void SharedFeatures(const Block& block, Tile lines) const override {
    kernels::MarkCounts(block.Numbers(Input()).values, block.rows,
                        {.present = lines[kPresent], .base_measure = lines[kBaseMeasure]},
                        lines[kCount]);
  }
};

std::vector<ParameterInfo> Parameters(const v1::ModelSpec& /*spec*/) {
  return {{.name = "probability",
           .role = ParameterRole::kProbabilities,
           .domain = Domain::kPositiveProbability}};
}

constexpr RegressionForm kForm = {
    .parameters = Parameters, .make = MakeCounts<Geometric>, .density = GeometricDensity};

}  // namespace

Family GeometricFamily() {
  return {.name = "geometric",
          .kind = Family::Kind::kScalar,
          .parameters = RegressionParameters<kForm>,
          .make = MakeRegression<kForm>,
          .settings = {kExposureSetting, kZeroTruncatedSetting},
          .is_discrete = true,
          .admits = AdmitsCount,
          .support = "a whole number, 0 or more"};
}

}  // namespace emfold
