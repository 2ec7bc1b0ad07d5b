// The covariance forms that share a part: their groups, their M-step and their coordinates.
#include <cmath>
#include <memory>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "tests/support/ok.h"
#include "worker/base/random.h"
#include "worker/model/compiled/model.h"
#include "worker/model/language/expand.h"
#include "worker/model/language/parser.h"
#include "worker/model/math/linear_algebra.h"
#include "worker/model/mstep/form_fit.h"
#include "worker/model/uncertainty/form_chart.h"

namespace emfold {
namespace {

constexpr int kColumns = 4;

absl::StatusOr<std::shared_ptr<const Model>> Build(const std::string& text) {
  return Model::Build(Ok(Expand(Ok(ParseSpec(text)), {})));
}

int64_t FreeParametersOf(const std::string& text) { return Ok(Build(text))->CountFreeParameters(); }

struct FormCase {
  std::string code;
  // Of three covariances of four columns, from Table 1 of Celeux and Govaert.
  int free_parameters;
};

class SharedForm : public testing::TestWithParam<FormCase> {
 protected:
  SharedForm() {
    for (const FormGroup::Blocks& blocks : group().covariances) {
      SquareMatrix scatter(kColumns);
      for (int row = 0; row < 2 * kColumns; ++row) scatter.AddOuter(1, Normals(kColumns).data());
      std::vector<double>& estimate = estimates_.emplace_back(scatter.values());
      if (!group().form.is_diagonal()) continue;
      estimate.resize(blocks[0]->size);
      for (int j = 0; j < blocks[0]->size; ++j) estimate[j] = scatter[j][j];
    }
  }

  const Model& model() const { return *model_; }
  const FormGroup& group() const { return model_->form_groups().at(0); }
  const Covariances& estimates() const { return estimates_; }

  std::vector<double> Normals(size_t count, double deviation = 1) {
    std::vector<double> values(count);
    for (double& value : values) value = std::normal_distribution(0.0, deviation)(random_);
    return values;
  }

  Covariances Step(const Covariances& before) const {
    return FitForm(group().form, estimates_, shares_, before);
  }

  std::vector<double> AsParameters(const Covariances& covariances) const {
    std::vector<double> parameters(model_->sizes().parameters);
    for (size_t k = 0; k < covariances.size(); ++k)
      std::ranges::copy(covariances[k], parameters.begin() + group().covariances[k][0]->offset);
    return parameters;
  }

  // The sum that form_fit.h minimises.
  double Loss(const std::vector<double>& parameters) const {
    double loss = 0;
    for (size_t k = 0; k < estimates_.size(); ++k) {
      const SquareMatrix factor =
          Cholesky(Matrix(group().covariances[k][0]->In(std::span(parameters))))
              .value_or(SquareMatrix(kColumns));
      const std::vector<double> precision = Gram(InverseOfLower(factor)).values();
      const SquareMatrix estimate = Matrix(estimates_[k]);
      double own = std::inner_product(precision.begin(), precision.end(), estimate[0], 0.0);
      for (int j = 0; j < kColumns; ++j) own += 2 * std::log(factor[j][j]);
      loss += shares_[k] * own;
    }
    return loss;
  }

 private:
  SquareMatrix Matrix(std::span<const double> values) const {
    if (!group().form.is_diagonal()) return {kColumns, values.data()};
    SquareMatrix matrix(kColumns);
    for (int j = 0; j < kColumns; ++j) matrix[j][j] = values[j % values.size()];
    return matrix;
  }

  std::shared_ptr<const Model> model_ =
      Ok(Build(absl::StrCat("mixture(3, mvn(a, b, c, d, form=", GetParam().code, "))")));
  KeyedRandom random_{/*seed=*/1};
  std::vector<double> shares_ = {0.5, 0.3, 0.2};
  Covariances estimates_;
};

TEST_P(SharedForm, HasACoordinateForEachFreeParameter) {
  EXPECT_EQ(model().CountFreeParameters(), 2 + (3 * kColumns) + GetParam().free_parameters);
  EXPECT_EQ(FormChart(group(), AsParameters(Step(estimates()))).scales().size(),
            GetParam().free_parameters);
}

TEST_P(SharedForm, StepsNeverLoseAndEndWhereNoCoordinateGains) {
  Covariances fitted = Step(estimates());
  for (int step = 0; step < 200; ++step) {
    const double before = Loss(AsParameters(fitted));
    fitted = Step(fitted);
    ASSERT_LE(Loss(AsParameters(fitted)), before + 1e-12);
  }
  std::vector<double> parameters = AsParameters(fitted);
  const double best = Loss(parameters);
  const FormChart chart(group(), parameters);
  for (size_t j = 0; j < 2 * chart.scales().size(); ++j) {
    std::vector<double> point(chart.scales().size());
    point[j / 2] = j % 2 == 0 ? 1e-4 : -1e-4;
    chart.Write(point, parameters);
    EXPECT_GT(Loss(parameters), best) << "along " << j / 2;
    EXPECT_LT(Loss(parameters), best + 1e-6) << "along " << j / 2;
  }
}

TEST_P(SharedForm, ItsChartKeepsTheForm) {
  std::vector<double> parameters = AsParameters(Step(estimates()));
  const FormChart chart(group(), parameters);
  chart.Write(Normals(chart.scales().size(), 0.02), parameters);
  Covariances moved;
  for (const FormGroup::Blocks& blocks : group().covariances) {
    const std::span<double> values = blocks[0]->In(std::span(parameters));
    moved.emplace_back(values.begin(), values.end());
  }
  const std::vector<double> refitted =
      AsParameters(FitForm(group().form, moved, std::vector(3, 1.0 / 3), moved));
  for (size_t at = 0; at < parameters.size(); ++at) EXPECT_NEAR(refitted[at], parameters[at], 1e-9);
}

TEST_P(SharedForm, TheChainRuleMatchesFiniteDifferences) {
  std::vector<double> parameters = AsParameters(Step(estimates()));
  const FormChart chart(group(), parameters);
  const std::vector<double> gradient = Normals(parameters.size());
  const std::vector<double> point = Normals(chart.scales().size(), 0.3);
  const auto linear_function = [&](size_t j, double step) {
    std::vector<double> moved = point;
    moved[j] += step;
    chart.Write(moved, parameters);
    return std::inner_product(gradient.begin(), gradient.end(), parameters.begin(), 0.0);
  };
  for (size_t j = 0; const double slope : chart.GradientAt(point, gradient)) {
    EXPECT_NEAR(slope, (linear_function(j, 1e-5) - linear_function(j, -1e-5)) / 2e-5, 1e-5);
    ++j;
  }
}

INSTANTIATE_TEST_SUITE_P(Forms, SharedForm,
                         testing::Values(FormCase{"EII", 1}, FormCase{"EEI", 4}, FormCase{"VEI", 6},
                                         FormCase{"EVI", 10}, FormCase{"EEE", 10},
                                         FormCase{"VEE", 12}, FormCase{"EVE", 16},
                                         FormCase{"VVE", 18}, FormCase{"EEV", 22},
                                         FormCase{"VEV", 24}, FormCase{"EVV", 28}),
                         [](const auto& tested) { return tested.param.code; });

// Each count is the weights, then the means, then the covariances.
TEST(FormGroups, ReachAcrossTheNearestMixtureAndThroughKeys) {
  EXPECT_EQ(FreeParametersOf("mvn(x, y, form=EEE)"), 2 + 3);
  EXPECT_EQ(FreeParametersOf("mixture(2, mixture(3, mvn(x, y, form=EEE)))"), 5 + 12 + 6);
  EXPECT_EQ(FreeParametersOf("mixture(2, mixture(1, mvn(x, y, form=EEE)))"), 1 + 4 + 6);
  EXPECT_EQ(FreeParametersOf("mixture(2, record(mvn(a, b, form=EII), mvn(x, y, form=EII)))"),
            1 + 8 + 2);
  EXPECT_EQ(FreeParametersOf("mixture(mvn(x, y, form=EEE), mvn(x, y), mvn(x, y, form=EEE))"),
            2 + 6 + 6);
  EXPECT_EQ(FreeParametersOf("mixture(3, mvn(x, y, form=VEV, tie=[covariance]))"), 2 + 6 + 3);
  EXPECT_EQ(FreeParametersOf("record(mixture(2, mvn(a, b, form=VEI), key=k), "
                             "mixture(2, mvn(x, y, form=VEI), key=k))"),
            1 + 4 + 3);
}

TEST(FormGroups, AreFixedWholeOrNotAtAll) {
  EXPECT_EQ(FreeParametersOf("mixture(2, mvn(x, y, form=EII, covariance=1, fixed=[covariance]))"),
            1 + 4);
  ExpectBadInput(Build("mixture(mvn(x, y, form=EII, covariance=1, fixed=[covariance]), "
                       "mvn(x, y, form=EII))")
                     .status(),
                 "in every component or in none");
}

}  // namespace
}  // namespace emfold
