#include "worker/load/grouping.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "worker/base/checksum.h"
#include "worker/base/pause.h"
#include "worker/base/scratch_space.h"
#include "worker/data/time_order.h"

namespace emfold {
namespace {

// The first row and the size of an observation, or of some of its rows.
struct Tally {
  int64_t first_row;
  int64_t steps;
};

// An observation's position is how many steps those before it have. No two have the same.
using Position = int64_t;

// The rows that a rank has received.
struct Arrivals {
  RowVector<Position> positions;
  RowVector<int64_t> file_rows;
  // Their indices, in the order in which the shard will keep them.
  RowVector<int64_t> order;
};

template <typename T>
RowVector<T> Gather(const RowVector<T>& values, std::span<const int64_t> indices) {
  RowVector<T> gathered;
  gathered.reserve(indices.size());
  for (const int64_t index : indices) {
    MayPauseAt(std::ssize(gathered));
    gathered.push_back(values[index]);
  }
  return gathered;
}

template <typename Less>
RowVector<int64_t> SortedIndices(size_t size, Less less) {
  RowVector<int64_t> indices(size);
  std::iota(indices.begin(), indices.end(), 0);
  int64_t comparisons = 0;
  const auto pausing = [&](int64_t a, int64_t b) {
    MayPauseAt(++comparisons);
    return less(a, b);
  };
  if (!std::ranges::is_sorted(indices, pausing)) std::ranges::sort(indices, pausing);
  return indices;
}

// Adds up tallies by id.
class GroupCounter {
 public:
  explicit GroupCounter(size_t entries) { group_of_entry_.reserve(entries); }

  void Add(absl::string_view id, Tally tally) {
    MayPauseAt(std::ssize(group_of_entry_));
    const auto [entry, is_new] = index_of_.try_emplace(id, totals_.size());
    group_of_entry_.push_back(entry->second);
    if (is_new) {
      ids_.Add(id);
      totals_.push_back(tally);
      return;
    }
    Tally& total = totals_[entry->second];
    total.first_row = std::min(total.first_row, tally.first_row);
    total.steps += tally.steps;
  }

  const RowTexts& ids() const { return ids_; }
  const RowVector<Tally>& totals() const { return totals_; }
  // Given a position for each total, returns the position for each tally that was added.
  RowVector<Position> PositionsOfEntries(const RowVector<Position>& of_totals) const {
    return Gather(of_totals, group_of_entry_);
  }

 private:
  absl::flat_hash_map<std::string, int64_t> index_of_;
  RowTexts ids_;
  RowVector<Tally> totals_;
  RowVector<int64_t> group_of_entry_;
};

class Arranger {
 public:
  Arranger(Transport& transport, const Schema& schema, const EncodedRows& parsed,
           const RowOrigins& origins)
      : transport_(transport),
        schema_(schema),
        parsed_(parsed),
        origins_(origins),
        chunking_(schema.steps(), Vocabulary(schema)) {}

  // These arrays have an entry for each row and can outweigh the data, so each is freed early.
  Arrangement Arrange() {
    Arrivals rows = {.positions = LocateRows(origins_.file_rows)};
    const ShufflePlan arrival = ShufflePlan::To(transport_, OwnersOf(rows.positions));
    rows.positions = arrival.Move(rows.positions);
    rows.file_rows = arrival.Move(origins_.file_rows);
    rows.order = Sort(arrival, rows);
    Shard::Groups groups = {.rows = FindGroups(rows)};
    OwnChunks chunks = FindChunks(rows, groups.rows);
    rows.positions = RowVector<Position>();
    if (schema_.is_grouped() || schema_.rows() != origins_.file_size)
      groups.file_rows = Gather(rows.file_rows, rows.order);
    RowVector<int64_t> destinations = std::move(rows.file_rows);
    for (int64_t i = 0; i < std::ssize(rows.order); ++i) {
      MayPauseAt(i);
      destinations[rows.order[i]] = i;
    }
    rows.order = RowVector<int64_t>();
    return {.shuffle = arrival.Reordered(destinations),
            .chunks = std::move(chunks),
            .groups = std::move(groups),
            .observations = observations_};
  }

 private:
  RowVector<int> OwnersOf(const RowVector<Position>& positions) const {
    RowVector<int> owners;
    owners.reserve(positions.size());
    for (const Position position : positions) {
      MayPauseAt(std::ssize(owners));
      owners.push_back(chunking_.OwnerOf(position, transport_.ranks()));
    }
    return owners;
  }
  // The most labels that a model of steps is likely to count.
  static int64_t Vocabulary(const Schema& schema) {
    int64_t most = 0;
    for (const ColumnInfo& info : schema.info().columns()) {
      const v1::Column& column = info.column();
      const bool shapes = column.name() == schema.options().group_by() ||
                          column.name() == schema.options().order_by();
      if (column.has_list() || (schema.is_grouped() && column.has_first_text() && !shapes)) {
        most = std::max<int64_t>(most, column.category_count());
      }
    }
    return most;
  }

  RowVector<Position> LocateRows(std::span<const int64_t> file_rows) {
    RowVector<Tally> tallies;
    GroupCounter counter(schema_.is_grouped() ? file_rows.size() : 0);
    if (!schema_.is_grouped()) tallies.reserve(file_rows.size());
    const std::string& group_by = schema_.options().group_by();
    const int ids = group_by.empty() ? -1 : schema_.IndexOf(group_by);
    for (int64_t row = 0; row < std::ssize(file_rows); ++row) {
      Tally tally = {.first_row = file_rows[row], .steps = 1};
      for (const Nesting& list : parsed_.lists) tally.steps += list[row].size();
      if (origins_.groups.size() > 0) {
        counter.Add(origins_.groups[row], tally);
      } else if (schema_.is_grouped()) {
        counter.Add(ids < 0 ? "" : parsed_.columns[ids].Spelling(schema_[ids], row), tally);
      } else {
        MayPauseAt(row);
        tallies.push_back(tally);
      }
    }
    return schema_.is_grouped() ? counter.PositionsOfEntries(LocateGroups(counter))
                                : PlaceObservations(tallies);
  }

  // Sends each id to the one rank that owns it, which adds up the tallies of that id from all the
  // ranks.
  RowVector<Position> LocateGroups(const GroupCounter& own) {
    RowVector<int> id_owners(own.ids().size());
    for (int64_t i = 0; i < own.ids().size(); ++i) {
      MayPauseAt(i);
      // Abseil's hash differs between processes.
      id_owners[i] = static_cast<int>(Checksum(own.ids()[i]) % transport_.ranks());
    }
    const ShufflePlan to_id_owners = ShufflePlan::To(transport_, id_owners);
    const RowTexts ids = to_id_owners.Move(own.ids());
    GroupCounter kept(ids.size());
    for (int64_t i = 0; const Tally tally : to_id_owners.Move(own.totals()))
      kept.Add(ids[i++], tally);
    return to_id_owners.Reversed().Move(kept.PositionsOfEntries(PlaceObservations(kept.totals())));
  }

  // Places observations, given their complete tallies. Each rank places those that first appear
  // in its share of the file.
  RowVector<Position> PlaceObservations(const RowVector<Tally>& observations) {
    RowVector<int> placing_ranks;
    placing_ranks.reserve(observations.size());
    const Range file = {.begin = 0, .end = origins_.file_size};
    for (const Tally tally : observations)
      placing_ranks.push_back(file.PartOf(tally.first_row, transport_.ranks()));
    const ShufflePlan to_placing_ranks = ShufflePlan::To(transport_, placing_ranks);
    const RowVector<Tally> own = to_placing_ranks.Move(observations);
    int64_t steps = 0;
    for (const Tally tally : own) steps += tally.steps;
    Position next = SumOverRanks(transport_, steps).on_lower_ranks;
    RowVector<Position> positions(own.size());
    const auto is_earlier = [&own](int64_t a, int64_t b) {
      return own[a].first_row < own[b].first_row;
    };
    for (int64_t placed = 0; const int64_t i : SortedIndices(own.size(), is_earlier)) {
      MayPauseAt(placed++);
      positions[i] = next;
      next += own[i].steps;
    }
    return to_placing_ranks.Reversed().Move(positions);
  }

  // Returns the order of the received rows: by observation, then by time, then as in the file.
  RowVector<int64_t> Sort(const ShufflePlan& arrival, const Arrivals& rows) const {
    const auto sort_by = [&rows](auto time_of) {
      const auto key = [&](int64_t i) {
        return std::tuple(rows.positions[i], time_of(i), rows.file_rows[i]);
      };
      return SortedIndices(rows.file_rows.size(),
                           [&](int64_t a, int64_t b) { return key(a) < key(b); });
    };
    if (schema_.options().order_by().empty()) return sort_by([](int64_t /*row*/) { return 0; });
    const TimeOrder order(schema_);
    const EncodedColumn& column = parsed_.columns[schema_.IndexOf(schema_.options().order_by())];
    RowVector<SortKey> sort_keys(std::max(column.numbers.size(), column.codes.size()));
    for (int64_t row = 0; row < std::ssize(sort_keys); ++row) {
      MayPauseAt(row);
      sort_keys[row] = order.SortKeyOf(column, row);
    }
    sort_keys = arrival.Move(sort_keys);
    return sort_by([&sort_keys](int64_t row) { return sort_keys[row]; });
  }

  OwnChunks FindChunks(const Arrivals& rows, const Nesting& groups) {
    const auto observations_before = [&](int64_t row) -> int64_t {
      return schema_.is_grouped()
                 ? std::ranges::lower_bound(groups.starts, row) - groups.starts.begin()
                 : row;
    };
    const PrefixSum count = SumOverRanks(transport_, observations_before(std::ssize(rows.order)));
    observations_ = count.total;
    const Range chunks = chunking_.ChunksOf(transport_.rank(), transport_.ranks());
    OwnChunks own = {.first = chunks.begin, .edges = {}};
    for (int64_t chunk = chunks.begin; chunk <= chunks.end; ++chunk) {
      const auto first = std::ranges::lower_bound(rows.order, chunking_.FirstStepOf(chunk), {},
                                                  [&](int64_t row) { return rows.positions[row]; });
      own.edges.push_back(count.on_lower_ranks + observations_before(first - rows.order.begin()));
    }
    return own;
  }

  Nesting FindGroups(const Arrivals& rows) const {
    const auto observation_at = [&](int64_t i) { return rows.positions[rows.order[i]]; };
    const int64_t size = std::ssize(rows.order);
    Nesting groups;
    for (int64_t end = 1; schema_.is_grouped() && end <= size; ++end) {
      MayPauseAt(end);
      if (end == size || observation_at(end) != observation_at(end - 1))
        groups.Add(static_cast<double>(end - groups.starts.back()));
    }
    return groups;
  }

  Transport& transport_;
  const Schema& schema_;
  const EncodedRows& parsed_;
  const RowOrigins& origins_;
  Chunking chunking_;
  int64_t observations_ = 0;
};

}  // namespace

Arrangement ArrangeObservations(Transport& transport, const Schema& schema,
                                const EncodedRows& parsed, const RowOrigins& origins) {
  return Arranger(transport, schema, parsed, origins).Arrange();
}

int64_t BytesToArrange(const v1::ReadOptions& options, bool has_lists, int64_t rows, int64_t groups,
                       int ranks) {
  // Each row has its number and its position, before the move and after it.
  constexpr int64_t kBytesForRow = 48;
  // Rows that lie apart in the file each add a run to the ShufflePlan, on sender and receiver.
  constexpr int64_t kBytesToSendRow = 24;
  constexpr int64_t kBytesForTime = 32;
  // An entry in two GroupCounters, or for a row of lists a tally and a position on two ranks.
  constexpr int64_t kBytesForGroup = 256;
  constexpr int64_t kBytesToNumberRow = 40;
  if (!IsGrouped(options))
    return has_lists ? BytesToClaimForRows(rows * (kBytesForRow + kBytesToNumberRow)) : 0;
  return BytesToClaimForRows(rows * (kBytesForRow + (ranks > 1 ? kBytesToSendRow : 0) +
                                     (options.order_by().empty() ? 0 : kBytesForTime))) +
         (groups * kBytesForGroup);
}

}  // namespace emfold
