#include "worker/runtime/memory_budget.h"

#include <algorithm>

#include "proto/support/status.h"
#include "proto/support/text.h"

namespace emfold {
namespace {

// Tells the budget's refusals from a full disk and the like.
constexpr absl::string_view kRefusal = "emfold/memory-budget";

std::string Size(int64_t bytes) { return FormatBytes(static_cast<double>(bytes)); }

}  // namespace

absl::Status MemoryBudget::Claim::GrowTo(RankBytes wanted, absl::string_view what) {
  wanted.resize(bytes_.size());
  std::ranges::transform(wanted, bytes_, wanted.begin(), std::ranges::max);
  if (wanted == bytes_) return absl::OkStatus();
  EMFOLD_RETURN_IF_ERROR(budget_.MakeRoom(bytes_, wanted, what));
  Set(std::move(wanted));
  return absl::OkStatus();
}

void MemoryBudget::Claim::ShrinkTo(RankBytes wanted) {
  std::ranges::transform(wanted, bytes_, wanted.begin(), std::ranges::min);
  Set(std::move(wanted));
}

void MemoryBudget::Claim::Set(RankBytes bytes) {
  const absl::MutexLock lock(&budget_.mutex_);
  for (size_t rank = 0; rank < bytes.size(); ++rank)
    budget_.claimed_[rank] += bytes[rank] - bytes_[rank];
  bytes_ = std::move(bytes);
}

RankBytes MemoryBudget::claimed() const {
  const absl::MutexLock lock(&mutex_);
  return claimed_;
}

int64_t MemoryBudget::BytesInUse(int rank) const {
  return claimed()[rank] - (cache_ == nullptr ? 0 : cache_->IdleBytes(rank));
}

absl::Status MemoryBudget::MakeRoom(const RankBytes& held, const RankBytes& wanted,
                                    absl::string_view what) {
  RankBytes now = claimed();
  for (int rank = 0; rank < std::ssize(limits_); ++rank) {
    const int64_t room_for_rest = limits_[rank] - wanted[rank];
    while (now[rank] - held[rank] > room_for_rest) {
      // Nothing is evicted in vain.
      const int64_t rest = BytesInUse(rank) - held[rank];
      if (rest > room_for_rest || !cache_->EvictOne()) {
        short_rank_ = rank;
        shortfall_ = rest - room_for_rest;
        absl::Status refusal = absl::ResourceExhaustedError(absl::StrCat(
            what, " needs ", Size(wanted[rank]), " on rank ", rank, ", whose limit is ",
            Size(limits_[rank]), rest > 0 ? ", with another " + Size(rest) + " in use" : "",
            "; use less, add ranks on more machines, or raise --memory-limit"));
        refusal.SetPayload(kRefusal, {});
        return refusal;
      }
      now = claimed();
    }
  }
  return absl::OkStatus();
}

bool MemoryBudget::WasCrowdedOut(const absl::Status& status,
                                 absl::FunctionRef<int64_t(int rank)> shared_bytes) const {
  return status.GetPayload(kRefusal).has_value() &&
         BytesInUse(short_rank_) - shared_bytes(short_rank_) >= shortfall_;
}

}  // namespace emfold
