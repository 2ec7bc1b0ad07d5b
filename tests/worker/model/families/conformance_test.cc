// What must hold for every family.
#include <cmath>
#include <numeric>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "server/load/score_table.h"
#include "tests/support/fitting.h"
#include "tests/support/model_text.h"
#include "tests/support/ok.h"
#include "tests/worker/model/families/conformance_cases.h"
#include "tests/worker/model/families/conformance_checks.h"
#include "worker/data/cell_text.h"
#include "worker/model/combinators/registry.h"
#include "worker/model/compiled/free_coordinates.h"
#include "worker/model/compiled/spread.h"
#include "worker/model/file/model_file.h"
#include "worker/model/node/continuous.h"
#include "worker/model/node/walk.h"
#include "worker/scoring/encode_table.h"

namespace emfold {
namespace {

// Where each row's cells start, and then their end.
std::vector<int> StartsOf(const v1::TableColumn& column) {
  std::vector<int> starts = {0};
  for (const int length : column.list_lengths()) starts.push_back(starts.back() + length);
  while (starts.back() < column.numbers_size() + column.texts_size())
    starts.push_back(starts.back() + 1);
  return starts;
}

Row RowOf(const v1::Table& table, int i) {
  Row row;
  for (const v1::TableColumn& column : table.columns()) {
    const std::vector<int> starts = StartsOf(column);
    std::vector<double>& cells = row.lists[column.name()];
    for (int at = starts[i]; at < starts[i + 1]; ++at) {
      row[column.name()] = cells.emplace_back(
          column.texts().empty() ? column.numbers(at) : ParseNumber(column.texts(at)));
    }
  }
  return row;
}

// These rows of the table, with a column "w" of weights.
v1::Table Pick(const v1::Table& table, const std::vector<int>& rows, double weight = 1) {
  v1::Table picked;
  for (const v1::TableColumn& column : table.columns()) {
    v1::TableColumn& copy = *picked.add_columns();
    copy.set_name(column.name());
    const std::vector<int> starts = StartsOf(column);
    for (const int i : rows) {
      if (!column.list_lengths().empty()) copy.add_list_lengths(column.list_lengths(i));
      if (column.texts().empty()) {
        copy.mutable_numbers()->Add(column.numbers().begin() + starts[i],
                                    column.numbers().begin() + starts[i + 1]);
      } else {
        copy.mutable_texts()->Add(column.texts().begin() + starts[i],
                                  column.texts().begin() + starts[i + 1]);
      }
    }
  }
  v1::TableColumn& weights = *picked.add_columns();
  weights.set_name("w");
  weights.mutable_numbers()->Resize(static_cast<int>(rows.size()), weight);
  return picked;
}

std::vector<int> Numbers(int begin, int end, int times = 1) {
  std::vector<int> numbers;
  for (int i = begin; i < end; ++i) numbers.insert(numbers.end(), times, i);
  return numbers;
}

void ExpectClose(const std::vector<double>& got, const std::vector<double>& wanted, double share) {
  ASSERT_EQ(got.size(), wanted.size());
  for (size_t i = 0; i < got.size(); ++i) {
    EXPECT_NEAR(got[i], wanted[i], share * std::max(std::abs(wanted[i]), 0.3)) << "at " << i;
  }
}

class Conformance : public testing::TestWithParam<ConformanceCase> {
 protected:
  v1::Table Sample(int rows) const { return SampleOf(truth_, /*seed=*/1, rows, GetParam().length); }
  // About as much data as that many short rows.
  static int RowsFor(int short_rows) { return short_rows * 5 / GetParam().length; }

  // An hmm gives one for each step.
  std::vector<double> LogDensitiesOf(const v1::Table& table, int rows) const {
    const v1::ScoredRows scored = Ok(ScoreTable(truth(), table, {}, {})).scores();
    std::vector<double> sums(rows);
    for (int i = 0; i < scored.log_density_size(); ++i)
      sums.at(scored.of_steps() ? std::stoi(scored.ids(i)) - 1 : i) += scored.log_density(i);
    return sums;
  }

  std::vector<double> StatisticsOf(const v1::Table& table) const {
    return StatisticsUnder(truth_->model(), truth_->parameters(), table);
  }

  const Distribution& truth() const { return *truth_; }

 private:
  std::shared_ptr<const Distribution> truth_ = DistributionOf(GetParam().truth);
};

TEST_P(Conformance, DensityMatchesTheFormula) {
  const v1::Table table = Sample(300);
  for (int i = 0; const double log_density : LogDensitiesOf(table, 300)) {
    const double exact = std::log(GetParam().density(RowOf(table, i++)));
    if (truth().model()->ScoresABound()) {
      EXPECT_THAT(exact - log_density, testing::AllOf(testing::Gt(-1e-3), testing::Lt(1)));
    } else {
      EXPECT_NEAR(log_density, exact, 1e-11);
    }
  }
}

TEST_P(Conformance, StatisticsAdd) {
  const v1::Table table = Sample(300);
  std::vector<double> parts = StatisticsOf(Pick(table, Numbers(0, 37)));
  const std::vector<double> rest = StatisticsOf(Pick(table, Numbers(37, 300)));
  for (size_t i = 0; i < parts.size(); ++i) parts[i] += rest[i];
  ExpectClose(parts, StatisticsOf(Pick(table, Numbers(0, 300))), 1e-11);
}

TEST_P(Conformance, WeightTwoEqualsTwoCopies) {
  const v1::Table table = Sample(100);
  ExpectClose(StatisticsOf(Pick(table, Numbers(0, 100), /*weight=*/2)),
              StatisticsOf(Pick(table, Numbers(0, 100, /*times=*/2))), 1e-11);
}

TEST_P(Conformance, AnEmptyRowHasDensityOneUnlessThatIsModelled) {
  v1::Table table = Sample(1);
  for (v1::TableColumn& column : *table.mutable_columns()) {
    column.clear_numbers();
    column.clear_texts();
    if (column.list_lengths().empty()) {
      column.add_texts("");
    } else {
      column.set_list_lengths(0, -1);
    }
  }
  Row empty;
  empty["x"] = std::nan("");
  const bool is_modelled = truth().spec().family() == "optional";
  EXPECT_DOUBLE_EQ(LogDensitiesOf(table, 1)[0],
                   is_modelled ? std::log(GetParam().density(empty)) : 0);
}

TEST_P(Conformance, FittingASampleRecoversTheParameters) {
  const int rows = RowsFor(40'000);
  const v1::Table table = Sample(rows);
  const Fitted fitted = Ok(Fit(AsFile(table), GetParam().to_fit));
  ExpectClose(fitted.distribution->parameters(), truth().parameters(), 0.05);
  EXPECT_TRUE(fitted.result.converged());
  EXPECT_EQ(fitted.result.free_parameters(), GetParam().free_parameters);
  EXPECT_GT(fitted.result.log_likelihood(), StatisticsOf(Pick(table, Numbers(0, rows))).back());
}

// An M-step with the wrong fixed point could still come within the last test's 5%.
TEST_P(Conformance, NoSmallStepImprovesAFit) {
  const int rows = RowsFor(1000);
  const v1::Table table = Pick(Sample(rows), Numbers(0, rows));
  const auto fitted = Ok(Fit(AsFile(table), GetParam().to_fit)).distribution;
  const Model& model = *fitted->model();
  const double best = StatisticsUnder(fitted->model(), fitted->parameters(), table).back();
  for (const ParameterBlock& block : model.blocks()) {
    for (int64_t j = 0; j < 2 * block.size; ++j) {
      std::vector<double> parameters = fitted->parameters();
      std::vector<double> free = ToFree(model, parameters);
      // Tied parameters have the same name and values, and must move together.
      for (const ParameterBlock& twin : model.blocks()) {
        const std::span<const double> values = fitted->parameters();
        if (twin.info.name != block.info.name ||
            !std::ranges::equal(twin.In(values), block.In(values)))
          continue;
        free[twin.offset + (j / 2)] += j % 2 == 0 ? 0.003 : -0.003;
        FromFree(twin, twin.In(std::span(free)), twin.In(std::span(parameters)));
      }
      EXPECT_LT(StatisticsUnder(fitted->model(), parameters, table).back(), best + 1e-3)
          << block.info.name << " at " << j / 2;
    }
  }
}

TEST_P(Conformance, TheGradientMatchesFiniteDifferences) {
  const int rows = RowsFor(200);
  v1::Table table = Pick(Sample(rows), Numbers(0, rows));
  ExpectGradientMatchesDifferences(truth().model(), truth().parameters(), table);

  SCOPED_TRACE("with missing cells");
  v1::TableColumn& column = *table.mutable_columns(0);
  for (int i = 0; i < column.numbers_size(); i += 3) column.set_numbers(i, std::nan(""));
  for (int i = 0; i < column.texts_size(); i += 3) column.set_texts(i, "");
  ExpectGradientMatchesDifferences(truth().model(), truth().parameters(), table);
}

// The floors and the test for thin components rely on these roles.
TEST_P(Conformance, WideningChangesOnlyTheSpreadParameters) {
  for (const Unit& unit : truth().model()->units()) {
    const Continuous* continuous = unit.node->continuous();
    ASSERT_EQ(continuous != nullptr, unit.Find(ParameterRole::kSpread) != nullptr);
    if (continuous == nullptr) continue;
    std::vector<double> least = SpreadOf(unit, truth().parameters());
    for (double& value : least) value *= 2;
    std::vector<double> widened = truth().parameters();
    continuous->RaiseSpread(least, unit.Parameters(widened.data()));
    for (const ParameterBlock& block : unit.blocks) {
      EXPECT_TRUE(block.info.role == ParameterRole::kSpread ||
                  std::ranges::equal(block.In(std::span(widened)),
                                     block.In(std::span(truth().parameters()))))
          << block.info.name;
    }
  }
}

TEST_P(Conformance, ASplitOfNoNodeIsAnOrdinaryEStep) {
  const v1::Table table = Pick(Sample(300), Numbers(0, 300));
  EXPECT_EQ(StatisticsUnder(truth().model(), truth().parameters(), table, Split()),
            StatisticsOf(table));
}

TEST_P(Conformance, SavingAndLoadingIsExact) {
  const auto fitted = Ok(Fit(AsFile(Sample(RowsFor(500))), GetParam().to_fit)).distribution;
  const std::string text = ModelText(fitted->spec());
  const auto loaded = Ok(Distribution::Build(Ok(ReadModelFile(text)).spec));
  EXPECT_EQ(loaded->parameters(), fitted->parameters());
  EXPECT_EQ(ModelText(loaded->spec()), text);
}

TEST_P(Conformance, RanksAndThreadsChangeNoBit) {
  const std::string csv = AsFile(Sample(RowsFor(3000)));
  v1::SubmitFitRequest request;
  request.set_spec_text(GetParam().to_fit);
  request.mutable_options()->set_max_iterations(5);
  const Fitted alone = Ok(Fit(csv, request));
  const Fitted shared = Ok(Fit(csv, request, /*ranks=*/3, /*threads=*/2));
  EXPECT_EQ(shared.distribution->parameters(), alone.distribution->parameters());
  EXPECT_EQ(shared.result.log_likelihood(), alone.result.log_likelihood());
}

TEST_P(Conformance, AnUpdateWithRhoOneIsAStepOfEm) {
  const v1::Table table = Sample(RowsFor(1500));
  const Fitted first = Ok(Fit(AsFile(Pick(table, Numbers(0, RowsFor(500)))), GetParam().to_fit));
  const std::string batch = AsFile(Pick(table, Numbers(RowsFor(500), RowsFor(1500))));
  v1::Blending blending;
  blending.set_rho(1);
  ExpectClose(Update(first, {batch}, blending).distribution->parameters(),
              Ok(StepFrom(batch, *first.distribution)).distribution->parameters(), 1e-12);
}

// Statistics that were not moved along with the parameters would show here.
TEST_P(Conformance, AStreamEndsNearTheBatchFit) {
  const int size = RowsFor(300);
  const v1::Table table = Sample(20 * size);
  std::vector<std::string> batches;
  for (int first = size; first < 20 * size; first += size)
    batches.push_back(AsFile(Pick(table, Numbers(first, first + size))));
  v1::Blending blending;
  blending.set_decay(0.8);
  const Fitted streamed =
      Update(Ok(Fit(AsFile(Pick(table, Numbers(0, size))), GetParam().to_fit)), batches, blending);
  const v1::FitResult whole = Ok(Fit(AsFile(table), GetParam().to_fit)).result;
  const v1::ScoredRows scored = Ok(ScoreTable(*streamed.distribution, table, {}, {})).scores();
  EXPECT_NEAR(std::accumulate(scored.log_density().begin(), scored.log_density().end(), 0.0),
              whole.log_likelihood(), 0.003 * whole.rows());
  EXPECT_EQ(streamed.running.rows, whole.rows());
}

// The cells that were blanked are independent of their values, so a fill that is their conditional
// mean errs by nothing on average.
TEST_P(Conformance, ImputedNumbersAreUnbiased) {
  v1::Table table = Sample(RowsFor(20'000));
  const v1::TableColumn whole = table.columns(0);
  for (int i = 0; i < whole.numbers_size(); i += 2)
    table.mutable_columns(0)->set_numbers(i, std::nan(""));
  v1::ScoreOptions options;
  options.set_impute(true);
  const v1::TableColumn filled =
      Ok(ScoreTable(truth(), table, {}, options)).scores().imputed().columns(0);
  ASSERT_EQ(filled.texts_size(), whole.numbers_size() + whole.texts_size());
  EXPECT_EQ(std::ranges::count(filled.texts(), ""), 0);
  if (truth().model()->inputs()[0].family->imputes_mode) return;
  const bool is_angle = truth().spec().family() == "von_mises";
  double sum = 0;
  double squares = 0;
  for (int i = 0; i < whole.numbers_size(); ++i) {
    const double error =
        std::isnan(whole.numbers(i)) ? 0 : ParseNumber(filled.texts(i)) - whole.numbers(i);
    sum += is_angle ? std::sin(error) : error;
    squares += std::pow(is_angle ? std::sin(error) : error, 2);
  }
  EXPECT_LE(std::abs(sum), (4 * std::sqrt(squares)) + 1e-9);
}

INSTANTIATE_TEST_SUITE_P(Families, Conformance, testing::ValuesIn(ConformanceCases()),
                         [](const auto& tested) { return tested.param.name; });

TEST(Gradient, HonoursSettingsPriorsAndTies) {
  for (const char* spec : {
           "poisson(x, rate=0.7, zero_truncated=true)",
           "negative_binomial(x, mean=1.5, dispersion=0.8, zero_truncated=true)",
           "geometric(x, probability=0.4, zero_truncated=true)",
           "binomial(x, trials=4, probability=0.2, zero_truncated=true)",
           "von_mises(x, period=24, mean=7, concentration=3)",
           "poisson(x, rate=3, prior_rate=5, prior_rate_weight=4)",
           "bernoulli(x, probability=0.3, pseudo_count=3)",
           "categorical(x, categories=[1, 2, 3], probabilities=[0.2, 0.5, 0.3], pseudo_count=3)",
           "mvn(x, y, mean=[1, 2], covariance=[[2, 1], [1, 3]], prior_mean=[0, 0])",
           "mvn(x, y, mean=[1, 2], covariance=[[2, 1], [1, 3]], prior_covariance=[[1, 0], [0, 1]])",
           "mixture(2, gaussian(x, mean=[-1, 2], variance=1.5, tie=variance), weights=[0.6, 0.4])",
       }) {
    SCOPED_TRACE(spec);
    const auto truth = DistributionOf(spec);
    ExpectGradientMatchesDifferences(truth->model(), truth->parameters(),
                                     Pick(SampleOf(truth, /*seed=*/1, 200), Numbers(0, 200)));
  }
}

TEST(ConformanceCases, CoverEveryFamily) {
  std::set<std::string> covered;
  for (const ConformanceCase& each : ConformanceCases()) {
    covered.insert(DistributionOf(each.truth)->spec().family());
  }
  for (const Family& family : AllFamilies()) {
    EXPECT_TRUE(covered.contains(std::string(family.name))) << family.name;
  }
}

}  // namespace
}  // namespace emfold
