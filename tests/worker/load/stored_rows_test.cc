#include "worker/load/stored_rows.h"

#include <string>
#include <utility>

#include "absl/strings/escaping.h"
#include "gtest/gtest.h"
#include "tests/support/ok.h"
#include "worker/comm/single_rank_transport.h"
#include "worker/scoring/encode_table.h"

namespace emfold {
namespace {

Shard SmallShard() {
  v1::Table table;
  v1::TableColumn& size = *table.add_columns();
  size.set_name("size");
  for (const double number : {2.0, 0.5, 2.0}) size.add_numbers(number);
  v1::TableColumn& tags = *table.add_columns();
  tags.set_name("tags");
  for (const int length : {2, 0, 1}) tags.add_list_lengths(length);
  for (const char* tag : {"b", "a", ""}) tags.add_texts(tag);
  return Ok(EncodeTable(table, v1::ReadOptions()));
}

// Worked out from the description in the header. Releases store this, so it must not change.
TEST(StoredRows, HaveTheDocumentedLayout) {
  EXPECT_EQ(absl::BytesToHexString(WriteBlock(SmallShard(), /*first=*/0)),
            "0300000000000000"
            "0000000000000000"
            "00000000000000400000000000000000000000000000f03f"
            "020102"
            "010000000000000040000000000000e03f"
            "020100");
}

TEST(StoredRows, ComeBackFromTheirBlocks) {
  const Shard shard = SmallShard();
  RestoredRows restored(shard.schema().info(), shard.rows());
  ASSERT_TRUE(restored.Add(WriteBlock(shard, /*first=*/0)).ok());
  SingleRankTransport alone;
  const Shard again = std::move(restored).Finish(alone);
  EXPECT_EQ(again.encoded().columns[0].numbers, shard.encoded().columns[0].numbers);
  EXPECT_EQ(again.encoded().columns[1].codes, shard.encoded().columns[1].codes);
  EXPECT_EQ(again.encoded().lists[0].starts, shard.encoded().lists[0].starts);
}

TEST(StoredRows, ABlockOfAnyOtherLengthIsDamaged) {
  const Shard shard = SmallShard();
  const std::string block = WriteBlock(shard, /*first=*/0);
  for (size_t size = 0; size <= block.size() + 1; ++size) {
    RestoredRows restored(shard.schema().info(), shard.rows());
    EXPECT_EQ(absl::IsDataLoss(restored.Add((block + "x").substr(0, size))), size != block.size());
  }
}

}  // namespace
}  // namespace emfold
