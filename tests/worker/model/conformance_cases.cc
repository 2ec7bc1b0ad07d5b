#include "tests/worker/model/conformance_cases.h"

#include <cmath>
#include <numbers>

namespace emfold {
namespace {

double Normal(double x, double mean, double variance) {
  return std::exp(-std::pow(x - mean, 2) / (2 * variance)) /
         std::sqrt(2 * std::numbers::pi * variance);
}

double Poisson(double x, double rate) {
  return std::pow(rate, x) * std::exp(-rate) / std::tgamma(x + 1);
}

double Gamma(double x, double shape, double rate) {
  return std::pow(rate, shape) * std::pow(x, shape - 1) * std::exp(-rate * x) / std::tgamma(shape);
}

double Label(double x, const std::vector<double>& probabilities) {
  return probabilities.at(static_cast<size_t>(x) - 1);
}

// p(x) p(y | x).
double Bivariate(const Row& row, double mean_x, double mean_y, double xx, double xy, double yy) {
  const double x = row.at("x");
  return Normal(x, mean_x, xx) *
         Normal(row.at("y"), mean_y + (xy / xx * (x - mean_x)), yy - (xy * xy / xx));
}

std::vector<ConformanceCase> Families() {
  return {
      {.name = "gaussian",
       .truth = "gaussian(x, mean=-3, variance=4)",
       .to_fit = "gaussian(x)",
       .free_parameters = 2,
       .density = [](const Row& row) { return Normal(row.at("x"), -3, 4); }},
      {.name = "poisson",
       .truth = "poisson(x, rate=3.5)",
       .to_fit = "poisson(x)",
       .free_parameters = 1,
       .density = [](const Row& row) { return Poisson(row.at("x"), 3.5); }},
      {.name = "gamma",
       .truth = "gamma(x, shape=6, rate=2)",
       .to_fit = "gamma(x)",
       .free_parameters = 2,
       .density = [](const Row& row) { return Gamma(row.at("x"), 6, 2); }},
      {.name = "gamma_with_a_pole",
       .truth = "gamma(x, shape=0.3, rate=5)",
       .to_fit = "gamma(x)",
       .free_parameters = 2,
       .density = [](const Row& row) { return Gamma(row.at("x"), 0.3, 5); }},
      {.name = "categorical",
       .truth = "categorical(x, categories=[1, 2, 3], probabilities=[0.2, 0.5, 0.3])",
       .to_fit = "categorical(x)",
       .free_parameters = 2,
       .density = [](const Row& row) { return Label(row.at("x"), {0.2, 0.5, 0.3}); }},
      {.name = "mvn_full",
       .truth = "mvn(x, y, mean=[1, -2], covariance=[[2, -1], [-1, 3]])",
       .to_fit = "mvn(x, y)",
       .free_parameters = 5,
       .density = [](const Row& row) { return Bivariate(row, 1, -2, 2, -1, 3); }},
      {.name = "mvn_diagonal",
       .truth = "mvn(x, y, form=diagonal, mean=[1, -2], covariance=[2, 3])",
       .to_fit = "mvn(x, y, form=diagonal)",
       .free_parameters = 4,
       .density = [](const Row& row) { return Bivariate(row, 1, -2, 2, 0, 3); }},
      {.name = "mvn_spherical",
       .truth = "mvn(x, y, form=spherical, mean=[1, -2], covariance=2)",
       .to_fit = "mvn(x, y, form=spherical)",
       .free_parameters = 3,
       .density = [](const Row& row) { return Bivariate(row, 1, -2, 2, 0, 2); }},
  };
}

std::vector<ConformanceCase> Compositions() {
  return {
      {.name = "record",
       .truth = "record(gaussian(x, mean=5, variance=2), poisson(y, z, rate=[2, 7]))",
       .to_fit = "record(gaussian(x), poisson(y, z))",
       .free_parameters = 4,
       .density =
           [](const Row& row) {
             return Normal(row.at("x"), 5, 2) * Poisson(row.at("y"), 2) * Poisson(row.at("z"), 7);
           }},
      {.name = "mixture_of_records",
       .truth = "mixture(2, record(gamma(x, shape=[3, 20], rate=[2, 1]), poisson(y, rate=[1, 6]),"
                "  categorical(z, categories=[1, 2], probabilities=[[0.9, 0.1], [0.3, 0.7]])),"
                "weights=[0.6, 0.4])",
       .to_fit = "mixture(2, record(gamma(x), poisson(y), categorical(z)))",
       .free_parameters = 9,
       .density =
           [](const Row& row) {
             return (0.6 * Gamma(row.at("x"), 3, 2) * Poisson(row.at("y"), 1) *
                     Label(row.at("z"), {0.9, 0.1})) +
                    (0.4 * Gamma(row.at("x"), 20, 1) * Poisson(row.at("y"), 6) *
                     Label(row.at("z"), {0.3, 0.7}));
           }},
      {.name = "mixture_of_unlike",
       .truth = "mixture(gaussian(x, mean=-4, variance=1), gamma(x, shape=4, rate=1), "
                "weights=[0.3, 0.7])",
       .to_fit = "mixture(gaussian(x), gamma(x))",
       .free_parameters = 5,
       .density =
           [](const Row& row) {
             const double x = row.at("x");
             return (0.3 * Normal(x, -4, 1)) + (x > 0 ? 0.7 * Gamma(x, 4, 1) : 0);
           }},
      {.name = "mixture_in_mixture",
       .truth =
           "mixture(2, record(gaussian(x, mean=[-9, 9], variance=1),"
           "  mixture(2, poisson(y, rate=[[2, 20], [30, 5]]), weights=[[0.7, 0.3], [0.6, 0.4]])),"
           "weights=[0.6, 0.4])",
       .to_fit = "mixture(2, record(gaussian(x), mixture(2, poisson(y))))",
       .free_parameters = 11,
       .density =
           [](const Row& row) {
             const double y = row.at("y");
             return (0.6 * Normal(row.at("x"), -9, 1) *
                     ((0.7 * Poisson(y, 2)) + (0.3 * Poisson(y, 20)))) +
                    (0.4 * Normal(row.at("x"), 9, 1) *
                     ((0.6 * Poisson(y, 30)) + (0.4 * Poisson(y, 5))));
           }},
      {.name = "tied_covariance",
       .truth = "mixture(2, mvn(x, y, mean=[[-3, 2], [4, -5]], covariance=[[2, 1], [1, 3]]), "
                "weights=[0.7, 0.3])",
       .to_fit = "mixture(2, mvn(x, y, tie=[covariance]))",
       .free_parameters = 8,
       .density =
           [](const Row& row) {
             return (0.7 * Bivariate(row, -3, 2, 2, 1, 3)) + (0.3 * Bivariate(row, 4, -5, 2, 1, 3));
           }},
  };
}

}  // namespace

std::vector<ConformanceCase> ConformanceCases() {
  std::vector<ConformanceCase> cases = Families();
  for (ConformanceCase& composition : Compositions()) cases.push_back(std::move(composition));
  return cases;
}

}  // namespace emfold
