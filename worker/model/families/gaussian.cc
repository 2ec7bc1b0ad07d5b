#include "worker/model/families/gaussian.h"

#include "worker/model/families/independent_gaussians.h"

namespace emfold {
namespace {

std::vector<ParameterInfo> Parameters(const v1::ModelSpec& /*spec*/) {
  return {{.name = "mean", .domain = Domain::kReal, .takes_prior = true},
          {.name = "variance", .domain = Domain::kPositive, .takes_prior = true}};
}

std::unique_ptr<Node> MakeGaussian(Blueprint& /*blueprint*/) {
  return std::make_unique<IndependentGaussians>(1, /*spherical=*/false);
}

}  // namespace

Family GaussianFamily() {
  return {.name = "gaussian",
          .kind = Family::Kind::kScalar,
          .parameters = Parameters,
          .make = MakeGaussian,
          .takes_ridge = true,
          .support = "a number whose squared distance from the mean is finite"};
}

}  // namespace emfold
