#include "tests/worker/model/families/conformance_cases.h"

#include <cmath>
#include <numbers>

namespace emfold {
constexpr double kPi = std::numbers::pi;

double Normal(double x, double mean, double variance) {
  return std::exp(-std::pow(x - mean, 2) / (2 * variance)) / std::sqrt(2 * kPi * variance);
}

double Poisson(double x, double rate) {
  return std::pow(rate, x) * std::exp(-rate) / std::tgamma(x + 1);
}

double Label(double x, const std::vector<double>& probabilities) {
  return probabilities.at(static_cast<size_t>(x) - 1);
}

namespace {

double Gamma(double x, double shape, double rate) {
  return std::pow(rate, shape) * std::pow(x, shape - 1) * std::exp(-rate * x) / std::tgamma(shape);
}

// p(x) p(y | x).
double Bivariate(const Row& row, double mean_x, double mean_y, double xx, double xy, double yy) {
  const double x = row.at("x");
  return Normal(x, mean_x, xx) *
         Normal(row.at("y"), mean_y + (xy / xx * (x - mean_x)), yy - (xy * xy / xx));
}

std::vector<ConformanceCase> BasicFamilies() {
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

// The distance is a squared Mahalanobis one.
double StudentT(double distance, double determinant, double df, int size) {
  return std::tgamma((df + size) / 2) / std::tgamma(df / 2) /
         std::sqrt(std::pow(df * kPi, size) * determinant) *
         std::pow(1 + (distance / df), -(df + size) / 2);
}

double NegativeBinomial(double x, double mean, double r) {
  return std::pow(r / (r + mean), r) * std::pow(mean / (r + mean), x) /
         ((x + r) * std::beta(x + 1, r));
}

std::vector<ConformanceCase> RealFamilies() {
  return {
      {.name = "lognormal",
       .truth = "lognormal(x, mean_log=1, variance_log=0.5)",
       .to_fit = "lognormal(x)",
       .free_parameters = 2,
       .density =
           [](const Row& row) {
             const double x = row.at("x");
             return Normal(std::log(x), 1, 0.5) / x;
           }},
      {.name = "logistic",
       .truth = "logistic(x, location=-3, scale=2)",
       .to_fit = "logistic(x)",
       .free_parameters = 2,
       .density =
           [](const Row& row) {
             const double decay = std::exp(-(row.at("x") + 3) / 2);
             return decay / (2 * std::pow(1 + decay, 2));
           }},
      {.name = "exponential",
       .truth = "exponential(x, rate=2)",
       .to_fit = "exponential(x)",
       .free_parameters = 1,
       .density = [](const Row& row) { return Gamma(row.at("x"), 1, 2); }},
      {.name = "inverse_gaussian",
       .truth = "inverse_gaussian(x, mean=2, shape=3)",
       .to_fit = "inverse_gaussian(x)",
       .free_parameters = 2,
       .density =
           [](const Row& row) {
             const double x = row.at("x");
             return std::sqrt(3 / (2 * kPi * x * x * x)) *
                    std::exp(-3 * std::pow(x - 2, 2) / (8 * x));
           }},
      {.name = "weibull",
       .truth = "weibull(x, shape=1.7, scale=4)",
       .to_fit = "weibull(x)",
       .free_parameters = 2,
       .density =
           [](const Row& row) {
             const double x = row.at("x");
             return 1.7 / 4 * std::pow(x / 4, 0.7) * std::exp(-std::pow(x / 4, 1.7));
           }},
      {.name = "beta",
       .truth = "beta(x, alpha=0.5, beta=3)",
       .to_fit = "beta(x)",
       .free_parameters = 2,
       .density =
           [](const Row& row) {
             const double x = row.at("x");
             return std::pow(1 - x, 2) / std::sqrt(x) / std::beta(0.5, 3);
           }},
      {.name = "student_t",
       .truth = "student_t(x, location=5, scale=2, df=3)",
       .to_fit = "student_t(x)",
       .free_parameters = 3,
       .density =
           [](const Row& row) { return StudentT(std::pow(row.at("x") - 5, 2) / 4, 4, 3, 1); }},
      {.name = "von_mises",
       .truth = "von_mises(x, mean=3, concentration=2)",
       .to_fit = "von_mises(x)",
       .free_parameters = 2,
       .density =
           [](const Row& row) {
             return std::exp(2 * std::cos(row.at("x") - 3)) / (2 * kPi * std::cyl_bessel_i(0, 2));
           }},
  };
}

std::vector<ConformanceCase> CountFamilies() {
  return {
      {.name = "negative_binomial",
       .truth = "negative_binomial(x, mean=4, dispersion=2.5)",
       .to_fit = "negative_binomial(x)",
       .free_parameters = 2,
       .density = [](const Row& row) { return NegativeBinomial(row.at("x"), 4, 2.5); }},
      {.name = "negative_binomial_of_large_counts",
       .truth = "negative_binomial(x, mean=150, dispersion=3)",
       .to_fit = "negative_binomial(x)",
       .free_parameters = 2,
       .density = [](const Row& row) { return NegativeBinomial(row.at("x"), 150, 3); }},
      {.name = "geometric",
       .truth = "geometric(x, probability=0.3)",
       .to_fit = "geometric(x)",
       .free_parameters = 1,
       .density = [](const Row& row) { return 0.3 * std::pow(0.7, row.at("x")); }},
      {.name = "bernoulli",
       .truth = "bernoulli(x, probability=0.3)",
       .to_fit = "bernoulli(x)",
       .free_parameters = 1,
       .density = [](const Row& row) { return row.at("x") == 1 ? 0.3 : 0.7; }},
      {.name = "binomial",
       .truth = "binomial(x, trials=12, probability=0.3)",
       .to_fit = "binomial(x, trials=12)",
       .free_parameters = 1,
       .density =
           [](const Row& row) {
             const double x = row.at("x");
             return std::pow(0.3, x) * std::pow(0.7, 12 - x) / (13 * std::beta(x + 1, 13 - x));
           }},
  };
}

std::vector<ConformanceCase> VectorFamilies() {
  return {
      {.name = "multivariate_t",
       .truth = "multivariate_t(x, y, location=[1, 0], scale=[[2, 1], [1, 3]], df=4)",
       .to_fit = "multivariate_t(x, y)",
       .free_parameters = 6,
       .density =
           [](const Row& row) {
             const double x = row.at("x") - 1;
             const double y = row.at("y");
             return StudentT(((3 * x * x) - (2 * x * y) + (2 * y * y)) / 5, 5, 4, 2);
           }},
      {.name = "multivariate_t_diagonal",
       .truth = "multivariate_t(x, y, form=diagonal, location=[1, -2], scale=[2, 3], df=4)",
       .to_fit = "multivariate_t(x, y, form=diagonal)",
       .free_parameters = 5,
       .density =
           [](const Row& row) {
             const double x = row.at("x") - 1;
             const double y = row.at("y") + 2;
             return StudentT((x * x / 2) + (y * y / 3), 6, 4, 2);
           }},
      {.name = "dirichlet",
       .truth = "dirichlet(x, y, z, concentration=[2, 1, 4])",
       .to_fit = "dirichlet(x, y, z)",
       .free_parameters = 3,
       .density = [](const Row& row) { return 120 * row.at("x") * std::pow(row.at("z"), 3); }},
      {.name = "von_mises_fisher",
       .truth = "von_mises_fisher(x, y, z, direction=[0.6, 0, -0.8], concentration=5)",
       .to_fit = "von_mises_fisher(x, y, z)",
       .free_parameters = 3,
       .density =
           [](const Row& row) {
             return 5 / (4 * kPi * std::sinh(5)) * std::exp((3 * row.at("x")) - (4 * row.at("z")));
           }},
  };
}

std::vector<ConformanceCase> Gates() {
  return {
      {.name = "optional",
       .truth = "optional(gaussian(x, mean=1, variance=2), missing_probability=0.3)",
       .to_fit = "optional(gaussian(x))",
       .free_parameters = 3,
       .density =
           [](const Row& row) {
             const double x = row.at("x");
             return std::isnan(x) ? 0.3 : 0.7 * Normal(x, 1, 2);
           }},
      {.name = "zero_inflated_counts",
       .truth = "zero_inflated(poisson(x, rate=2), zero_probability=0.3)",
       .to_fit = "zero_inflated(poisson(x))",
       .free_parameters = 2,
       .density =
           [](const Row& row) {
             const double x = row.at("x");
             return (x == 0 ? 0.3 : 0) + (0.7 * Poisson(x, 2));
           }},
      {.name = "zero_inflated_amounts",
       .truth = "zero_inflated(exponential(x, rate=2), zero_probability=0.3)",
       .to_fit = "zero_inflated(exponential(x))",
       .free_parameters = 2,
       .density =
           [](const Row& row) {
             const double x = row.at("x");
             return x == 0 ? 0.3 : 0.7 * Gamma(x, 1, 2);
           }},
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
      {.name = "regression",
       .truth = "regression(y, x, z, intercept=2, coefficients=[-1.5, 0.5], variance=0.8, "
                "predictor_mean=[3, -1], predictor_variance=[2, 1])",
       .to_fit = "regression(y, x, z)",
       .free_parameters = 4,
       .density =
           [](const Row& row) {
             return Normal(row.at("y"), 2 - (1.5 * row.at("x")) + (0.5 * row.at("z")), 0.8);
           }},
      {.name = "regression_on_a_described_column",
       .truth = "record(regression(y, x, intercept=1, coefficients=[2], variance=3, "
                "predictor_mean=[4], predictor_variance=[4]), poisson(x, rate=4))",
       .to_fit = "record(regression(y, x), poisson(x))",
       .free_parameters = 4,
       .density =
           [](const Row& row) {
             return Poisson(row.at("x"), 4) * Normal(row.at("y"), 1 + (2 * row.at("x")), 3);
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
  std::vector<ConformanceCase> cases;
  for (const auto group : {BasicFamilies, RealFamilies, CountFamilies, VectorFamilies, Gates,
                           Compositions, SequenceCases, FactorCases}) {
    for (ConformanceCase& each : group()) cases.push_back(std::move(each));
  }
  return cases;
}

}  // namespace emfold
