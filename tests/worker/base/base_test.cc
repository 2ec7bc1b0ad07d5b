#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <new>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "proto/cpp/support/suggestion.h"
#include "worker/base/random.h"
#include "worker/base/range.h"
#include "worker/base/thread_pool.h"

namespace emfold {
namespace {

TEST(ThreadPool, RunsEachTaskOnceAndNeverSharesAThreadNumber) {
  ThreadPool pool(3);
  for (const int tasks : {0, 1, 2, 500}) {
    std::vector<int> runs(tasks);
    std::vector<std::atomic<int>> users(pool.threads());
    pool.ParallelFor(tasks, [&](int task, int thread) {
      EXPECT_EQ(++users[thread], 1);
      ++runs[task];
      --users[thread];
    });
    EXPECT_EQ(runs, std::vector(tasks, 1));
  }
}

TEST(Range, PartsCoverItInOrderAndEvenly) {
  for (const int64_t size : {0, 1, 5, 64, 1001}) {
    const Range whole = {.begin = 7, .end = 7 + size};
    int64_t next = whole.begin;
    for (int part = 0; part < 6; ++part) {
      EXPECT_EQ(whole.Part(part, 6).begin, next);
      EXPECT_THAT(whole.Part(part, 6).size(), testing::AnyOf(size / 6, (size / 6) + 1));
      next = whole.Part(part, 6).end;
    }
    EXPECT_EQ(next, whole.end);
  }
}

TEST(KeyedRandom, NeighbouringKeysAreUniformAndUncorrelated) {
  constexpr int kDraws = 100'000;
  double sum = 0;
  double products = 0;
  for (int key = 0; key < kDraws; ++key) {
    const double draw = KeyedRandom(0).For(key).Uniform() - 0.5;
    sum += draw;
    products += draw * (KeyedRandom(0).For(key + 1).Uniform() - 0.5);
  }
  EXPECT_LT(std::abs(sum), 4 * std::sqrt(kDraws / 12.0));
  EXPECT_LT(std::abs(products), 4 * std::sqrt(kDraws / 144.0));
}

TEST(Suggestion, OffersANearNameOrElseTheList) {
  const std::vector<std::string> known = {"waiting", "eruptions"};
  EXPECT_EQ(Suggestion("Wating", known), R"(did you mean "waiting"?)");
  EXPECT_EQ(Suggestion("height", known), R"(choose from "waiting", "eruptions")");
}

TEST(ThreadPool, PassesOnWhatAHelperThrowsAndCarriesOn) {
  ThreadPool pool(3);
  const auto fail = [](int task, int /*thread*/) {
    if (task % 7 == 3) throw std::bad_alloc();
  };
  EXPECT_THROW(pool.ParallelFor(50, fail), std::bad_alloc);
  std::vector<int> visits(1000);
  ForEachPart(&pool, std::ssize(visits), /*values=*/1'000'000, [&](Range part) {
    for (int64_t i = part.begin; i < part.end; ++i) ++visits[i];
  });
  EXPECT_EQ(std::ranges::count(visits, 1), 1000);
}

TEST(ThreadPool, OnlyAnItemThatIsMostOfTheWorkSharesItsOwn) {
  ThreadPool pool(3);
  for (const int64_t of_second : {1'000'000, 10}) {
    const std::array<int64_t, 3> values = {10, of_second, 1'000'000};
    std::array<std::atomic<int>, 3> parts = {};
    ForEachItem(
        &pool, 3, [&](int64_t item) { return values.at(item); },
        [&](int64_t item) {
          ForEachInnerPart(100, values.at(item), [&](Range /*part*/) { ++parts.at(item); });
        });
    EXPECT_EQ(parts[0], 1);
    EXPECT_EQ(parts[1], 1);
    EXPECT_EQ(parts[2] > 1, of_second == 10);
  }
}

}  // namespace
}  // namespace emfold
