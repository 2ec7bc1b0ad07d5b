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
#include "worker/comm/piecewise_sum.h"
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
      std::vector<TreeSum::Subtree> subtrees = part.Release();
      EXPECT_LE(subtrees.size(), 2 * std::bit_width(60U));
      for (TreeSum::Subtree& subtree : subtrees) whole.Add(std::move(subtree));
    }
    EXPECT_EQ(whole.Total()[0], Recursively(0, chunks)) << chunks;
  }
}

// A chunk's values: few in some chunks, and too many to stay sparse in others.
AlignedVector<double> ValuesOfChunk(int64_t chunk, int64_t size) {
  KeyedRandom random = KeyedRandom(7).For(chunk);
  AlignedVector<double> values(size);
  for (int64_t n = chunk % 13 == 5 ? size : chunk % 40; n > 0; --n)
    values[random() % size] += random.Uniform() - 0.5;
  return values;
}

TEST(TreeSum, SparseSubtreesGiveTheBitsOfWholeOnes) {
  constexpr int64_t kSize = 1001;
  for (int64_t chunks = 1; chunks < 70; ++chunks) {
    TreeSum whole(AddInto);
    TreeSum sparse(AddInto);
    for (int64_t chunk = 0; chunk < chunks; ++chunk) {
      const Range range = {.begin = chunk, .end = chunk + 1};
      whole.Add({.chunks = range, .values = ValuesOfChunk(chunk, kSize)});
      TreeSum::Subtree leaf = {.chunks = range, .values = ValuesOfChunk(chunk, kSize)};
      leaf.sparse = SparseArray::TakeFrom(leaf.values);
      ASSERT_EQ(leaf.sparse.has_value(), chunk % 13 != 5);
      if (leaf.sparse) {
        EXPECT_EQ(std::exchange(leaf.values, {}), AlignedVector<double>(kSize));
      }
      sparse.Add(std::move(leaf));
    }
    EXPECT_EQ(sparse.Total(), whole.Total()) << chunks;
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
    const auto fold = [&](int child, const std::string& message) {
      EXPECT_EQ(std::stoi(message), child);
      joined += message;
      ++folds;
    };
    Reduce(transport, fold, [&] { return joined; });
    EXPECT_LE(folds, std::ceil(std::log2(transport.ranks())));
    EXPECT_EQ(joined == in_order, transport.rank() == 0);
  });
}

// Of very different sizes, so that any change in the order of the additions shows.
TreeSum SumOfChunks(Range chunks, int64_t size) {
  TreeSum sum(AddInto);
  for (int64_t chunk = chunks.begin; chunk < chunks.end; ++chunk) {
    KeyedRandom random(chunk);
    AlignedVector<double> values = sum.Zeros(size);
    for (double& value : values) value += std::exp(20 * random.Uniform());
    sum.Add({.chunks = {.begin = chunk, .end = chunk + 1}, .values = std::move(values)});
  }
  return sum;
}

TEST_P(Collectives, APiecewiseSumHasTheBitsOfTheWholeOne) {
  const int64_t size = (2 * ValuesOfPiece(GetParam())) + 3;
  // With 3 chunks, some ranks have none.
  for (const Range chunks : {Range{.end = 3}, Range{.end = 11}, Range{.end = 16}}) {
    RunWorld(GetParam(), [&](Transport& transport) {
      TreeSum own = SumOfChunks(chunks.Part(transport.rank(), transport.ranks()), size);
      SumPiecewise(transport, own, size, {.end = 1000});
      SumPiecewise(transport, own, size, {.begin = 1000, .end = size});
      if (transport.rank() != 0) return;
      EXPECT_EQ(own.Total(), SumOfChunks(chunks, size).Total());
    });
  }
}

TEST_P(Collectives, NoRankSendsALongSumMoreThanTwice) {
  const int64_t size = 4 * ValuesOfPiece(GetParam());
  RunWorld(GetParam(), [&](Transport& transport) {
    if (!std::has_single_bit(static_cast<unsigned>(transport.ranks()))) return;
    TreeSum own = SumOfChunks(Range{.end = 1}.Shifted(transport.rank()), size);
    SumPiecewise(transport, own, size, {.end = size});
    EXPECT_LE(transport.bytes_sent(), 2 * size * int64_t{sizeof(double)});
  });
}

TEST_P(Collectives, NoRankSendsALongBroadcastMoreThanTwice) {
  std::string whole(3'000'001, ' ');
  for (size_t i = 0; i < whole.size(); ++i) whole[i] = static_cast<char>(i % 251);
  RunWorld(GetParam(), [&](Transport& transport) {
    std::string message = transport.rank() == 0 ? whole : "stale";
    Broadcast(transport, message);
    EXPECT_TRUE(message == whole);
    EXPECT_LE(transport.bytes_sent(), (2 * std::ssize(whole)) + 100);
  });
}

TEST_P(Collectives, ExchangeSkipsRanksThatAreNoPartners) {
  RunWorld(GetParam(), [](Transport& transport) {
    const auto is_near = [&](int rank) { return std::abs(rank - transport.rank()) <= 1; };
    int received = 0;
    Exchange(
        transport, [](int /*to*/) { return std::string("x"); },
        [&](int from, const std::string& /*message*/) { received += is_near(from) ? 1 : 100; },
        is_near);
    EXPECT_EQ(received, 1 + transport.bytes_sent());
    EXPECT_LE(received, 3);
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
