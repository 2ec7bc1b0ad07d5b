// What must hold for every family.
#include <cmath>
#include <set>
#include <string>
#include <vector>

#include "server/store/model_file.h"
#include "tests/support/fitting.h"
#include "tests/support/ok.h"
#include "tests/worker/model/conformance_cases.h"
#include "worker/data/cell_text.h"
#include "worker/data/table_builder.h"
#include "worker/model/language/walk.h"
#include "worker/model/registry.h"
#include "worker/model/row_scores.h"

namespace emfold {
namespace {

Row RowOf(const v1::Table& table, int i) {
  Row row;
  for (const v1::TableColumn& column : table.columns()) {
    row[column.name()] = column.texts().empty() ? column.numbers(i) : ParseNumber(column.texts(i));
  }
  return row;
}

// These rows of the table, with a column "w" of weights.
v1::Table Pick(const v1::Table& table, const std::vector<int>& rows, double weight = 1) {
  v1::Table picked;
  for (const v1::TableColumn& column : table.columns()) {
    v1::TableColumn& copy = *picked.add_columns();
    copy.set_name(column.name());
    for (const int i : rows) {
      if (column.texts().empty()) {
        copy.add_numbers(column.numbers(i));
      } else {
        copy.add_texts(column.texts(i));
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
  v1::Table Sample(int rows) const { return truth_->Sample(/*seed=*/1, {.begin = 0, .end = rows}); }

  // Under the true parameters, with the log-likelihood last.
  std::vector<double> StatisticsOf(const v1::Table& table) const {
    Shard shard = Ok(EncodeTable(table, {}));
    const BoundModel bound = Ok(BoundModel::Bind(truth_->model(), shard, "w"));
    Evaluator evaluator(bound);
    std::vector<double> sums(bound.model().sizes().statistics + 1);
    for (const Range block : BlocksOf(shard.rows())) {
      evaluator.Seek(block);
      evaluator.Score(truth_->coefficients().data());
      sums.back() += evaluator.LogLikelihood();
      evaluator.Accumulate(sums.data());
    }
    return sums;
  }

  const Distribution& truth() const { return *truth_; }

 private:
  std::shared_ptr<const Distribution> truth_ = DistributionOf(GetParam().truth);
};

TEST_P(Conformance, DensityMatchesTheFormula) {
  const v1::Table table = Sample(300);
  const v1::ScoredRows scored = Ok(ScoreTable(truth(), table, {}));
  ASSERT_EQ(scored.log_density_size(), 300);
  for (int i = 0; i < 300; ++i) {
    EXPECT_NEAR(scored.log_density(i), std::log(GetParam().density(RowOf(table, i))), 1e-11);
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

TEST_P(Conformance, AnEmptyRowHasDensityOneUnlessModelledOrRefused) {
  v1::Table table = Sample(0);
  for (v1::TableColumn& column : *table.mutable_columns()) column.add_texts("");
  const absl::StatusOr<v1::ScoredRows> scored = ScoreTable(truth(), table, {});
  if (truth().spec().family() == "optional") {
    EXPECT_DOUBLE_EQ(Ok(scored).log_density(0),
                     std::log(GetParam().density({{"x", std::nan("")}})));
  } else if (truth().model()->inputs()[0].family->allows_missing) {
    EXPECT_EQ(Ok(scored).log_density(0), 0);
  } else {
    ExpectBadInput(scored.status(), "row 1, column \"x\": the cell is missing");
  }
}

TEST_P(Conformance, FittingASampleRecoversTheParameters) {
  const v1::Table table = Sample(40'000);
  const Fitted fitted = Ok(Fit(AsCsv(table), GetParam().to_fit));
  ExpectClose(fitted.distribution->parameters(), truth().parameters(), 0.05);
  EXPECT_TRUE(fitted.result.converged());
  EXPECT_EQ(fitted.result.free_parameters(), GetParam().free_parameters);
  EXPECT_GT(fitted.result.log_likelihood(), StatisticsOf(Pick(table, Numbers(0, 40'000))).back());
}

TEST_P(Conformance, SavingAndLoadingIsExact) {
  const auto fitted = Ok(Fit(AsCsv(Sample(500)), GetParam().to_fit)).distribution;
  const std::string text = WriteModelFile(fitted->spec());
  const auto loaded = Ok(Distribution::Build(Ok(ReadModelFile(text))));
  EXPECT_EQ(loaded->parameters(), fitted->parameters());
  EXPECT_EQ(WriteModelFile(loaded->spec()), text);
}

TEST_P(Conformance, RanksAndThreadsChangeNoBit) {
  const std::string csv = AsCsv(Sample(3000));
  v1::SubmitFitRequest request;
  request.set_spec_text(GetParam().to_fit);
  request.mutable_options()->set_max_iterations(5);
  const Fitted alone = Ok(Fit(csv, request));
  const Fitted shared = Ok(Fit(csv, request, /*ranks=*/3, /*threads=*/2));
  EXPECT_EQ(shared.distribution->parameters(), alone.distribution->parameters());
  EXPECT_EQ(shared.result.log_likelihood(), alone.result.log_likelihood());
}

INSTANTIATE_TEST_SUITE_P(Families, Conformance, testing::ValuesIn(ConformanceCases()),
                         [](const auto& tested) { return tested.param.name; });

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
