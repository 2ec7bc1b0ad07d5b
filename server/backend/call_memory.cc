#include "server/backend/call_memory.h"

#include <optional>
#include <utility>

#include "proto/cpp/api/status.h"
#include "worker/base/memory.h"

namespace emfold {
namespace {

// A call that needs less is not counted, so that it never waits.
constexpr int64_t kMinClaim = 500'000;

}  // namespace

CallMemory::CallMemory(const Backend& backend, const char* what,
                       std::function<absl::Status()> check)
    : budget_(backend.cluster.memory()),
      what_(what),
      share_(backend.turns, {.check = std::move(check)}),
      claim_(budget_, MemoryBudget::Claim::Holder::kCall) {}

absl::Status CallMemory::GrowTo(int64_t bytes) {
  if (bytes < kMinClaim || claim_.TryGrowTo({bytes}, share_.claimant())) return absl::OkStatus();
  refused_bytes_ = bytes;
  const Turn turn(share_);
  return claim_.GrowTo({bytes}, what_);
}

void CallMemory::ShrinkTo(int64_t bytes) {
  // Otherwise the heap would keep the freed pages, which the next claim may not be able to use.
  if (claim_.bytes()[0] - bytes >= kMinBytesToReturn) ReturnFreedMemory();
  RankBytes wanted(claim_.bytes().size());
  wanted[0] = bytes;
  claim_.ShrinkTo(std::move(wanted));
}

bool CallMemory::WasCrowdedOut(const absl::Status& status) const {
  return MemoryBudget::IsRefusal(status) && budget_.FitsAlone({.bytes = refused_bytes_});
}

absl::Status CallMemory::Run(absl::FunctionRef<absl::Status()> work) {
  std::optional<MemoryBudget::Reservation> reservation;
  absl::Status status = work();
  while (WasCrowdedOut(status)) {
    reservation.emplace(budget_, share_.claimant(), MemoryBudget::Need{.bytes = refused_bytes_});
    ShrinkTo(0);
    EMFOLD_RETURN_IF_ERROR(share_.Await(*reservation));
    status = GrowTo(refused_bytes_);
    if (status.ok()) status = work();
  }
  return status;
}

}  // namespace emfold
