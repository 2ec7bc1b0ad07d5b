#include "worker/load/grouping.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "worker/base/checksum.h"
#include "worker/base/pause.h"
#include "worker/base/scratch_space.h"

namespace emfold {
namespace {

// The first row and the size of an observation, or of some of its rows.
struct Tally {
  int64_t first_row;
  int64_t steps;
};

// An observation's position is how many steps those before it have. No two have the same.
using Position = int64_t;

// A stretch is some rows of one observation that follow each other in the file. Most files keep a
// sequence's rows together, and then have far fewer stretches than rows.
struct Stretches {
  using Size = uint16_t;

  // In the file.
  RowVector<int64_t> first_rows;
  RowVector<Size> sizes;
  // Of their observations.
  RowVector<Position> positions;
  // Once they have been sent: the ranks that hold their rows.
  RowVector<int> senders;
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
  Arranger(Transport& transport, const Schema& schema, const EncodedRows& parsed, int64_t file_size)
      : transport_(transport),
        schema_(schema),
        parsed_(parsed),
        file_size_(file_size),
        chunking_(schema.steps(), Vocabulary(schema)) {}

  // Where sequences interleave, every row is a stretch. These arrays can then outweigh the data, so
  // each is freed early.
  Arrangement Arrange(RowOrigins origins) {
    Stretches stretches = schema_.is_grouped() ? LocateGroupedRows(std::move(origins))
                                               : LocateLoneRows(std::move(origins.file_rows));
    ShufflePlan::Runs sent = SendToOwners(stretches);
    RowVector<int64_t> order = SortedIndices(stretches.sizes.size(), [&](int64_t a, int64_t b) {
      return std::tie(stretches.positions[a], stretches.first_rows[a]) <
             std::tie(stretches.positions[b], stretches.first_rows[b]);
    });
    Shard::Groups groups;
    if (schema_.is_grouped()) groups.rows = FindGroups(stretches, order);
    OwnChunks chunks = FindChunks(Gather(std::exchange(stretches.positions, {}), order));
    if (schema_.is_grouped() || schema_.rows() != file_size_)
      groups.file_rows = ListFileRows(stretches, order);
    return {
        .shuffle = {transport_, std::move(sent), PlaceRows(std::move(stretches), std::move(order))},
        .chunks = std::move(chunks),
        .groups = std::move(groups),
        .observations = observations_};
  }

 private:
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

  int64_t StepsOf(int64_t row) const {
    int64_t steps = 1;
    for (const Nesting& list : parsed_.lists) steps += list[row].size();
    return steps;
  }

  // For rows that are each an observation.
  Stretches LocateLoneRows(RowVector<int64_t> file_rows) {
    RowVector<Tally> tallies;
    tallies.reserve(file_rows.size());
    for (int64_t row = 0; row < std::ssize(file_rows); ++row) {
      MayPauseAt(row);
      tallies.push_back({.first_row = file_rows[row], .steps = StepsOf(row)});
    }
    return {.first_rows = std::move(file_rows),
            .sizes = RowVector<Stretches::Size>(tallies.size(), 1),
            .positions = PlaceObservations(tallies)};
  }

  Stretches LocateGroupedRows(RowOrigins origins) {
    const int64_t rows = std::ssize(origins.file_rows);
    const std::string& group_by = schema_.options().group_by();
    const int ids = group_by.empty() ? -1 : schema_.IndexOf(group_by);
    const auto id_of = [&](int64_t row) {
      if (origins.groups.size() > 0) return std::string(origins.groups[row]);
      return ids < 0 ? "" : parsed_.columns[ids].Spelling(schema_[ids], row);
    };
    Stretches stretches;
    stretches.first_rows.reserve(rows);
    stretches.sizes.reserve(rows);
    GroupCounter counter(rows);
    std::string id;
    Tally tally = {};
    Stretches::Size size = 0;
    const auto end_stretch = [&] {
      if (size == 0) return;
      counter.Add(id, tally);
      stretches.first_rows.push_back(tally.first_row);
      stretches.sizes.push_back(std::exchange(size, 0));
    };
    for (int64_t row = 0; row < rows; ++row) {
      MayPauseAt(row);
      std::string next_id = id_of(row);
      if (next_id != id || origins.file_rows[row] != tally.first_row + size ||
          size == std::numeric_limits<Stretches::Size>::max())
        end_stretch();
      if (size == 0) {
        id = std::move(next_id);
        tally = {.first_row = origins.file_rows[row], .steps = 0};
      }
      tally.steps += StepsOf(row);
      ++size;
    }
    end_stretch();
    // Assigning would keep the texts' buffer.
    std::exchange(origins, {});
    stretches.positions = counter.PositionsOfEntries(LocateGroups(counter));
    return stretches;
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
    const Range file = {.begin = 0, .end = file_size_};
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

  // Replaces this rank's stretches with those that it owns, and returns the rows that it must send.
  ShufflePlan::Runs SendToOwners(Stretches& stretches) const {
    ShufflePlan::Runs sent(transport_.ranks());
    RowVector<int> owners(stretches.sizes.size());
    for (int64_t i = 0, row = 0; i < std::ssize(owners); row += stretches.sizes[i++]) {
      MayPauseAt(i);
      owners[i] = chunking_.OwnerOf(stretches.positions[i], transport_.ranks());
      AddRun({.begin = row, .end = row + stretches.sizes[i]}, sent[owners[i]]);
    }
    const ShufflePlan to_owners = ShufflePlan::To(transport_, std::exchange(owners, {}));
    const size_t own = stretches.sizes.size();
    stretches.first_rows = to_owners.Move(stretches.first_rows);
    stretches.sizes = to_owners.Move(stretches.sizes);
    stretches.positions = to_owners.Move(stretches.positions);
    stretches.senders = to_owners.Move(RowVector<int>(own, transport_.rank()));
    return sent;
  }

  static Nesting FindGroups(const Stretches& stretches, std::span<const int64_t> order) {
    Nesting groups;
    for (int64_t k = 0, rows = 0; k < std::ssize(order); ++k) {
      MayPauseAt(k);
      rows += stretches.sizes[order[k]];
      if (k + 1 == std::ssize(order) ||
          stretches.positions[order[k + 1]] != stretches.positions[order[k]])
        groups.Add(static_cast<double>(std::exchange(rows, 0)));
    }
    return groups;
  }

  // Takes the stretches' positions, in order.
  OwnChunks FindChunks(RowVector<Position> positions) {
    positions.erase(std::ranges::unique(positions).begin(), positions.end());
    const PrefixSum count = SumOverRanks(transport_, std::ssize(positions));
    observations_ = count.total;
    const Range chunks = chunking_.ChunksOf(transport_.rank(), transport_.ranks());
    OwnChunks own = {.first = chunks.begin, .edges = {}};
    for (int64_t chunk = chunks.begin; chunk <= chunks.end; ++chunk) {
      const auto first = std::ranges::lower_bound(positions, chunking_.FirstStepOf(chunk));
      own.edges.push_back(count.on_lower_ranks + (first - positions.begin()));
    }
    return own;
  }

  static RowVector<int64_t> ListFileRows(const Stretches& stretches,
                                         std::span<const int64_t> order) {
    RowVector<int64_t> file_rows;
    file_rows.reserve(std::accumulate(stretches.sizes.begin(), stretches.sizes.end(), size_t{0}));
    for (const int64_t i : order) {
      const int64_t end = stretches.first_rows[i] + stretches.sizes[i];
      for (int64_t row = stretches.first_rows[i]; row < end; ++row) {
        MayPauseAt(std::ssize(file_rows));
        file_rows.push_back(row);
      }
    }
    return file_rows;
  }

  // Returns where in the shard each rank's rows will go.
  ShufflePlan::Runs PlaceRows(Stretches stretches, RowVector<int64_t> order) const {
    RowVector<int64_t> starts = std::move(stretches.first_rows);
    for (int64_t k = 0, row = 0; k < std::ssize(order); row += stretches.sizes[order[k++]]) {
      MayPauseAt(k);
      starts[order[k]] = row;
    }
    order = RowVector<int64_t>();
    ShufflePlan::Runs received(transport_.ranks());
    for (int64_t i = 0; i < std::ssize(starts); ++i) {
      MayPauseAt(i);
      AddRun({.begin = starts[i], .end = starts[i] + stretches.sizes[i]},
             received[stretches.senders[i]]);
    }
    return received;
  }

  Transport& transport_;
  const Schema& schema_;
  const EncodedRows& parsed_;
  int64_t file_size_;
  Chunking chunking_;
  int64_t observations_ = 0;
};

}  // namespace

Arrangement ArrangeObservations(Transport& transport, const Schema& schema,
                                const EncodedRows& parsed, RowOrigins origins) {
  Arranger arranger(transport, schema, parsed, origins.file_size);
  return arranger.Arrange(std::move(origins));
}

int64_t BytesToArrange(const v1::ReadOptions& options, bool has_lists, int64_t rows, int64_t groups,
                       int ranks) {
  // At worst each row is a stretch, with a number and a position before the move and after it.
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
