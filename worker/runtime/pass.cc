#include "worker/runtime/pass.h"

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include "proto/support/status.h"
#include "worker/base/out_of_memory.h"

namespace emfold {
namespace {

// Below this many steps times statistics, waking a thread costs more than it saves.
constexpr int64_t kWorkWorthSharing = 500'000;

// Several parts for each thread even out their speeds.
constexpr int64_t kPartsPerThread = 8;

absl::Status RunChunks(const Pass& pass, const OwnChunks& chunking, Range chunks, int thread,
                       TreeSum& sum) {
  for (int64_t chunk = chunks.begin; chunk < chunks.end; ++chunk) {
    std::vector<double> result(pass.size());
    EMFOLD_RETURN_IF_ERROR(pass.Run(chunking.ObservationsOf(chunk), thread, result));
    sum.Add({.chunks = {.begin = chunk, .end = chunk + 1}, .values = std::move(result)});
  }
  return absl::OkStatus();
}

}  // namespace

void Pass::Combine(std::span<double> left, std::span<const double> right) const {
  std::ranges::transform(left, right, left.begin(), std::plus());
}

TreeSum Pass::NewSum() const {
  return TreeSum([this](auto left, auto right) { Combine(left, right); });
}

absl::Status RunPass(const Pass& pass, const Shard& shard, ThreadPool& pool, TreeSum& sum) {
  const OwnChunks& chunking = shard.chunks();
  const Range chunks = chunking.all();
  if (pool.threads() == 1 || shard.steps() * pass.size() < kWorkWorthSharing) {
    return RunChunks(pass, chunking, chunks, 0, sum);
  }
  const auto parts = static_cast<int>(std::min(chunks.size(), pool.threads() * kPartsPerThread));
  std::vector<TreeSum> sums(parts, pass.NewSum());
  std::vector<absl::Status> outcomes(parts);
  pool.ParallelFor(parts, [&](int part, int thread) {
    outcomes[part] = CatchOutOfMemory(
        [&] { return RunChunks(pass, chunking, chunks.Part(part, parts), thread, sums[part]); });
  });
  for (int part = 0; part < parts; ++part) {
    EMFOLD_RETURN_IF_ERROR(outcomes[part]);
    for (TreeSum::Subtree& subtree : std::move(sums[part]).Release()) sum.Add(std::move(subtree));
  }
  return absl::OkStatus();
}

}  // namespace emfold
