#include "worker/runtime/pass.h"

#include <algorithm>
#include <functional>
#include <thread>
#include <utility>
#include <vector>

#include "proto/support/status.h"
#include "worker/base/stopwatch.h"
#include "worker/base/strand.h"

namespace emfold {
namespace {

// Below this many steps times statistics, waking a thread costs more than it saves.
constexpr int64_t kWorkWorthSharing = 500'000;

// Several parts for each thread even out their speeds, but one thread has to add their results.
constexpr int64_t kPartsPerThread = 16;
constexpr int64_t kValuesPerThread = int64_t{1} << 20U;

// When every core is busy, a thread that has a call to answer would otherwise wait for the rest of
// a time slice, several times over.
constexpr double kSecondsBetweenYields = 2e-4;

absl::Status RunChunks(const Pass& pass, const OwnChunks& chunking, Range chunks, int thread,
                       TreeSum& sum) {
  Stopwatch since_yield;
  for (int64_t chunk = chunks.begin; chunk < chunks.end; ++chunk) {
    if (since_yield.Seconds() > kSecondsBetweenYields) {
      std::this_thread::yield();
      since_yield.Lap();
    }
    Strand::PausePoint();
    AlignedVector<double> result = sum.Zeros(pass.size());
    EMFOLD_RETURN_IF_ERROR(pass.Run(chunking.ObservationsOf(chunk), thread, result));
    sum.Add({.chunks = {.begin = chunk, .end = chunk + 1}, .values = std::move(result)});
  }
  return absl::OkStatus();
}

}  // namespace

void Pass::Combine(std::span<double> left, std::span<const double> right) const {
  AddInto(left, right);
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
  const int64_t per_thread =
      std::clamp<int64_t>(kValuesPerThread / pass.size(), 1, kPartsPerThread);
  const auto parts = static_cast<int>(std::min(chunks.size(), pool.threads() * per_thread));
  std::vector<std::vector<TreeSum::Subtree>> subtrees(parts);
  std::vector<absl::Status> outcomes(parts);
  pool.ParallelFor(parts, [&](int part, int thread) {
    TreeSum own = pass.NewSum();
    outcomes[part] = RunChunks(pass, chunking, chunks.Part(part, parts), thread, own);
    subtrees[part] = own.Release();
  });
  for (int part = 0; part < parts; ++part) {
    EMFOLD_RETURN_IF_ERROR(outcomes[part]);
    for (TreeSum::Subtree& subtree : subtrees[part]) sum.Add(std::move(subtree));
  }
  return absl::OkStatus();
}

}  // namespace emfold
