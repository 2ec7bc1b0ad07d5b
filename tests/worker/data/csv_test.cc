#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "tests/support/ok.h"
#include "worker/data/cell_text.h"
#include "worker/data/chunking.h"
#include "worker/data/csv_reader.h"
#include "worker/data/splitter.h"

namespace emfold {
namespace {

using Records = std::vector<std::vector<std::string>>;

void AppendRecords(std::string piece, Records& records) {
  CsvReader reader(std::move(piece));
  std::vector<absl::string_view> cells;
  while (reader.NextLine()) {
    ASSERT_TRUE(reader.ReadRecord(cells).ok());
    records.emplace_back(cells.begin(), cells.end());
  }
}

// The header first.
Records ReadInSteps(const std::string& text, size_t step) {
  Splitter splitter(v1::ReadOptions::FORMAT_UNSPECIFIED, step);
  Records records(1);
  for (size_t first = 0; first < text.size(); first += step) {
    AppendRecords(Ok(splitter.Add(text.substr(first, step))), records);
  }
  AppendRecords(Ok(splitter.Finish()), records);
  records[0] = splitter.column_names();
  return records;
}

TEST(Csv, RecordsDoNotDependOnWhereTheTextIsCut) {
  const std::string text =
      "\xEF\xBB\xBF\"a\n1\",b\r\n"
      "\"x,\"\"y\"\"\r\nz\", 5\" nail \r\n"
      ",\"\"\n"
      "  \" padded \" ,last\r"
      "1,2\r\n\r\n";
  const Records expected = {
      {"a\n1", "b"}, {"x,\"y\"\r\nz", "5\" nail"}, {"", ""}, {" padded ", "last"}, {"1", "2"}};
  for (size_t step = 1; step <= text.size(); ++step) {
    EXPECT_EQ(ReadInSteps(text, step), expected) << "in steps of " << step;
  }
}

TEST(Csv, RefusesAHeaderThatCannotNameColumns) {
  const auto status_of = [](const std::string& text) {
    Splitter splitter(v1::ReadOptions::FORMAT_UNSPECIFIED);
    Ok(splitter.Add(text));
    return splitter.Finish().status();
  };
  ExpectBadInput(status_of(""), "empty");
  ExpectBadInput(status_of("\n\r\n"), "empty");
  ExpectBadInput(status_of("a,b,a\n1,2,3"), R"(two columns are named "a")");
  ExpectBadInput(status_of("caf\xE9\n1"), "UTF-8");
  ExpectBadInput(status_of("\"a,b\n1,2"), "quote");
}

TEST(CellText, NumbersAreExactOrNotNumbers) {
  EXPECT_EQ(ParseNumber("0.1"), 0.1);
  EXPECT_EQ(ParseNumber("+1.5E3"), 1500);
  EXPECT_EQ(ParseNumber("007"), 7);
  EXPECT_EQ(ParseNumber("1e999"), HUGE_VAL);
  EXPECT_EQ(ParseNumber("-inf"), -HUGE_VAL);
  for (const char* text : {"1,5", "12kg", "0x10", "-", "+-1", "1 2", "true"}) {
    EXPECT_TRUE(std::isnan(ParseNumber(text))) << text;
  }
}

TEST(CellText, MissingSpellingsFollowTheOptions) {
  v1::ReadOptions options;
  for (const char* text : {"", "NA", "N/A", "NaN", "null"}) EXPECT_TRUE(IsMissing(text, options));
  EXPECT_FALSE(IsMissing("-999", options));
  options.add_missing("-999");
  options.set_no_default_missing(true);
  EXPECT_TRUE(IsMissing("-999", options));
  EXPECT_TRUE(IsMissing("", options));
  EXPECT_FALSE(IsMissing("NA", options));
}

TEST(Chunking, RanksOwnConsecutiveWholeBlocks) {
  for (const int64_t rows : {int64_t{1}, int64_t{129}, int64_t{1'000'003}, int64_t{1} << 36U}) {
    const Chunking chunking(rows);
    int64_t next = 0;
    for (int rank = 0; rank < 7; ++rank) {
      const Range chunks = chunking.ChunksOf(rank, 7);
      const Range own = {.begin = chunking.FirstStepOf(chunks.begin),
                         .end = chunking.FirstStepOf(chunks.end)};
      EXPECT_TRUE(own.empty() || (chunking.OwnerOf(own.begin, 7) == rank &&
                                  chunking.OwnerOf(own.end - 1, 7) == rank));
      EXPECT_EQ(own.begin, next);
      EXPECT_TRUE(own.empty() || own.begin % kBlockRows == 0);
      next = own.end;
    }
    EXPECT_EQ(next, rows);
  }
}

}  // namespace
}  // namespace emfold
