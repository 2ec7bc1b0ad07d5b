#include "worker/load/columnar_fingerprint.h"

#include <algorithm>
#include <array>
#include <string>

#include "gtest/gtest.h"
#include "worker/base/random.h"

namespace emfold {
namespace {

constexpr int64_t kFileBytes = 700'000;
constexpr int kFileNumber = 3;
// A damaged footer can name ranges that are empty or overlap.
constexpr std::array<Range, 4> kRanges = {{{.begin = 4, .end = 300'000},
                                           {.begin = 300'000, .end = 300'000},
                                           {.begin = 250'000, .end = 250'000 + 131'072},
                                           {.begin = 500'000, .end = kFileBytes}}};

// The definition that stored fingerprints follow.
uint64_t SumOfBlocks(absl::string_view file) {
  constexpr int64_t kBlockBytes = 131'072;
  uint64_t sum = 0;
  for (const Range range : kRanges) {
    for (int64_t begin = range.begin; begin == range.begin || begin < range.end;
         begin += kBlockBytes) {
      sum += Checksum(file.substr(begin, std::min(kBlockBytes, range.end - begin)),
                      (uint64_t{kFileNumber} << 44U) + begin);
    }
  }
  return sum;
}

TEST(ColumnarFingerprint, DoesNotDependOnWhatTheDecoderReads) {
  KeyedRandom random(0);
  std::string text(kFileBytes, '\0');
  std::ranges::generate(text, [&random] { return static_cast<char>(random()); });
  const absl::string_view file = text;
  for (const int reads : {0, 5, 100}) {
    ColumnarFingerprint fingerprint(kRanges, kFileNumber);
    for (int i = 0; i < reads; ++i) {
      const auto begin = static_cast<int64_t>(random() % kFileBytes);
      fingerprint.Observe(begin, file.substr(begin, random() % 200'000));
    }
    for (Range next = fingerprint.NextLacking(); !next.empty(); next = fingerprint.NextLacking())
      fingerprint.Observe(next.begin, file.substr(next.begin, next.size()));
    EXPECT_EQ(fingerprint.value(), SumOfBlocks(file)) << reads << " reads";
  }
}

TEST(ColumnarFingerprint, NeedsNoSecondReadOfWhatWasReadInOrder) {
  const std::string file(kFileBytes, 'x');
  ColumnarFingerprint fingerprint(kRanges, kFileNumber);
  for (int64_t begin = 0; begin < kFileBytes; begin += 9999)
    fingerprint.Observe(begin, absl::string_view(file).substr(begin, 9999));
  EXPECT_TRUE(fingerprint.NextLacking().empty());
  EXPECT_EQ(fingerprint.value(), SumOfBlocks(file));
}

TEST(ColumnarFingerprint, NamesTheGapThatKeepsItFromUsingARead) {
  const std::string file(kFileBytes, 'x');
  ColumnarFingerprint fingerprint(kRanges, kFileNumber);
  EXPECT_TRUE(fingerprint.LackingBefore(4).empty());
  EXPECT_TRUE(fingerprint.LackingBefore(450'000).empty());
  const Range gap = fingerprint.LackingBefore(500'100);
  EXPECT_EQ(gap.begin, 500'000);
  EXPECT_EQ(gap.end, 500'100);
  fingerprint.Observe(gap.begin, file.substr(gap.begin, gap.size()));
  EXPECT_TRUE(fingerprint.LackingBefore(500'100).empty());
}

}  // namespace
}  // namespace emfold
