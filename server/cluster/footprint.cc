#include "server/cluster/footprint.h"

#include <algorithm>
#include <string>
#include <vector>

#include "server/cluster/resident_dataset.h"
#include "worker/base/scratch_space.h"
#include "worker/load/distinct_rows.h"
#include "worker/load/grouping.h"
#include "worker/load/subset.h"

namespace emfold {
namespace {

constexpr double kBytesOfRowNumber = sizeof(int64_t);
// A length and a start.
constexpr double kBytesOfNesting = sizeof(double) + sizeof(int64_t);

// There are four copies: the command, the rank's own copy of that, the draft and the result. Two
// are short-lived, and while they are small the command runs in one slice, so they count as part of
// the program's fixed memory.
int64_t WithCopies(int64_t bytes_of_schema) {
  return std::max(2 * bytes_of_schema, (4 * bytes_of_schema) - kBytesInSlice);
}

int64_t BytesOfInfo(const ColumnInfo& info) {
  constexpr int64_t kBytesOfColumn = 640;
  // Each label takes a string, a pointer to the string, and a count.
  constexpr int64_t kBytesOfLabel = 64;
  int64_t bytes = kBytesOfColumn;
  for (const std::string& label : info.labels()) bytes += kBytesOfLabel + std::ssize(label);
  return bytes;
}

double BytesOfViews(const ColumnInfo& info) {
  const bool has_numbers = EncodedColumn::HasNumbers(info) || IsBoolean(info);
  return static_cast<double>(info.column().cells() *
                             ((has_numbers ? sizeof(double) : 0) +
                              (EncodedColumn::HasCodes(info) ? sizeof(uint32_t) : 0)));
}

// Estimates the length of the texts from the example cells in the ColumnInfo.
double GuessBytesOfTexts(const ColumnInfo& info) {
  const v1::Column& column = info.column();
  const size_t length =
      std::max(column.first_text().text().size(), column.greatest().text().size());
  const int arrays = (EncodedColumn::HasSpellings(info) ? 1 : 0) + (info.has_originals() ? 1 : 0);
  return static_cast<double>(arrays * column.cells() * (sizeof(int64_t) + length));
}

double TotalBytes(const ResidentDataset& dataset) {
  double bytes = 0;
  for (const v1::ShardSize& shard : dataset.shards()) bytes += static_cast<double>(shard.bytes());
  return bytes;
}

// The actual memory of a dataset's texts and the guess of GuessBytesOfTexts, whose ratio corrects
// further guesses.
struct TextBytes {
  double actual;
  double guessed = 0;

  explicit TextBytes(const ResidentDataset& dataset) : actual(TotalBytes(dataset)) {
    const Schema& schema = *dataset.schema();
    const auto rows = static_cast<double>(schema.rows());
    for (const ColumnInfo& info : schema.info().columns()) {
      actual -= BytesOfViews(info);
      guessed += GuessBytesOfTexts(info);
    }
    actual -= kBytesOfNesting * rows * static_cast<double>(schema.lists().size());
    if (schema.is_grouped()) {
      actual -= (kBytesOfRowNumber * rows) +
                (kBytesOfNesting * static_cast<double>(schema.observations()));
    }
    actual = guessed > 0 ? std::max(actual, 0.0) : 0;
  }
};

// The columns of a new dataset, over all the ranks.
struct Copy {
  double bytes = 0;
  double widest = 0;
  int64_t of_schema = 0;
  bool has_lists = false;

  void Add(const ColumnInfo& info, double bytes_of_texts) {
    const double of_column = BytesOfViews(info) + bytes_of_texts;
    bytes += of_column;
    widest = std::max(widest, of_column);
    of_schema += BytesOfInfo(info);
    has_lists = has_lists || info.column().has_list();
  }

  // The memory on a rank that has this share of the rows.
  int64_t BytesOnRank(double share, const v1::ReadOptions& options, int64_t rows, int64_t groups,
                      int ranks) const {
    const auto part = [share](auto whole) {
      return static_cast<int64_t>(share * static_cast<double>(whole));
    };
    const int64_t to_arrange = BytesToArrange(options, has_lists, part(rows), part(groups), ranks);
    // On one rank, rows that need no arranging stay where they are copied to.
    const bool moves = ranks > 1 || to_arrange > 0;
    return BytesToClaimForRows(part(bytes + (moves ? widest : 0))) + to_arrange +
           WithCopies(of_schema);
  }
};

// All the distinct rows may first occur on one rank.
RankBytes BytesToFold(const ResidentDataset& source, const Command::Subset& which,
                      const Copy& copy) {
  const Schema& schema = *source.schema();
  const int64_t of_row = std::max(
      BytesOfDistinctRow(schema, ColumnsOfSubset(schema, which)),
      static_cast<int64_t>((copy.bytes + copy.widest) / static_cast<double>(schema.rows())) +
          int64_t{sizeof(DistinctRow) + sizeof(Range) + (2 * sizeof(double))});
  RankBytes bytes;
  for (const v1::ShardSize& shard : source.shards()) {
    bytes.push_back((of_row * std::min(shard.rows(), which.fold().max_rows())) +
                    WithCopies(copy.of_schema));
  }
  return bytes;
}

// The rows go straight to their new ranks, which get about even shares.
RankBytes BytesToCut(const ResidentDataset& source, const Command::Subset::Cut& cut,
                     const Copy& copy) {
  constexpr double kBytesOfPart = 160;
  const auto rows = static_cast<double>(source.schema()->rows());
  const double segments = rows / static_cast<double>(cut.steps());
  const double bytes =
      ((copy.bytes + (kBytesOfRowNumber * rows)) * (1 + (segments * cut.lags() / rows))) +
      (kBytesOfPart * (segments + static_cast<double>(source.schema()->observations())));
  const size_t ranks = source.shards().size();
  const auto of_one_rank = static_cast<int64_t>(bytes / static_cast<double>(ranks));
  RankBytes claim(ranks, BytesToClaimForRows(of_one_rank) + WithCopies(copy.of_schema));
  return claim;
}

RankBytes BytesToGatherStrata(const ResidentDataset& source, const Command::Subset::Strata& strata,
                              const Copy& copy) {
  // Its stratum, its rank, its two positions and its run, on the way out and on the way in.
  constexpr double kBytesOfRow = 48;
  const auto rows = static_cast<double>(source.schema()->rows());
  RankBytes bytes;
  for (const v1::ShardSize& shard : source.shards()) {
    const double share = strata.shares(shard.rank());
    const double of_rows = (share * (copy.bytes + (kBytesOfRow * rows))) +
                           (kBytesOfRow * static_cast<double>(shard.rows()));
    bytes.push_back(BytesToClaimForRows(static_cast<int64_t>(of_rows)) +
                    WithCopies(copy.of_schema));
  }
  return bytes;
}

}  // namespace

int64_t BytesToRepartitionSchema(const SchemaInfo& schema) {
  int64_t bytes = 0;
  for (const ColumnInfo& info : schema.columns()) bytes += BytesOfInfo(info);
  return WithCopies(bytes);
}

RankBytes BytesToTakeSubset(const ResidentDataset& source, const Command::Subset& which) {
  const Schema& schema = *source.schema();
  const int ranks = static_cast<int>(source.shards().size());
  const TextBytes texts(source);
  Copy copy;
  for (const int j : ColumnsOfSubset(schema, which)) {
    const double guess = GuessBytesOfTexts(schema[j]);
    copy.Add(schema[j], guess > 0 ? guess * texts.actual / texts.guessed : 0);
  }
  if (which.has_fold()) return BytesToFold(source, which, copy);
  if (which.has_strata()) return BytesToGatherStrata(source, which.strata(), copy);
  if (which.has_cut()) return BytesToCut(source, which.cut(), copy);
  const bool repeats = !which.frequencies().empty();
  const double chosen =
      which.stride() > 0 ? 1 / static_cast<double>(which.stride()) : which.to() - which.from();
  const double fraction = repeats ? which.mean_frequency() : chosen;
  // Each row's place in the file, the runs of rows to copy, and a mark for empty rows.
  const double of_row = kBytesOfRowNumber + ((repeats ? 1 : 1 - fraction) * sizeof(Range)) +
                        (schema.info().empty_rows() > 0 ? sizeof(double) : 0);
  copy.bytes += of_row * static_cast<double>(schema.rows());
  const double total = std::max(TotalBytes(source), 1.0);
  RankBytes bytes;
  for (const v1::ShardSize& shard : source.shards()) {
    bytes.push_back(copy.BytesOnRank(fraction * static_cast<double>(shard.bytes()) / total,
                                     schema.options(), schema.rows(), schema.observations(),
                                     ranks));
  }
  return bytes;
}

RankBytes BytesToConcatenate(std::span<const Resident> parts, const SchemaInfo& whole) {
  const int ranks = static_cast<int>(parts[0]->shards().size());
  double actual = 0;
  double guessed = 0;
  double total = 0;
  int64_t observations = 0;
  std::vector<double> held(ranks);
  for (const Resident& part : parts) {
    const TextBytes texts(*part);
    actual += texts.actual;
    guessed += texts.guessed;
    total += TotalBytes(*part);
    observations += part->schema()->observations();
    for (const v1::ShardSize& shard : part->shards())
      held[shard.rank()] += static_cast<double>(shard.bytes());
  }
  // A column may pass the limit on labels, and so need texts, only once the parts are joined.
  const double correction = guessed > 0 ? actual / guessed : 1;
  Copy copy;
  for (const ColumnInfo& info : whole.columns())
    copy.Add(info, correction * GuessBytesOfTexts(info));
  const double even_share = whole.options().one_sequence() ? 0 : 1.0 / ranks;
  RankBytes bytes;
  for (const double own : held) {
    bytes.push_back(copy.BytesOnRank(std::max(own / std::max(total, 1.0), even_share),
                                     whole.options(), whole.rows(), observations, ranks));
  }
  return bytes;
}

RankBytes BytesToRestore(const SchemaInfo& schema, int64_t bytes_of_shards, int ranks) {
  Copy copy;
  for (const ColumnInfo& info : schema.columns()) copy.Add(info, GuessBytesOfTexts(info));
  copy.bytes = static_cast<double>(bytes_of_shards);
  const auto with_share = [&](double share) {
    return copy.BytesOnRank(share, schema.options(), schema.rows(), schema.observations(), ranks);
  };
  RankBytes bytes(ranks, with_share(1.0 / ranks));
  if (schema.options().one_sequence()) bytes[0] = with_share(1);
  return bytes;
}

}  // namespace emfold
