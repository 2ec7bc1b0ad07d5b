#include "worker/model/families/gaussian.h"

#include "worker/model/families/independent_gaussians.h"

namespace emfold {
namespace {

std::vector<ParameterInfo> Parameters(const v1::ModelSpec& /*spec*/) {
  return {{.name = "mean", .domain = Domain::kReal},
          {.name = "variance", .domain = Domain::kPositive}};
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
          .support = "a number whose squared distance from the mean is finite"};
}

}  // namespace emfold
