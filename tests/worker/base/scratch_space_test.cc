#include "worker/base/scratch_space.h"

#include <filesystem>
#include <memory>
#include <numeric>
#include <vector>

#include "gtest/gtest.h"
#include "worker/base/out_of_memory.h"
#include "worker/base/random.h"
#include "worker/base/row_vector.h"

namespace emfold {
namespace {

constexpr int64_t kLimit = int64_t{8} << 20U;

class Scratch : public testing::Test {
 protected:
  void SetUp() override {
    auto opened = ScratchSpace::Open(std::filesystem::current_path(), kLimit, /*threads=*/1);
    if (!opened.ok()) GTEST_SKIP() << opened.status();
    space_ = *std::move(opened);
  }

  const ScratchSpace& space() const { return *space_; }

 private:
  std::unique_ptr<ScratchSpace> space_;
};

TEST_F(Scratch, TakesOnlyWhatExceedsTheShareOfMemory) {
  auto first = std::make_unique<RowVector<char>>(kLimit / 4);
  const RowVector<char> second(kLimit / 4);
  const RowVector<char> small(100);
  EXPECT_FALSE(space().Holds(first->data()));
  EXPECT_TRUE(space().Holds(second.data()));
  EXPECT_FALSE(space().Holds(small.data()));
  first.reset();
  EXPECT_FALSE(space().Holds(RowVector<char>(kLimit / 8).data()));
}

TEST_F(Scratch, ArraysKeepTheirValuesAsOthersComeAndGo) {
  KeyedRandom random(1);
  std::vector<RowVector<int64_t>> arrays(20);
  for (int64_t step = 0; step < 200; ++step) {
    RowVector<int64_t>& array = arrays[random() % arrays.size()];
    for (size_t i = 1; i < array.size(); ++i) ASSERT_EQ(array[i], array[i - 1] + 1);
    array = RowVector<int64_t>(random() % 100'000);
    std::iota(array.begin(), array.end(), step << 32U);
  }
}

TEST_F(Scratch, AFullDiskIsAnErrorThatNamesIt) {
  const auto capacity = std::filesystem::space(std::filesystem::current_path()).capacity;
  EXPECT_FALSE(space().HasRoomFor(static_cast<int64_t>(capacity)));
  const absl::Status status = CatchOutOfMemory([capacity] {
    RowVector<char>().reserve(3 * capacity);
    return absl::OkStatus();
  });
  EXPECT_EQ(status, ScratchFullError());
  EXPECT_TRUE(space().Holds(RowVector<char>(kLimit).data()));
}

}  // namespace
}  // namespace emfold
