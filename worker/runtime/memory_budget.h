#ifndef EMFOLD_WORKER_RUNTIME_MEMORY_BUDGET_H_
#define EMFOLD_WORKER_RUNTIME_MEMORY_BUDGET_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"

namespace emfold {

// A figure for each rank.
using RankBytes = std::vector<int64_t>;

// Rank 0's account of every rank's memory. Whatever is about to take much claims it first.
// Only whoever has the cluster may claim, but any thread may read the figures.
class MemoryBudget {
 public:
  // What could be given up to make room.
  class Cache {
   public:
    virtual ~Cache() = default;
    virtual int64_t IdleBytes(int rank) const = 0;
    // Returns whether there was anything.
    virtual bool EvictOne() = 0;
  };

  // Memory that is spoken for until this object goes.
  class Claim {
   public:
    explicit Claim(MemoryBudget& budget) : budget_(budget), bytes_(budget.limits_.size()) {}
    Claim(Claim&& other) noexcept
        : budget_(other.budget_), bytes_(std::exchange(other.bytes_, {})) {}
    ~Claim() { Set(RankBytes(bytes_.size())); }

    const RankBytes& bytes() const { return bytes_; }
    // Ranks past the end of `wanted` need no more. `what` is the subject of the refusal.
    absl::Status GrowTo(RankBytes wanted, absl::string_view what);
    void ShrinkTo(RankBytes wanted);

   private:
    void Set(RankBytes bytes);

    MemoryBudget& budget_;
    RankBytes bytes_;
  };

  explicit MemoryBudget(RankBytes limits) : limits_(std::move(limits)), claimed_(limits_.size()) {}

  // May be null.
  void set_cache(Cache* cache) { cache_ = cache; }
  const RankBytes& limits() const { return limits_; }
  RankBytes claimed() const;

  // For after the refused party has let go of everything: whether the status is a refusal that
  // would not have come without the claims that remain, but for those that it would make too.
  bool WasCrowdedOut(const absl::Status& status,
                     absl::FunctionRef<int64_t(int rank)> shared_bytes) const;

 private:
  absl::Status MakeRoom(const RankBytes& held, const RankBytes& wanted, absl::string_view what);
  int64_t BytesInUse(int rank) const;

  const RankBytes limits_;
  Cache* cache_ = nullptr;
  mutable absl::Mutex mutex_;
  RankBytes claimed_ ABSL_GUARDED_BY(mutex_);
  // Of the latest refusal.
  int short_rank_ = 0;
  int64_t shortfall_ = 0;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_RUNTIME_MEMORY_BUDGET_H_
