#include "server/backend/model_memory.h"

#include "proto/cpp/api/status.h"

namespace emfold {

absl::StatusOr<StoredModel> ModelMemory::Find(const std::string& model) {
  return Fetch(
      [&](MakeRoom make_room) { return backend_.catalog.models().Find(model, make_room); });
}

absl::StatusOr<StoredModel> ModelMemory::FindUsed(const std::string& id, ModelKinds kinds) {
  return Fetch(
      [&](MakeRoom make_room) { return backend_.catalog.models().FindUsed(id, make_room, kinds); });
}

absl::StatusOr<StoredModel> ModelMemory::Fetch(
    absl::FunctionRef<absl::StatusOr<StoredModel>(MakeRoom)> find) {
  const MemoryBudget::Claimant claimant = backend_.turns.claimant();
  while (true) {
    int64_t lacking = 0;
    const auto make_room = [&](int64_t bytes) {
      if (claim_.TryGrowTo({bytes}, claimant)) return absl::OkStatus();
      lacking = bytes;
      return absl::ResourceExhaustedError("no memory is free");
    };
    absl::StatusOr<StoredModel> model;
    turn_.StandAside([&] { model = find(make_room); });
    if (lacking == 0) return model;
    // Claim again while holding the turn, since only then can datasets be evicted to make room.
    EMFOLD_RETURN_IF_ERROR(claim_.GrowTo({lacking}, "the model"));
  }
}

}  // namespace emfold
