#include "server/load/load_memory.h"

#include <algorithm>
#include <functional>
#include <numeric>

#include "server/cluster/footprint.h"
#include "worker/base/scratch_space.h"
#include "worker/load/parser_pool.h"

namespace emfold {
namespace {

constexpr int64_t kMegabyte = int64_t{1} << 20U;

// A rank runs one step at a time, so this much of a step counts as the program's fixed memory.
constexpr int64_t kFreeBytesOfStep = 12 * kMegabyte;

// Memory for each byte of text. A cell of 2 bytes takes 12 once parsed, and one of 20 takes 8.
constexpr double kFirstGuessOfGrowth = 4;

// A piece can take about 20 MB more than its estimate, if all its cells are new labels.
constexpr int64_t kLimitForSlot = 64 * kMegabyte;

}  // namespace

LoadMemory::LoadMemory(MemoryBudget& budget, bool is_one_sequence)
    : limits_(budget.limits()),
      is_one_sequence_(is_one_sequence),
      claim_(budget),
      grower_(&MemoryBudget::Claim::GrowTo),
      to_repartition_(limits_.size()) {}

bool LoadMemory::is_large() const {
  return std::ranges::max(to_repartition_) > kBytesInSlice || ScratchSpace::Current() != nullptr;
}

// Each slot has a builder for each column, and those of a wide table must not outweigh its cells.
int64_t LoadMemory::SlotsFor(int rank, int64_t columns) const {
  const int64_t for_builders = kMegabyte + (to_repartition_[rank] / 16);
  return std::clamp<int64_t>(
      for_builders / (ParserPool::kBytesForColumn * std::max<int64_t>(columns, 1)), 1,
      std::max<int64_t>(limits_[rank] / kLimitForSlot, 2));
}

absl::Status LoadMemory::ClaimToCut(int64_t bytes) {
  cutting_bytes_ = std::max(cutting_bytes_, bytes);
  return ClaimWith(RankBytes(limits_.size()));
}

absl::Status LoadMemory::ClaimForStep(std::span<const Work> step) {
  const double growth = text_bytes_ < kMegabyte / 2
                            ? kFirstGuessOfGrowth
                            : static_cast<double>(parsed_bytes_) / static_cast<double>(text_bytes_);
  RankBytes more(limits_.size(), -kFreeBytesOfStep);
  int64_t to_send = 0;
  for (const Work& work : step) {
    more[work.rank] += work.text_bytes + work.decoder_bytes +
                       static_cast<int64_t>(growth * static_cast<double>(work.text_bytes));
    to_send += work.is_sent ? work.text_bytes : 0;
    text_bytes_ += work.text_bytes;
  }
  for (int64_t& bytes : more) bytes = std::max<int64_t>(bytes, 0);
  // Other loads may run their steps while these texts wait, so the texts are always claimed.
  more[0] += to_send;
  return ClaimWith(std::move(more));
}

absl::Status LoadMemory::ClaimParsed(const Reply& reply, int64_t least_cells) {
  constexpr int64_t kBytesOfCell = sizeof(double) + sizeof(uint32_t);
  to_repartition_.assign(reply.load_bytes().begin(), reply.load_bytes().end());
  parsed_bytes_ = std::reduce(to_repartition_.begin(), to_repartition_.end());
  const int64_t total = std::max(parsed_bytes_, BytesToClaimForRows(kBytesOfCell * least_cells));
  // The rows will be shared out evenly, or if they are one sequence go to rank 0.
  for (int64_t& own : to_repartition_)
    own = std::max(own, is_one_sequence_ ? 0 : total / std::ssize(limits_));
  if (is_one_sequence_) to_repartition_[0] = total;
  return ClaimWith(RankBytes(limits_.size()));
}

void LoadMemory::EndReading() {
  cutting_bytes_ = 0;
  claim_.ShrinkTo(to_repartition_);
}

absl::Status LoadMemory::ClaimForSchema(const SchemaInfo& schema) {
  return ClaimWith(RankBytes(limits_.size(), BytesToRepartitionSchema(schema)));
}

absl::Status LoadMemory::ClaimWith(RankBytes more) {
  std::ranges::transform(more, to_repartition_, more.begin(), std::plus());
  more[0] += cutting_bytes_;
  return grower_(claim_, more, "the dataset, as far as it has been read,");
}

}  // namespace emfold
