#include "tests/worker/model/families/covariate_cases.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <stdexcept>
#include <utility>

#include "boost/math/distributions/beta.hpp"
#include "boost/math/distributions/binomial.hpp"
#include "boost/math/distributions/exponential.hpp"
#include "boost/math/distributions/gamma.hpp"
#include "boost/math/distributions/inverse_gaussian.hpp"
#include "boost/math/distributions/logistic.hpp"
#include "boost/math/distributions/lognormal.hpp"
#include "boost/math/distributions/negative_binomial.hpp"
#include "boost/math/distributions/normal.hpp"
#include "boost/math/distributions/students_t.hpp"
#include "boost/math/distributions/weibull.hpp"
#include "tests/worker/model/families/conformance_cases.h"

namespace emfold {
namespace {

namespace math = boost::math;
using Spec = v1::ModelSpec;

double Value(const Spec& spec, const std::string& name, int at = 0) {
  for (const v1::Parameter& parameter : spec.parameters()) {
    if (parameter.name() == name) return parameter.values(at);
  }
  throw std::out_of_range(name);
}

// For given=[x, factor(g)]: one of `size` linear predictors.
double Eta(const Spec& spec, const CovariateRow& row, int at = 0, int size = 1) {
  const int level = static_cast<int>(row.g) - 1;
  return Value(spec, "intercept", at) + (Value(spec, "coefficients", at) * row.x) +
         (level > 0 ? Value(spec, "coefficients", (level * size) + at) : 0);
}

double Logistic(double eta) { return 1 / (1 + std::exp(-eta)); }

double NegativeBinomial(double x, double mean, double r) {
  return pdf(math::negative_binomial(r, r / (r + mean)), x);
}

template <typename Distribution>
double Censored(const Distribution& distribution, double x, double censoring) {
  if (censoring == 0) return pdf(distribution, x);
  return censoring > 0 ? cdf(math::complement(distribution, x)) : cdf(distribution, x);
}

double EmissionOf(const Spec& spec, int child, const CovariateRow& row) {
  return Poisson(row.k, Value(spec.children(child), "rate"));
}

// For two states. `second` is the probability of state 1 at first, and `to_second` that of the step
// into a row.
double Forward(const Spec& spec, std::span<const CovariateRow> rows, double second,
               const std::function<double(int from, const CovariateRow& row)>& to_second) {
  std::array<double, 2> joint = {1 - second, second};
  for (size_t t = 0; t < rows.size(); ++t) {
    if (t > 0) {
      const double arriving =
          (joint[0] * to_second(0, rows[t])) + (joint[1] * to_second(1, rows[t]));
      joint = {joint[0] + joint[1] - arriving, arriving};
    }
    for (const int state : {0, 1}) joint[state] *= EmissionOf(spec, state, rows[t]);
  }
  return joint[0] + joint[1];
}

CovariateCase OfRow(std::string name, std::string to_fit, int free_parameters,
                    double (*likelihood)(const Spec&, const CovariateRow&)) {
  return {.name = std::move(name),
          .to_fit = std::move(to_fit),
          .free_parameters = free_parameters,
          .likelihood = [likelihood](const Spec& spec, std::span<const CovariateRow> rows) {
            return likelihood(spec, rows[0]);
          }};
}

std::vector<CovariateCase> Amounts() {
  return {
      OfRow("gaussian", "gaussian(y, given=[x, factor(g)])", 5,
            [](const Spec& spec, const CovariateRow& row) {
              return Normal(row.y, Eta(spec, row), Value(spec, "variance"));
            }),
      OfRow("lognormal", "lognormal(t, given=[x, factor(g)])", 5,
            [](const Spec& spec, const CovariateRow& row) {
              return Normal(std::log(row.t), Eta(spec, row), Value(spec, "variance_log")) / row.t;
            }),
      OfRow("student_t", "student_t(y, given=[x, factor(g)])", 6,
            [](const Spec& spec, const CovariateRow& row) {
              const double scale = Value(spec, "scale");
              return pdf(math::students_t(Value(spec, "df")), (row.y - Eta(spec, row)) / scale) /
                     scale;
            }),
      OfRow("gamma", "gamma(t, given=[x, factor(g)])", 5,
            [](const Spec& spec, const CovariateRow& row) {
              const double shape = Value(spec, "shape");
              return pdf(math::gamma_distribution<>(shape, std::exp(Eta(spec, row)) / shape),
                         row.t);
            }),
      OfRow("exponential", "exponential(t, given=[x, factor(g)])", 4,
            [](const Spec& spec, const CovariateRow& row) {
              return std::exp(-Eta(spec, row) - (row.t / std::exp(Eta(spec, row))));
            }),
      OfRow("weibull", "weibull(t, given=[x, factor(g)])", 5,
            [](const Spec& spec, const CovariateRow& row) {
              return pdf(math::weibull(Value(spec, "shape"), std::exp(Eta(spec, row))), row.t);
            }),
      OfRow("beta", "beta(s, given=[x, factor(g)])", 5,
            [](const Spec& spec, const CovariateRow& row) {
              const double alpha = Logistic(Eta(spec, row)) * Value(spec, "precision");
              return pdf(math::beta_distribution<>(alpha, Value(spec, "precision") - alpha), row.s);
            }),
  };
}

std::vector<CovariateCase> Counts() {
  return {
      OfRow("poisson", "poisson(k, given=[x, factor(g)], exposure=e)", 4,
            [](const Spec& spec, const CovariateRow& row) {
              return Poisson(row.k, row.e * std::exp(Eta(spec, row)));
            }),
      OfRow("poisson_exposed", "poisson(k, exposure=e)", 1,
            [](const Spec& spec, const CovariateRow& row) {
              return Poisson(row.k, row.e * Value(spec, "rate"));
            }),
      OfRow("poisson_truncated", "poisson(m, given=[x, factor(g)], zero_truncated=true)", 4,
            [](const Spec& spec, const CovariateRow& row) {
              const double rate = std::exp(Eta(spec, row));
              return Poisson(row.m, rate) / (1 - Poisson(0, rate));
            }),
      OfRow("negative_binomial", "negative_binomial(k, given=[x, factor(g)], exposure=e)", 5,
            [](const Spec& spec, const CovariateRow& row) {
              return NegativeBinomial(row.k, row.e * std::exp(Eta(spec, row)),
                                      Value(spec, "dispersion"));
            }),
      OfRow("negative_binomial_truncated",
            "negative_binomial(m, given=[x, factor(g)], zero_truncated=true)", 5,
            [](const Spec& spec, const CovariateRow& row) {
              const double mean = std::exp(Eta(spec, row));
              const double r = Value(spec, "dispersion");
              return NegativeBinomial(row.m, mean, r) / (1 - NegativeBinomial(0, mean, r));
            }),
      OfRow("geometric_exposed", "geometric(k, exposure=e)", 1,
            [](const Spec& spec, const CovariateRow& row) {
              return NegativeBinomial(row.k, row.e * ((1 / Value(spec, "probability")) - 1), 1);
            }),
      OfRow("bernoulli", "bernoulli(b, given=[x, factor(g)])", 4,
            [](const Spec& spec, const CovariateRow& row) {
              return Logistic(row.b == 1 ? Eta(spec, row) : -Eta(spec, row));
            }),
      OfRow("binomial", "binomial(h, given=[x, factor(g)], trials=n)", 4,
            [](const Spec& spec, const CovariateRow& row) {
              return pdf(math::binomial(row.n, Logistic(Eta(spec, row))), row.h);
            }),
      OfRow("binomial_by_row", "binomial(h, trials=n)", 1,
            [](const Spec& spec, const CovariateRow& row) {
              return pdf(math::binomial(row.n, Value(spec, "probability")), row.h);
            }),
      OfRow("categorical", "categorical(b, given=[x, factor(g)])", 4,
            [](const Spec& spec, const CovariateRow& row) {
              return Logistic((row.b == 1 ? 1 : -1) * Eta(spec, row, 1, 2));
            }),
  };
}

std::vector<CovariateCase> Limits() {
  return {
      OfRow("gaussian_censored", "gaussian(y, given=[x, factor(g)], censored=c)", 5,
            [](const Spec& spec, const CovariateRow& row) {
              return Censored(math::normal(Eta(spec, row), std::sqrt(Value(spec, "variance"))),
                              row.y, row.c);
            }),
      OfRow("lognormal_censored", "lognormal(t, censored=c)", 2,
            [](const Spec& spec, const CovariateRow& row) {
              return Censored(
                  math::lognormal(Value(spec, "mean_log"), std::sqrt(Value(spec, "variance_log"))),
                  row.t, row.c);
            }),
      OfRow("logistic_censored", "logistic(y, censored=c)", 2,
            [](const Spec& spec, const CovariateRow& row) {
              return Censored(math::logistic(Value(spec, "location"), Value(spec, "scale")), row.y,
                              row.c);
            }),
      OfRow("exponential_censored", "exponential(t, censored=c)", 1,
            [](const Spec& spec, const CovariateRow& row) {
              return Censored(math::exponential(Value(spec, "rate")), row.t, row.c);
            }),
      OfRow("weibull_censored", "weibull(t, given=[x, factor(g)], censored=c)", 5,
            [](const Spec& spec, const CovariateRow& row) {
              return Censored(math::weibull(Value(spec, "shape"), std::exp(Eta(spec, row))), row.t,
                              row.c);
            }),
      OfRow("gamma_censored", "gamma(t, censored=c)", 2,
            [](const Spec& spec, const CovariateRow& row) {
              return Censored(
                  math::gamma_distribution<>(Value(spec, "shape"), 1 / Value(spec, "rate")), row.t,
                  row.c);
            }),
      OfRow("beta_censored", "beta(s, censored=c)", 2,
            [](const Spec& spec, const CovariateRow& row) {
              return Censored(math::beta_distribution<>(Value(spec, "alpha"), Value(spec, "beta")),
                              row.s, row.c);
            }),
      OfRow("inverse_gaussian_censored", "inverse_gaussian(t, censored=c)", 2,
            [](const Spec& spec, const CovariateRow& row) {
              return Censored(math::inverse_gaussian(Value(spec, "mean"), Value(spec, "shape")),
                              row.t, row.c);
            }),
      OfRow("student_t_censored", "student_t(y, censored=c)", 3,
            [](const Spec& spec, const CovariateRow& row) {
              const double z = (row.y - Value(spec, "location")) / Value(spec, "scale");
              return Censored(math::students_t(Value(spec, "df")), z, row.c) /
                     (row.c == 0 ? Value(spec, "scale") : 1);
            }),
  };
}

std::vector<CovariateCase> Combinators() {
  return {
      OfRow("mixture", "mixture(2, poisson(k), given=[x, factor(g)])", 6,
            [](const Spec& spec, const CovariateRow& row) {
              const double second = Logistic(Eta(spec, row, 1, 2));
              return ((1 - second) * EmissionOf(spec, 0, row)) +
                     (second * EmissionOf(spec, 1, row));
            }),
      OfRow("zero_inflated", "zero_inflated(poisson(k), given=[x, factor(g)])", 5,
            [](const Spec& spec, const CovariateRow& row) {
              const double zero = Logistic(Eta(spec, row));
              return (row.k == 0 ? zero : 0) + ((1 - zero) * EmissionOf(spec, 0, row));
            }),
      {.name = "hmm",
       .to_fit = "hmm(2, poisson(k), given=[x, factor(g)])",
       .free_parameters = 11,
       .likelihood =
           [](const Spec& spec, std::span<const CovariateRow> rows) {
             return Forward(spec, rows, Value(spec, "initial", 1),
                            [&](int from, const CovariateRow& row) {
                              return Logistic(Eta(spec, row, (2 * from) + 1, 4));
                            });
           },
       .steps = 5},
      {.name = "hmm_stationary",
       .to_fit = "hmm(2, poisson(k), initial=stationary)",
       .free_parameters = 4,
       .likelihood =
           [](const Spec& spec, std::span<const CovariateRow> rows) {
             const double enters = Value(spec, "transitions", 1);
             return Forward(spec, rows, enters / (enters + Value(spec, "transitions", 2)),
                            [&](int from, const CovariateRow& /*row*/) {
                              return Value(spec, "transitions", (2 * from) + 1);
                            });
           },
       .steps = 5},
      {.name = "lags",
       .to_fit = "sequence(poisson(k, given=[x], lags=2))",
       .free_parameters = 4,
       .likelihood =
           [](const Spec& spec, std::span<const CovariateRow> rows) {
             const Spec& step = spec.children(0);
             double product = 1;
             for (size_t t = 2; t < rows.size(); ++t) {
               const double eta = Value(step, "intercept") +
                                  (Value(step, "coefficients", 0) * rows[t].x) +
                                  (Value(step, "coefficients", 1) * rows[t - 1].k) +
                                  (Value(step, "coefficients", 2) * rows[t - 2].k);
               product *= Poisson(rows[t].k, std::exp(eta));
             }
             return product;
           },
       .steps = 5},
  };
}

}  // namespace

std::vector<CovariateCase> CovariateCases() {
  std::vector<CovariateCase> cases;
  for (const auto group : {Amounts, Counts, Limits, Combinators})
    std::ranges::move(group(), std::back_inserter(cases));
  return cases;
}

}  // namespace emfold
