#include "worker/load/cut_sequences.h"

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "worker/base/pause.h"
#include "worker/load/row_copies.h"
#include "worker/load/shuffle_plan.h"

namespace emfold {
namespace {

// An observation of the copy.
struct Part {
  // In the shard of the rank that `sends` it.
  Range rows;
  Segment segment;
  int64_t sends = 0;
  int64_t number = 0;
  int64_t rows_before = 0;
};

RowVector<Part> ListParts(const Nesting& sequences, const Command::Subset::Cut& cut) {
  RowVector<Part> parts;
  for (int64_t i = 0; i < sequences.size(); ++i) {
    MayPauseAt(i);
    const Range steps = {.begin = sequences[i].begin + cut.lags(), .end = sequences[i].end};
    const int64_t segments = (steps.end - steps.begin) / cut.steps();
    if (segments < 2) parts.push_back({.rows = sequences[i], .segment = {}});
    for (int64_t k = 0; k < segments && segments >= 2; ++k) {
      const Range own = steps.Part(k, segments);
      parts.push_back({.rows = {.begin = own.begin - cut.lags(), .end = own.end},
                       .segment = {.number = 0, .opens = k == 0, .closes = k + 1 == segments}});
    }
  }
  return parts;
}

struct Totals {
  int64_t observations;
  int64_t rows;
};

Totals NumberParts(Transport& transport, RowVector<Part>& parts) {
  int64_t own_rows = 0;
  int64_t own_segments = 0;
  for (const Part& part : parts) {
    own_rows += part.rows.size();
    own_segments += part.segment.is_whole() ? 0 : 1;
  }
  auto [number, observations] = SumOverRanks(transport, std::ssize(parts));
  auto [rows_before, rows] = SumOverRanks(transport, own_rows);
  int64_t segment = SumOverRanks(transport, own_segments).on_lower_ranks;
  for (Part& part : parts) {
    part.sends = transport.rank();
    part.number = number++;
    part.rows_before = std::exchange(rows_before, rows_before + part.rows.size());
    if (!part.segment.is_whole()) part.segment.number = static_cast<int32_t>(segment++);
  }
  return {.observations = observations, .rows = rows};
}

OwnChunks FindChunks(const RowVector<Part>& parts, const Chunking& chunking, Range chunks) {
  OwnChunks own = {.first = chunks.begin, .edges = {}};
  const int64_t first = parts.empty() ? 0 : parts[0].number;
  for (int64_t chunk = chunks.begin; chunk <= chunks.end; ++chunk) {
    const auto part =
        std::ranges::lower_bound(parts, chunking.FirstStepOf(chunk), {}, &Part::rows_before);
    own.edges.push_back(first + (part - parts.begin()));
  }
  return own;
}

}  // namespace

Shard CutSequences(Transport& transport, const Shard& source, std::span<const int> columns,
                   const Command::Subset::Cut& cut) {
  RowVector<Part> parts = ListParts(*source.groups(), cut);
  const Totals totals = NumberParts(transport, parts);
  const Chunking chunking(totals.rows);
  RowVector<int> owners;
  ShufflePlan::Runs sent(transport.ranks());
  for (const Part& part : parts) {
    owners.push_back(chunking.OwnerOf(part.rows_before, transport.ranks()));
    AddRun(part.rows, sent[owners.back()]);
  }
  parts = ShufflePlan::To(transport, owners).Move(parts);

  Shard::Groups groups;
  ShufflePlan::Runs received(transport.ranks());
  for (const Part& part : parts) {
    groups.rows.Add(static_cast<double>(part.rows.size()));
    groups.segments.push_back(part.segment);
    AddRun(groups.rows[groups.rows.size() - 1], received[part.sends]);
  }
  const ShufflePlan plan(transport, std::move(sent), std::move(received));
  groups.file_rows = plan.Move(source.file_rows());
  EncodedRows rows = CopyRowsAlong(transport, plan, source, columns);
  SchemaInfo schema = DescribeCopy(transport, source.schema(), columns, rows, plan.size());
  schema.set_observations(totals.observations);
  return {std::make_shared<Schema>(std::move(schema)),
          FindChunks(parts, chunking, chunking.ChunksOf(transport.rank(), transport.ranks())),
          std::move(rows), std::move(groups)};
}

}  // namespace emfold
