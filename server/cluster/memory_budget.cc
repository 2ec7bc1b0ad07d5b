#include "server/cluster/memory_budget.h"

#include <algorithm>
#include <sstream>
#include <string>

#include "proto/cpp/api/status.h"
#include "proto/cpp/support/text.h"
#include "worker/base/scratch_space.h"

namespace emfold {
namespace {

// The status payload that marks a refusal. It holds the rank, and what BytesOfTurns would have been
// there if the claim had succeeded.
constexpr absl::string_view kRefusalPayload = "emfold/memory-budget";

// A claim is small if this many fit in the limit.
constexpr int64_t kSmallClaimsPerLimit = 64;

constexpr absl::Duration kMaxBackoff = absl::Seconds(20);

std::string Size(int64_t bytes) { return FormatBytes(static_cast<double>(bytes)); }

bool Precedes(const MemoryBudget::Claimant& one, const MemoryBudget::Claimant& other) {
  return std::pair(-one.priority, one.arrival) < std::pair(-other.priority, other.arrival);
}

}  // namespace

int64_t MemoryBudget::Claim::BytesOn(int rank) const {
  const absl::MutexLock lock(&budget_.mutex_);
  return bytes_[rank];
}

absl::Status MemoryBudget::Claim::GrowTo(RankBytes wanted, absl::string_view what) {
  const Claimant claimant = budget_.claimant_();
  wanted.resize(bytes_.size());
  while (!TryGrowTo(wanted, claimant)) {
    for (int rank = 0; rank < std::ssize(wanted); ++rank) {
      const Need need = {.rank = rank, .bytes = wanted[rank]};
      int64_t shortfall = 0;
      if (need.bytes > bytes_[rank]) {
        const absl::MutexLock lock(&budget_.mutex_);
        shortfall = budget_.Shortfall(claimant, need, bytes_[rank], since_);
      }
      // Evict only if the idle datasets are enough to cover the shortfall.
      if (shortfall > 0 && (shortfall > budget_.IdleBytes(rank) || !budget_.cache_->EvictOne()))
        return budget_.Refuse(need, bytes_[rank], what);
    }
  }
  return absl::OkStatus();
}

bool MemoryBudget::Claim::TryGrowTo(RankBytes wanted, const Claimant& claimant) {
  wanted.resize(bytes_.size());
  std::ranges::transform(wanted, bytes_, wanted.begin(), std::ranges::max);
  const absl::MutexLock lock(&budget_.mutex_);
  for (int rank = 0; rank < std::ssize(wanted); ++rank) {
    if (wanted[rank] > bytes_[rank] &&
        budget_.Shortfall(claimant, {.rank = rank, .bytes = wanted[rank]}, bytes_[rank], since_) >
            0)
      return false;
  }
  for (Reservation* reservation : budget_.reservations_) {
    Need& need = reservation->need_;
    if (reservation->claimant_ == claimant) need.bytes -= wanted[need.rank] - bytes_[need.rank];
  }
  Set(std::move(wanted));
  return true;
}

void MemoryBudget::Claim::ShrinkTo(RankBytes wanted) {
  std::ranges::transform(wanted, bytes_, wanted.begin(), std::ranges::min);
  const absl::MutexLock lock(&budget_.mutex_);
  Set(std::move(wanted));
}

void MemoryBudget::Claim::Set(RankBytes bytes) {
  for (size_t rank = 0; rank < bytes.size(); ++rank) {
    budget_.claimed_[rank] += bytes[rank] - bytes_[rank];
    if (holder_ == Holder::kCall) budget_.claimed_by_calls_[rank] += bytes[rank] - bytes_[rank];
  }
  for (Reservation* reservation : budget_.reservations_) {
    if (const int rank = reservation->need_.rank; !bytes.empty() && since_ > reservation->since_)
      reservation->claimed_since_ += bytes[rank] - bytes_[rank];
  }
  bytes_ = std::move(bytes);
}

MemoryBudget::Reservation::Reservation(MemoryBudget& budget, Claimant claimant, Need need)
    : budget_(budget), claimant_(claimant), need_(need) {
  const absl::MutexLock lock(&budget_.mutex_);
  budget_.reservations_.push_back(this);
}

MemoryBudget::Reservation::~Reservation() {
  const absl::MutexLock lock(&budget_.mutex_);
  std::erase(budget_.reservations_, this);
}

bool MemoryBudget::Reservation::IsDue() const {
  Need need;
  int64_t shortfall = 0;
  const int64_t kept = budget_.cache_ == nullptr ? 0 : budget_.cache_->BytesKeptForJobs(need_.rank);
  {
    const absl::MutexLock lock(&budget_.mutex_);
    is_suspended_ = need_.bytes + kept > budget_.limits_[need_.rank];
    // Work claims more after it starts again. If every waiter took the first free memory, they
    // would crowd each other out over and over. A waiter behind an earlier one therefore backs off,
    // for as long as it had lived before this wait, up to kMaxBackoff.
    const auto is_earlier = [this](const Reservation* other) {
      return !other->is_suspended_ && other->need_.bytes > 0 &&
             Precedes(other->claimant_, claimant_);
    };
    if (absl::Now() - since_ < std::min(since_ - claimant_.arrival, kMaxBackoff) &&
        std::ranges::any_of(budget_.reservations_, is_earlier))
      return false;
    need = need_;
    shortfall = budget_.Shortfall(claimant_, need, /*held=*/0, absl::InfiniteFuture());
  }
  return shortfall <= budget_.IdleBytes(need.rank) || !budget_.FitsAlone(need);
}

RankBytes MemoryBudget::claimed() const {
  const absl::MutexLock lock(&mutex_);
  return claimed_;
}

int64_t MemoryBudget::Shortfall(const Claimant& claimant, const Need& need, int64_t held,
                                absl::Time since) const {
  int64_t taken = claimed_[need.rank];
  if (need.bytes + need.shared_bytes > limits_[need.rank] / kSmallClaimsPerLimit) {
    for (const Reservation* other : reservations_) {
      if (other->is_suspended_ || other->need_.rank != need.rank ||
          !Precedes(other->claimant_, claimant))
        continue;
      // The other is waiting for older claims to end. A newer claim need only fit beside it and the
      // other newer ones.
      const int64_t beside = since > other->since_ ? other->claimed_since_ : claimed_[need.rank];
      taken = std::max(taken, beside + other->need_.bytes);
    }
  }
  return taken - held + need.bytes - limits_[need.rank];
}

int64_t MemoryBudget::BytesOfTurns(int rank) const {
  const int64_t idle = IdleBytes(rank);
  const absl::MutexLock lock(&mutex_);
  return claimed_[rank] - claimed_by_calls_[rank] - idle;
}

absl::Status MemoryBudget::Refuse(const Need& need, int64_t held, absl::string_view what) const {
  const int64_t rest = claimed()[need.rank] - IdleBytes(need.rank) - held;
  absl::Status refusal = absl::ResourceExhaustedError(absl::StrCat(
      what, " needs ", Size(need.bytes), " on rank ", need.rank, ", whose limit is ",
      Size(limits_[need.rank]), rest > 0 ? ", with another " + Size(rest) + " in use" : "",
      "; use less, add ranks on more machines, or raise --memory-limit",
      ScratchSpace::Current() == nullptr ? ". With --scratch-dir, rows that do not fit go to disk"
                                         : ", of which --scratch-dir takes half for rows"));
  refusal.SetPayload(
      kRefusalPayload,
      absl::Cord(absl::StrCat(need.rank, " ", BytesOfTurns(need.rank) - held + need.bytes)));
  return refusal;
}

bool MemoryBudget::IsRefusal(const absl::Status& status) {
  return status.GetPayload(kRefusalPayload).has_value();
}

std::optional<MemoryBudget::Need> MemoryBudget::NeedOf(
    const absl::Status& refusal, absl::FunctionRef<int64_t(int rank)> shared_bytes) const {
  const auto payload = refusal.GetPayload(kRefusalPayload);
  if (!payload) return std::nullopt;
  Need need;
  std::istringstream(std::string(*payload)) >> need.rank >> need.bytes;
  // No other turn has run since the refusal, so what is still claimed belongs to other work.
  need.bytes -= BytesOfTurns(need.rank);
  need.shared_bytes = shared_bytes(need.rank);
  if (!FitsAlone({.rank = need.rank, .bytes = need.bytes + need.shared_bytes})) return std::nullopt;
  return need;
}

bool MemoryBudget::FitsAlone(const Need& need) const {
  return need.bytes + (cache_ == nullptr ? 0 : cache_->PinnedBytes(need.rank)) <=
         limits_[need.rank];
}

absl::Time MemoryBudget::WantedSince(const Claimant& claimant, const Need& dataset,
                                     int64_t evictable) const {
  absl::Time since = absl::InfiniteFuture();
  if (dataset.bytes <= limits_[dataset.rank] / kSmallClaimsPerLimit) return since;
  const absl::MutexLock lock(&mutex_);
  const int64_t room = limits_[dataset.rank] - claimed_[dataset.rank] + evictable;
  for (const Reservation* other : reservations_) {
    if (!other->is_suspended_ && other->need_.rank == dataset.rank && other->need_.bytes > room &&
        Precedes(other->claimant_, claimant))
      since = std::min(since, other->since_);
  }
  return since;
}

bool MemoryBudget::IsWantedAbove(int priority, absl::Time since) const {
  std::vector<Need> shortfalls;
  {
    const absl::MutexLock lock(&mutex_);
    for (const Reservation* other : reservations_) {
      if (other->claimant_.priority <= priority || other->since_ < since || other->is_suspended_)
        continue;
      shortfalls.push_back(
          {.rank = other->need_.rank,
           .bytes = Shortfall(other->claimant_, other->need_, /*held=*/0, absl::InfiniteFuture())});
    }
  }
  return std::ranges::any_of(
      shortfalls, [this](const Need& lacking) { return lacking.bytes > IdleBytes(lacking.rank); });
}

bool MemoryBudget::IsReservedAbove(int priority) const {
  const absl::MutexLock lock(&mutex_);
  return std::ranges::any_of(reservations_, [priority](const Reservation* other) {
    return other->claimant_.priority > priority && other->need_.bytes > 0 && !other->is_suspended_;
  });
}

}  // namespace emfold
