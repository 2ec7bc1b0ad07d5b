// What must hold for every model that conditions on columns.
#include <cmath>
#include <random>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "gtest/gtest.h"
#include "tests/support/fitting.h"
#include "tests/support/ok.h"
#include "tests/worker/model/families/conformance_checks.h"
#include "tests/worker/model/families/covariate_cases.h"
#include "worker/base/random.h"
#include "worker/model/compiled/free_coordinates.h"

namespace emfold {
namespace {

constexpr int kRows = 600;

// The counts come from two regimes, so that a mixture has something to find.
std::vector<CovariateRow> DrawRows() {
  KeyedRandom random(7);
  std::vector<CovariateRow> rows(kRows);
  bool is_busy = false;
  for (CovariateRow& row : rows) {
    row.x = std::normal_distribution()(random);
    row.g = std::ceil(3 * random.Uniform());
    row.e = 0.5 + random.Uniform();
    row.n = std::ceil(9 * random.Uniform());
    row.c = std::discrete_distribution<int>({1, 7, 2})(random) - 1;
    const double eta = (0.4 * row.x) + (row.g == 2 ? 0.5 : 0);
    const double probability = 1 / (1 + std::exp(-eta));
    row.y = eta + std::student_t_distribution(4.0)(random);
    row.t = std::exp(eta) * std::gamma_distribution(2.5)(random);
    row.s = row.t / (row.t + std::gamma_distribution(3.0)(random));
    is_busy = random.Uniform() < probability * (is_busy ? 1.2 : 0.5);
    row.k = std::poisson_distribution<int>(is_busy ? 9 : 0.8)(random);
    row.m = 1 + std::poisson_distribution<int>(2 * row.t)(random);
    row.h = std::binomial_distribution<int>(static_cast<int>(row.n), probability)(random);
    row.b = random.Uniform() < probability ? 1 : 0;
  }
  return rows;
}

v1::Table TableOf(const std::vector<CovariateRow>& rows, int steps) {
  const std::vector<std::pair<std::string, double CovariateRow::*>> members = {
      {"x", &CovariateRow::x}, {"g", &CovariateRow::g}, {"e", &CovariateRow::e},
      {"n", &CovariateRow::n}, {"c", &CovariateRow::c}, {"y", &CovariateRow::y},
      {"t", &CovariateRow::t}, {"s", &CovariateRow::s}, {"k", &CovariateRow::k},
      {"m", &CovariateRow::m}, {"h", &CovariateRow::h}, {"b", &CovariateRow::b}};
  v1::Table table;
  for (const auto& [name, member] : members) {
    v1::TableColumn& column = *table.add_columns();
    column.set_name(name);
    for (const CovariateRow& row : rows) {
      if (name == "g" || name == "b") {
        column.add_texts(std::to_string(static_cast<int>(row.*member)));
      } else {
        column.add_numbers(row.*member);
      }
    }
    if (steps > 1) column.mutable_list_lengths()->Resize(kRows / steps, steps);
  }
  v1::TableColumn& weights = *table.add_columns();
  weights.set_name("w");
  weights.mutable_numbers()->Resize(kRows / steps, 1);
  return table;
}

class Covariates : public testing::TestWithParam<CovariateCase> {
 protected:
  const std::vector<CovariateRow>& rows() const { return rows_; }
  const v1::Table& table() const { return table_; }

 private:
  std::vector<CovariateRow> rows_ = DrawRows();
  v1::Table table_ = TableOf(rows_, GetParam().steps);
};

TEST_P(Covariates, AFitIsAMaximumOfTheFormula) {
  const Fitted fitted = Ok(Fit(AsFile(table()), GetParam().to_fit));
  EXPECT_TRUE(fitted.result.converged());
  EXPECT_EQ(fitted.result.free_parameters(), GetParam().free_parameters);

  const Model& model = *fitted.distribution->model();
  const auto formula = [&](const std::vector<double>& parameters) {
    const v1::ModelSpec spec = model.Describe(parameters);
    double sum = 0;
    for (int first = 0; first < kRows; first += GetParam().steps)
      sum +=
          std::log(GetParam().likelihood(spec, std::span(rows()).subspan(first, GetParam().steps)));
    return sum;
  };
  const double best = formula(fitted.distribution->parameters());
  EXPECT_NEAR(fitted.result.log_likelihood(), best, 1e-7);
  for (const ParameterBlock& block : model.blocks()) {
    for (int64_t j = 0; j < 2 * block.size && !block.info.is_summary(); ++j) {
      std::vector<double> parameters = fitted.distribution->parameters();
      std::vector<double> free = ToFree(model, parameters);
      free[block.offset + (j / 2)] += j % 2 == 0 ? 0.003 : -0.003;
      FromFree(block, block.In(std::span(free)), block.In(std::span(parameters)));
      EXPECT_LT(formula(parameters), best + 1e-3) << block.info.name << " at " << j / 2;
    }
  }
}

TEST_P(Covariates, TheGradientMatchesFiniteDifferences) {
  const auto fitted = Ok(Fit(AsFile(table()), GetParam().to_fit)).distribution;
  // At the maximum, a gradient that was always 0 would pass.
  std::vector<double> parameters = fitted->parameters();
  std::vector<double> free = ToFree(*fitted->model(), parameters);
  KeyedRandom random(1);
  for (double& coordinate : free) coordinate += 0.2 * (random.Uniform() - 0.5);
  for (const ParameterBlock& block : fitted->model()->blocks()) {
    if (!block.info.is_summary())
      FromFree(block, block.In(std::span(free)), block.In(std::span(parameters)));
  }
  ExpectGradientMatchesDifferences(fitted->model(), parameters, table());
}

TEST_P(Covariates, RanksAndThreadsChangeNoBit) {
  v1::SubmitFitRequest request;
  request.set_spec_text(GetParam().to_fit);
  request.mutable_options()->set_max_iterations(5);
  const std::string text = AsFile(table());
  EXPECT_EQ(Ok(Fit(text, request, /*ranks=*/3, /*threads=*/2)).distribution->parameters(),
            Ok(Fit(text, request)).distribution->parameters());
}

INSTANTIATE_TEST_SUITE_P(Families, Covariates, testing::ValuesIn(CovariateCases()),
                         [](const auto& tested) { return tested.param.name; });

}  // namespace
}  // namespace emfold
