#include "worker/model/families/binomial.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "worker/kernels/counts.h"
#include "worker/model/densities/binomial_density.h"
#include "worker/model/family_parts/feature_node.h"
#include "worker/model/family_parts/supports.h"
#include "worker/model/family_parts/zero_truncated.h"
#include "worker/model/math/special_functions.h"
#include "worker/model/node/simplex.h"
#include "worker/model/predictors/regression_node.h"

namespace emfold {
namespace {

enum ParameterIndex : uint8_t { kProbability };
// In the order of kernels::MarkSuccesses.
enum Feature : uint8_t { kPresent, kSuccesses, kFailures, kBaseMeasure, kFeatures };

class Binomial : public FeatureNode, public CountDistribution {
 public:
  explicit Binomial(NodeConfig& config)
      : FeatureNode({.features = kFeatures, .statistics = 3, .has_own_features = false}),
        trials_(TrialsOf(config.spec())) {
    constexpr int kMaxTabledCount = 1024;
    for (int x = 0; x <= std::min(trials_, kMaxTabledCount); ++x)
      log_choose_.push_back(LogChoose(trials_, x));
  }

  void Prepare(const double* probability, double* factors) const override {
    factors[kPresent] = 0;
    factors[kSuccesses] = LogFactor(*probability);
    factors[kFailures] = LogFactorOfComplement(*probability);
    factors[kBaseMeasure] = 1;
  }

  bool Update(const UpdateGroup& group) const override {
    group.ForEachFree(kProbability, [](Members sharing) {
      const double successes = SumOf(sharing, kSuccesses);
      UpdateProbability(sharing, {.parameter = kProbability}, successes,
                        successes + SumOf(sharing, kFailures));
    });
    return false;
  }

  void Gradient(const double* statistics, const double* probability,
                double* gradient) const override {
    *gradient = ProbabilityGradient(*probability, statistics[kSuccesses], statistics[kFailures]);
  }

  void ExpectStatistics(const double* probability, double* statistics) const override {
    statistics[kSuccesses] = statistics[kPresent] * Mean(probability, 0);
    statistics[kFailures] = statistics[kPresent] * (trials_ - Mean(probability, 0));
  }

  void Sample(int copy, Draw& draw) const override {
    const int successes = std::binomial_distribution(trials_, *Parameters(draw, copy))(draw.random);
    draw.Set(Input(), {.number = static_cast<double>(successes)});
  }

  void Guess(const DataProfile& /*data_profile*/, double* probability) const override {
    *probability = 0.5;
  }

  double LogOfZero(const double* probability) const override {
    return trials_ * std::log1p(-*probability);
  }
  double RatioOfNext(const double* probability, double x) const override {
    return (trials_ - x) / (x + 1) * *probability / (1 - *probability);
  }
  void AddZeros(double weight, double* statistics) const override {
    statistics[kPresent] += weight;
    statistics[kFailures] += weight * trials_;
  }

 protected:
  double Mean(const double* probability, int /*column*/) const override {
    return trials_ * *probability;
  }

 private:
  void SharedFeatures(const Block& block, Tile lines) const override {
    kernels::MarkSuccesses(block.Numbers(Input()).values, trials_, block.rows, lines);
    // The binomial coefficients of one trial are both 1.
    for (int i = 0; trials_ > 1 && i < block.rows; ++i) {
      const double x = lines[kSuccesses][i];
      const auto count = static_cast<size_t>(x);
      lines[kBaseMeasure][i] +=
          count < log_choose_.size() ? log_choose_[count] : LogChoose(trials_, x);
    }
  }

  int trials_;
  std::vector<double> log_choose_;
};

std::vector<ParameterInfo> Parameters(const v1::ModelSpec& /*spec*/) {
  return {{.name = "probability",
           .role = ParameterRole::kProbabilities,
           .domain = Domain::kProbability}};
}

bool AdmitsSuccesses(double x, const v1::ModelSpec& spec) {
  // Under trials=COL, each row has a limit of its own.
  const int trials = TrialsOf(spec);
  return IsCount(x) && (trials == 0 || x <= trials);
}

constexpr RegressionForm kForm = {
    .parameters = Parameters, .make = MakeCounts<Binomial>, .density = BinomialDensity};

}  // namespace

Family BinomialFamily() {
  return {.name = "binomial",
          .kind = Family::Kind::kScalar,
          .parameters = RegressionParameters<kForm>,
          .make = MakeRegression<kForm>,
          .settings = {kGivenSetting, kLagsSetting, kTrialsSetting, kZeroTruncatedSetting},
          .is_discrete = true,
          .admits = AdmitsSuccesses,
          .support = "a whole number from 0 to its trials"};
}

Family BernoulliFamily() {
  return {.name = "bernoulli",
          .kind = Family::Kind::kScalar,
          .parameters = RegressionParameters<kForm>,
          .make = MakeRegression<kForm>,
          .settings = {kGivenSetting, kLagsSetting, kZeroTruncatedSetting},
          .is_discrete = true,
          .imputes_mode = true,
          .admits = AdmitsSuccesses,
          .support = "0 or 1"};
}

}  // namespace emfold
