#include <string>

#include "absl/strings/str_cat.h"
#include "tests/support/fitting.h"
#include "tests/support/ok.h"

namespace emfold {
namespace {

std::string NumberedRows(int rows, int odd_row, const std::string& odd_line) {
  std::string csv = "number,label\n";
  for (int row = 1; row <= rows; ++row) {
    // Every seventh row takes two lines.
    const std::string line = absl::StrCat(row, row % 7 == 0 ? ",\"two\nlines\"" : ",one");
    absl::StrAppend(&csv, row == odd_row ? odd_line : line, "\n");
  }
  return csv;
}

class LoadOn : public testing::TestWithParam<int> {};

TEST_P(LoadOn, TypesAndLabelsComeFromAllTheRows) {
  WithCluster(GetParam(), 1, [](Cluster& cluster) {
    const ResidentDataset dataset = Ok(LoadText(cluster, NumberedRows(2000, 1900, "n.a.,")));
    const Schema& schema = *dataset.schema;
    EXPECT_EQ(schema.rows(), 2000);
    ExpectBadInput(schema.FindNumbers("number", "gaussian").status(),
                   R"(row 1900, column "number": "n.a." is not a number)");
    EXPECT_THAT(schema[1].labels(), testing::ElementsAre("one", "two\nlines"));
    EXPECT_EQ(schema[1].column().first_missing().row(), 1900);
    int64_t rows = 0;
    for (const v1::ShardSize& shard : dataset.shards) rows += shard.rows();
    EXPECT_EQ(rows, 2000);
  });
}

TEST_P(LoadOn, ARaggedRowIsNamedAndTheRanksCarryOn) {
  WithCluster(GetParam(), 1, [](Cluster& cluster) {
    ExpectBadInput(LoadText(cluster, NumberedRows(2000, 1500, "1,2,3")).status(),
                   "row 1500 (line 1715): it has 3 cells, but the header has 2");
    EXPECT_EQ(Ok(LoadText(cluster, NumberedRows(1, 0, ""))).schema->rows(), 1);
  });
}

INSTANTIATE_TEST_SUITE_P(Ranks, LoadOn, testing::Values(1, 2, 5));

}  // namespace
}  // namespace emfold
