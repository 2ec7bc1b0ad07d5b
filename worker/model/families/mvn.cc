#include "worker/model/families/mvn.h"

#include "worker/model/factors/factor_analyser.h"
#include "worker/model/factors/factor_spec.h"
#include "worker/model/family_parts/elliptical_node.h"
#include "worker/model/family_parts/independent_gaussians.h"
#include "worker/model/node/covariance_form.h"
#include "worker/model/node/predictors.h"
#include "worker/model/predictors/normal_regression.h"

namespace emfold {
namespace {

class FullGaussian final : public EllipticalNode {
 public:
  explicit FullGaussian(const v1::ModelSpec& spec) : EllipticalNode(spec) {}

  Needs needs() const override { return BasicNeeds(); }

  void Prepare(const double* parameters, double* coefficients) const override {
    PrepareEllipsoid(parameters, ReadScatter(parameters), {.values = coefficients, .size = size()});
  }

  void Score(const Frame& frame, Tile scores) const override {
    EllipsoidBlock block = Gather(frame);
    for (int c = 0; c < scores.lines; ++c) {
      block.SetEllipsoid(EllipsoidIn(Coefficients(frame)[c]));
      block.AddNormalLogDensities(scores[c]);
    }
  }

  void Accumulate(const Frame& frame, ConstTile weights, const double* totals) const override {
    EllipsoidBlock block = Gather(frame);
    for (int c = 0; c < weights.lines; ++c) {
      double* statistics = Statistics(frame)[c];
      statistics[kWeight] += totals[c];
      statistics[kScaledWeight] += totals[c];
      block.SetEllipsoid(EllipsoidIn(Coefficients(frame)[c]));
      block.Accumulate(weights[c], weights[c], statistics + kMoments, SecondMoment(statistics));
    }
  }

  bool Update(const UpdateGroup& group) const override { return UpdateEllipsoids(group, kWeight); }

  void Sample(int copy, Draw& draw) const override { DrawStretched(copy, 1, draw); }
};

std::vector<ParameterInfo> PlainParameters(const v1::ModelSpec& spec) {
  const int size = spec.columns_size();
  const CovarianceForm form = CovarianceForm::Of(spec);
  return {{.name = "mean",
           .shape = {size},
           .role = ParameterRole::kLocation,
           .domain = Domain::kReal,
           .ties_alone = form.is_diagonal(),
           .takes_prior = true},
          form.Parameter("covariance", size)};
}

std::vector<ParameterInfo> Parameters(const v1::ModelSpec& spec) {
  if (FactorsOf(spec) > 0) return FactorParameters(spec);
  return HasPredictors(spec) ? NormalRegressionParameters(spec, PlainParameters(spec))
                             : PlainParameters(spec);
}

std::unique_ptr<Node> MakeMvn(NodeConfig& config) {
  if (FactorsOf(config.spec()) > 0) return MakeFactorAnalyser(config.spec());
  if (HasPredictors(config.spec()))
    return MakeNormalRegression(config.spec(), PlainParameters(config.spec()));
  const CovarianceForm form = CovarianceForm::Of(config.spec());
  if (!form.is_diagonal()) return std::make_unique<FullGaussian>(config.spec());
  return std::make_unique<IndependentGaussians>(config.spec().columns_size(), form.is_spherical());
}

std::vector<LinearEquation> EquationsWithoutPredictors(const v1::ModelSpec& spec,
                                                       const double* mean,
                                                       const double* covariance) {
  const int size = spec.columns_size();
  const CovarianceForm form = CovarianceForm::Of(spec);
  if (!form.is_diagonal()) return EquationsOfNormal(mean, SquareMatrix(size, covariance));
  std::vector<LinearEquation> equations(size);
  for (int j = 0; j < size; ++j) {
    equations[j] = {
        .column = j, .mean = mean[j], .variance = covariance[form.is_spherical() ? 0 : j]};
  }
  return equations;
}

std::vector<LinearEquation> Equations(const v1::ModelSpec& spec, const double* parameters) {
  if (FactorsOf(spec) > 0) return FactorEquations(spec, parameters);
  return NormalRegressionEquations(spec, parameters, EquationsWithoutPredictors);
}

}  // namespace

Family MvnFamily() {
  return {.name = "mvn",
          .kind = Family::Kind::kVector,
          .parameters = Parameters,
          .make = MakeMvn,
          .settings = {kFormSetting, kFactorsSetting, kRidgeSetting, kGivenSetting, kLagsSetting},
          .check = CheckFactors,
          .equations = Equations,
          .support = "numbers whose squared distance from the mean is finite",
          .advice_on_size = "use form=diagonal, or fewer columns"};
}

}  // namespace emfold
