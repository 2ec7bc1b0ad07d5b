#include "worker/load/distinct_rows.h"

#include <algorithm>
#include <bit>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "worker/base/pause.h"
#include "worker/base/random.h"
#include "worker/base/raw_bytes.h"
#include "worker/comm/collectives.h"
#include "worker/load/shuffle_plan.h"

namespace emfold {
namespace {

// The keys of this many rows stay in the L1 cache while each column is added to them.
constexpr int64_t kRowsAtOnce = 1024;

// A row's key is its codes, packed into whole words.
class KeyLayout {
 public:
  KeyLayout(const Schema& schema, std::span<const int> columns) {
    for (unsigned used = 0; const int column : columns) {
      const unsigned bits = std::bit_width(static_cast<unsigned>(schema[column].labels_size()));
      if (used + bits >= 64) {
        ++words_;
        used = 0;
      }
      fields_.push_back({.column = column, .word = words_ - 1, .shift = used});
      used += bits;
    }
  }

  int64_t words() const { return words_; }
  size_t bytes() const { return words_ * sizeof(uint64_t); }

  void Pack(const EncodedRows& cells, Range rows, std::vector<uint64_t>& keys) const {
    const int64_t words = words_;
    keys.assign(rows.size() * words, 0);
    for (const Field field : fields_) {
      const uint32_t* codes = &cells.columns[field.column].codes[rows.begin];
      for (int64_t i = 0, size = rows.size(), at = field.word; i < size; ++i, at += words)
        keys[at] |= uint64_t{codes[i]} << field.shift;
    }
  }

 private:
  struct Field {
    int column;
    int64_t word;
    unsigned shift;
  };

  std::vector<Field> fields_;
  int64_t words_ = 1;
};

// The first occurrence of a key, and the count of them all.
struct Tally {
  int64_t rank;
  DistinctRow first;
};
using Tallies = absl::flat_hash_map<std::string, Tally>;

// It stops early once there are too many. `key_at` makes the map's key from a row's words.
template <typename Map>
Map CountBy(int rank, const Shard& source, const KeyLayout& layout,
            const Command::Subset::Fold& fold, auto key_at) {
  const uint8_t* is_left_out = fold.keeps_empty_rows() ? nullptr : source.empty_rows();
  Map tallies;
  std::vector<uint64_t> keys;
  for (int64_t first = 0; first < source.rows() && std::ssize(tallies) <= fold.max_rows();
       first += kRowsAtOnce) {
    MayPauseAt(first);
    const Range rows = {.begin = first, .end = std::min(first + kRowsAtOnce, source.rows())};
    layout.Pack(source.encoded(), rows, keys);
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      if (is_left_out != nullptr && is_left_out[row] != 0) continue;
      const auto key = key_at(&keys[(row - first) * layout.words()]);
      const Tally fresh = {.rank = rank, .first = {.row = row, .count = 0}};
      ++tallies.try_emplace(key, fresh).first->second.first.count;
    }
  }
  return tallies;
}

Tallies CountOwnRows(int rank, const Shard& source, const KeyLayout& layout,
                     const Command::Subset::Fold& fold) {
  if (layout.words() > 1) {
    const auto bytes_at = [&](const uint64_t* words) { return RawBytes(words, layout.words()); };
    return CountBy<Tallies>(rank, source, layout, fold, bytes_at);
  }
  // A number is several times faster to look up than a string.
  const auto by_word = CountBy<absl::flat_hash_map<uint64_t, Tally>>(
      rank, source, layout, fold, [](const uint64_t* word) { return *word; });
  Tallies tallies;
  tallies.reserve(by_word.size());
  for (const auto& [word, tally] : by_word) tallies.try_emplace(RawBytes(&word), tally);
  return tallies;
}

// Abseil's hash would not do, because it differs between processes.
int OwnerOf(absl::string_view key, int ranks) {
  uint64_t hash = 0;
  while (!key.empty()) hash = Scramble(hash + ConsumeRaw<uint64_t>(key));
  return static_cast<int>(hash % ranks);
}

// Returns the whole dataset's tallies of the keys that this rank owns.
Tallies MergeOnOwners(Transport& transport, Tallies own, size_t bytes_of_key, int64_t max_rows) {
  std::vector<std::string> messages(transport.ranks());
  for (int64_t i = 0; const auto& [key, tally] : own) {
    MayPauseAt(i++);
    AppendRaw(tally, messages[OwnerOf(key, transport.ranks())].append(key));
  }
  own = Tallies();
  Tallies merged;
  const auto merge = [&](int /*from*/, absl::string_view message) {
    while (!message.empty() && std::ssize(merged) <= max_rows) {
      const absl::string_view key = message.substr(0, bytes_of_key);
      message.remove_prefix(bytes_of_key);
      const auto part = ConsumeRaw<Tally>(message);
      const auto [entry, is_new] = merged.try_emplace(key, part);
      if (is_new) continue;
      Tally& tally = entry->second;
      const int64_t count = tally.first.count + part.first.count;
      // Lower ranks hold earlier rows.
      if (part.rank < tally.rank) tally = part;
      tally.first.count = count;
    }
  };
  Exchange(transport, [&](int to) { return std::move(messages[to]); }, merge);
  return merged;
}

std::vector<DistinctRow> ReturnToHolders(Transport& transport, const Tallies& merged) {
  std::vector<std::string> messages(transport.ranks());
  for (const auto& [key, tally] : merged) AppendRaw(tally.first, messages[tally.rank]);
  std::vector<DistinctRow> rows;
  const auto receive = [&rows](int /*from*/, absl::string_view message) {
    while (!message.empty()) rows.push_back(ConsumeRaw<DistinctRow>(message));
  };
  Exchange(transport, [&](int to) { return std::move(messages[to]); }, receive);
  std::ranges::sort(rows, {}, &DistinctRow::row);
  return rows;
}

}  // namespace

// A table that has just grown is under half full, and its old slots are still there.
int64_t BytesOfDistinctRow(const Schema& schema, std::span<const int> columns) {
  return static_cast<int64_t>((7 * sizeof(Tallies::value_type) / 2) +
                              (2 * KeyLayout(schema, columns).bytes()));
}

std::vector<DistinctRow> FindDistinctRows(Transport& transport, const Shard& source,
                                          std::span<const int> columns,
                                          const Command::Subset::Fold& fold) {
  const KeyLayout layout(source.schema(), columns);
  Tallies own = CountOwnRows(transport.rank(), source, layout, fold);
  if (SumOverRanks(transport, std::ssize(own) > fold.max_rows() ? 1 : 0).total > 0) return {};
  const Tallies merged = MergeOnOwners(transport, std::move(own), layout.bytes(), fold.max_rows());
  if (SumOverRanks(transport, std::ssize(merged)).total > fold.max_rows()) return {};
  return ReturnToHolders(transport, merged);
}

}  // namespace emfold
