#include "worker/input/column_builder.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <random>
#include <utility>
#include <vector>

#include "google/protobuf/util/message_differencer.h"
#include "proto/support/text.h"
#include "tests/support/ok.h"
#include "worker/data/schema.h"

namespace emfold {
namespace {

// Each of the distinct fractions comes twice, among other cells.
std::vector<double> Numbers(int fractions) {
  std::vector<double> numbers = {7, 7, -HUGE_VAL, std::nan("")};
  for (int i = 0; i < 2 * fractions; ++i) numbers.push_back((i % fractions) - 100.25);
  std::ranges::shuffle(numbers, std::mt19937(fractions));
  // New extremes, once the labels are gone.
  if (fractions > kMaxFractionalCategories)
    numbers.insert(numbers.end() - 20, {1e6 + 0.5, -1e6 - 0.5});
  return numbers;
}

void ExpectTheSameAsSpellings(const std::vector<double>& numbers, const v1::ReadOptions& options) {
  v1::Column column;
  column.set_name("x");
  ColumnBuilder in_bulk(column, options);
  ColumnBuilder spelt(column, options);
  const std::span<const double> all = numbers;
  ASSERT_TRUE(in_bulk.Add(all.first(10)).ok());
  ASSERT_TRUE(in_bulk.Add(all.subspan(10)).ok());
  for (const double number : numbers)
    ASSERT_TRUE(spelt.Add(std::isnan(number) ? "" : FormatNumber(number)).ok());

  const ColumnInfo info = spelt.Describe();
  EXPECT_TRUE(google::protobuf::util::MessageDifferencer::Equals(in_bulk.Describe(), info));
  const EncodedColumn ours = std::move(in_bulk).Finish(info);
  const EncodedColumn expected = std::move(spelt).Finish(info);
  const auto bits = [](double number) { return std::bit_cast<uint64_t>(number); };
  EXPECT_TRUE(std::ranges::equal(ours.numbers, expected.numbers, {}, bits, bits));
  EXPECT_EQ(ours.codes, expected.codes);
  EXPECT_EQ(ours.spellings.bytes, expected.spellings.bytes);
}

TEST(ColumnBuilder, NumbersInBulkAreTheSameAsTheirSpellings) {
  std::vector<v1::ReadOptions> cases(3);
  cases[1].add_missing("0.75");
  cases[2].add_keep_spellings("x");
  for (const v1::ReadOptions& options : cases) {
    for (const int extra : {0, 1, 5000}) {
      SCOPED_TRACE(testing::Message() << extra << " too many, " << options.ShortDebugString());
      ExpectTheSameAsSpellings(Numbers(kMaxFractionalCategories + extra), options);
    }
  }
}

}  // namespace
}  // namespace emfold
