#include "worker/load/columnar_fingerprint.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace emfold {
namespace {

// Fingerprints are stored, so this cannot change.
constexpr int64_t kBlockBytes = int64_t{128} << 10U;

}  // namespace

ColumnarFingerprint::ColumnarFingerprint(std::span<const Range> ranges, int file_number)
    : salt_(static_cast<uint64_t>(file_number) << 44U) {
  for (const Range range : ranges) {
    if (range.empty()) {
      sum_ += Checksum("", salt_ + range.begin);
    } else {
      rests_.emplace(range.begin, Rest{.end = range.end});
    }
  }
}

void ColumnarFingerprint::Observe(int64_t offset, absl::string_view bytes) {
  const int64_t end = offset + std::ssize(bytes);
  for (auto next = rests_.lower_bound(offset); next != rests_.end() && next->first < end;
       next = rests_.lower_bound(offset)) {
    auto rest = rests_.extract(next);
    rest.key() = Continue(rest.key(), bytes.substr(rest.key() - offset), rest.mapped());
    if (rest.key() < rest.mapped().end) rests_.insert(std::move(rest));
  }
}

int64_t ColumnarFingerprint::Continue(int64_t begin, absl::string_view bytes, Rest& rest) {
  while (!bytes.empty() && begin < rest.end) {
    if (!rest.block) {
      rest.block.emplace(salt_ + begin);
      rest.end_of_block = std::min(rest.end, begin + kBlockBytes);
    }
    const absl::string_view piece = bytes.substr(0, rest.end_of_block - begin);
    rest.block->Add(piece);
    bytes.remove_prefix(piece.size());
    begin += std::ssize(piece);
    if (begin < rest.end_of_block) break;
    sum_ += rest.block->value();
    rest.block.reset();
  }
  return begin;
}

Range ColumnarFingerprint::LackingBefore(int64_t offset) const {
  const auto next = rests_.lower_bound(offset);
  if (next == rests_.begin()) return {};
  const auto& [begin, rest] = *std::prev(next);
  return offset < rest.end ? Range{.begin = begin, .end = offset} : Range();
}

Range ColumnarFingerprint::NextLacking() const {
  if (rests_.empty()) return {};
  const auto& [begin, rest] = *rests_.begin();
  return {.begin = begin, .end = std::min(rest.end, begin + kBlockBytes)};
}

}  // namespace emfold
