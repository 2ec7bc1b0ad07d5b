#include <bit>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "tests/support/thread_world.h"
#include "worker/base/random.h"
#include "worker/comm/collectives.h"
#include "worker/comm/tree_sum.h"

namespace emfold {
namespace {

// Neither associative nor commutative, so any change of order shows.
double Mix(double left, double right) { return std::sin(left + (2 * right)); }

TreeSum NewSum() {
  return TreeSum([](auto left, auto right) { left[0] = Mix(left[0], right[0]); });
}

double Recursively(int64_t begin, int64_t end) {
  if (end - begin == 1) return static_cast<double>(begin);
  const auto half = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(end - begin)) / 2);
  return Mix(Recursively(begin, begin + half), Recursively(begin + half, end));
}

TEST(TreeSum, FollowsOneTreeHoweverTheChunksAreShared) {
  KeyedRandom random(1);
  for (int64_t chunks = 1; chunks < 200; ++chunks) {
    TreeSum whole = NewSum();
    for (int64_t next = 0; next < chunks;) {
      TreeSum part = NewSum();
      for (const int64_t end = std::min<int64_t>(chunks, next + (random() % 60)); next < end;
           ++next) {
        part.Add(
            {.chunks = {.begin = next, .end = next + 1}, .values = {static_cast<double>(next)}});
      }
      std::vector<TreeSum::Subtree> subtrees = std::move(part).Release();
      EXPECT_LE(subtrees.size(), 2 * std::bit_width(60U));
      for (TreeSum::Subtree& subtree : subtrees) whole.Add(std::move(subtree));
    }
    EXPECT_EQ(std::move(whole).Total()[0], Recursively(0, chunks)) << chunks;
  }
}

class Collectives : public testing::TestWithParam<int> {};

TEST_P(Collectives, BroadcastReachesEveryRank) {
  RunWorld(GetParam(), [](Transport& transport) {
    std::string message = transport.rank() == 0 ? "hello" : "";
    Broadcast(transport, message);
    EXPECT_EQ(message, "hello");
  });
}

TEST_P(Collectives, ReduceFoldsInRankOrderAndLogarithmically) {
  std::string in_order;
  for (int rank = 0; rank < GetParam(); ++rank) absl::StrAppend(&in_order, rank, " ");
  RunWorld(GetParam(), [&](Transport& transport) {
    std::string joined = absl::StrCat(transport.rank(), " ");
    int folds = 0;
    const auto fold = [&](const std::string& message) {
      joined += message;
      ++folds;
    };
    Reduce(transport, fold, [&] { return joined; });
    EXPECT_LE(folds, std::ceil(std::log2(transport.ranks())));
    EXPECT_EQ(joined == in_order, transport.rank() == 0);
  });
}

TEST_P(Collectives, ExchangeDeliversOneMessageFromEveryRank) {
  RunWorld(GetParam(), [](Transport& transport) {
    std::vector<std::string> received(transport.ranks());
    Exchange(
        transport, [&](int to) { return absl::StrCat(transport.rank(), ">", to); },
        [&](int from, const std::string& message) { received[from] += message; });
    for (int from = 0; from < transport.ranks(); ++from) {
      EXPECT_EQ(received[from], absl::StrCat(from, ">", transport.rank()));
    }
  });
}

INSTANTIATE_TEST_SUITE_P(Ranks, Collectives, testing::Values(1, 2, 3, 5, 8, 13));

}  // namespace
}  // namespace emfold
