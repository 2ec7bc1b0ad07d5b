#include "server/backend/ingestion.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "proto/cpp/api/ids.h"
#include "proto/cpp/api/status.h"
#include "proto/cpp/settings/log.h"
#include "proto/cpp/support/text.h"
#include "server/backend/dataset_info.h"
#include "server/backend/row_file.h"
#include "server/load/shared_load.h"
#include "server/store/catalog/stamps.h"
#include "worker/base/out_of_memory.h"
#include "worker/input/pieces/read_options.h"
#include "worker/load/concatenate.h"

namespace emfold {

absl::StatusOr<std::unique_ptr<Ingestion>> Ingestion::Begin(const Backend& backend,
                                                            Destination destination,
                                                            v1::ReadOptions options,
                                                            std::function<absl::Status()> check) {
  EMFOLD_RETURN_IF_ERROR(CheckName(destination.name));
  EMFOLD_RETURN_IF_ERROR(CheckRequestId(destination.request_id));
  // The catalog checks the name again at the end. Checking now spares the user a wasted upload.
  const absl::StatusOr<v1::Dataset> old = backend.catalog.datasets().Find(destination.name);
  if (destination.append) {
    if (destination.replace) return BadInput("--append and --replace exclude each other; give one");
    EMFOLD_RETURN_IF_ERROR(InContext("--append", old.status()));
    EMFOLD_ASSIGN_OR_RETURN(options, OptionsForAppending(options, *old));
  } else if (!destination.replace && old.ok() && !IsRepeat(backend, destination)) {
    return NameTaken(destination.name);
  }
  EMFOLD_RETURN_IF_ERROR(CheckReadOptions(options));
  return std::unique_ptr<Ingestion>(
      new Ingestion(backend, std::move(destination), std::move(options), std::move(check)));
}

Ingestion::Ingestion(const Backend& backend, Destination destination, v1::ReadOptions options,
                     std::function<absl::Status()> check)
    : backend_(backend),
      destination_(std::move(destination)),
      id_(NewId(kDatasetId)),
      share_(backend.turns, {.check = std::move(check)}),
      slots_(backend.cluster.ranks()) {
  *part_.mutable_options() = std::move(options);
  part_.set_request_id(destination_.request_id);
}

bool Ingestion::IsRepeat(const Backend& backend, const Destination& destination) {
  const absl::StatusOr<v1::Dataset> named = backend.catalog.datasets().Find(destination.name);
  if (destination.request_id.empty() || !named.ok()) return false;
  const absl::StatusOr<DatasetRecord> record = backend.catalog.datasets().RecordOf(named->id());
  return record.ok() &&
         std::ranges::count(record->parts(), destination.request_id, &DatasetPart::request_id) > 0;
}

Ingestion::~Ingestion() { DropRows(); }

void Ingestion::DropRows() {
  if (load_ == nullptr) return;
  const Turn turn(share_);
  load_.reset();
}

Load& Ingestion::load() {
  if (load_ != nullptr) return *load_;
  load_ = std::make_unique<Load>(backend_.cluster, options());
  if (keeps_rows_) load_->memory().set_grower(std::bind_front(&Ingestion::GrowOrWait, this));
  return *load_;
}

// Waits without freeing the rows. It takes the highest priority, since other work may be waiting
// for the memory that it holds.
absl::Status Ingestion::GrowOrWait(MemoryBudget::Claim& claim, const RankBytes& bytes,
                                   absl::string_view what) {
  const MemoryBudget::Claimant first = {.priority = std::numeric_limits<int>::max()};
  MemoryBudget& budget = backend_.cluster.memory();
  while (true) {
    absl::Status refusal = claim.GrowTo(bytes, what);
    const std::optional<MemoryBudget::Need> need =
        budget.NeedOf(refusal, [&claim](int rank) { return claim.bytes()[rank]; });
    if (!need) return refusal;
    LogInfo(absl::StrCat(id_, " waits for memory: ", refusal.message()));
    const MemoryBudget::Reservation reservation(budget, first, *need);
    absl::Status waited;
    turn_->StandAside([&] { waited = share_.Await(reservation); });
    if (!waited.ok() || claim.TryGrowTo(bytes, first)) return waited;
  }
}

absl::Status Ingestion::InTurn(bool keeps_place, absl::FunctionRef<absl::Status()> work) {
  Turn turn(share_, keeps_place);
  turn_ = &turn;
  absl::Status status = CatchOutOfMemory(work);
  turn_ = nullptr;
  if (status.ok()) return status;
  load_.reset();
  if (keeps_rows_) return status;
  need_ = backend_.cluster.memory().NeedOf(
      status, [this](int rank) { return backend_.residency.BusyBytes({appended_to_}, rank); });
  if (need_) LogInfo(absl::StrCat(id_, " waits for memory: ", status.message()));
  return status;
}

absl::Status Ingestion::AwaitMemory() {
  if (!need_) return absl::OkStatus();
  reservation_.emplace(backend_.cluster.memory(), share_.claimant(), *need_);
  need_.reset();
  appended_to_.clear();
  return share_.Await(*reservation_);
}

absl::Status Ingestion::ClaimToCut(int64_t bytes) {
  return InTurn(/*keeps_place=*/true, [&] { return load().memory().ClaimToCut(bytes); });
}

absl::Status Ingestion::Parse(std::vector<LoadPiece> pieces) {
  return InTurn(/*keeps_place=*/true, [&] {
    for (LoadPiece& piece : pieces) load().Add(std::move(piece));
    absl::Status status = load().CatchUp();
    slots_ = load().slots();
    return status;
  });
}

absl::StatusOr<v1::Dataset> Ingestion::FeedAndFinish(absl::FunctionRef<absl::Status()> feed) {
  v1::Dataset dataset;
  const auto work = [&]() -> absl::Status {
    EMFOLD_RETURN_IF_ERROR(feed());
    EMFOLD_ASSIGN_OR_RETURN(dataset, Finish(*turn_));
    return absl::OkStatus();
  };
  EMFOLD_RETURN_IF_ERROR(InTurn(/*keeps_place=*/false, work));
  return dataset;
}

absl::StatusOr<v1::Dataset> Ingestion::FinishUpload() {
  return FeedAndFinish([] { return absl::OkStatus(); });
}

absl::StatusOr<v1::Dataset> Ingestion::ReplayUpload(RecordReader messages) {
  return FeedAndFinish([&] {
    absl::Status cut_status =
        FeedUpload(std::move(messages), part_, backend_.residency.sources(), load());
    EMFOLD_RETURN_IF_ERROR(load().CatchUp());
    return cut_status;
  });
}

absl::StatusOr<v1::Dataset> Ingestion::FeedUntilLoaded(absl::FunctionRef<absl::Status()> feed) {
  while (true) {
    absl::StatusOr<v1::Dataset> dataset = FeedAndFinish(feed);
    if (!is_crowded_out()) return dataset;
    EMFOLD_RETURN_IF_ERROR(AwaitMemory());
  }
}

absl::StatusOr<v1::Dataset> Ingestion::LoadRemote(const std::vector<NamedFile>& files) {
  NoteRemoteFiles(files, backend_.residency.sources(), part_);
  return FeedUntilLoaded([&]() -> absl::Status {
    EMFOLD_ASSIGN_OR_RETURN(const uint64_t fingerprint, SharedLoad(files, options()).Feed(load()));
    part_.set_fingerprint(fingerprint);
    return absl::OkStatus();
  });
}

absl::StatusOr<v1::Dataset> Ingestion::LoadLent(const std::vector<NamedFile>& files) {
  return FeedUntilLoaded([&] {
    EMFOLD_RETURN_IF_ERROR(SharedLoad(files, options()).Feed(load()).status());
    // Only now, since another load may have begun meanwhile.
    if (NeedsFile(backend_, load().memory().claimed()[0])) StoreRows();
    return absl::OkStatus();
  });
}

bool Ingestion::NeedsFile(const Backend& backend, int64_t own_bytes) {
  return backend.durability != Durability::kNothing ||
         backend.cluster.memory().claimed()[0] > own_bytes;
}

absl::StatusOr<v1::Dataset> Ingestion::Finish(Turn& turn) {
  EMFOLD_ASSIGN_OR_RETURN(Resident rows, load().Finish());
  const std::vector<std::string> notes = std::exchange(load_, nullptr)->Notes();
  DatasetRecord record;
  DatasetCatalog::Succession succession = {.replaces = destination_.replace};
  // Appends to one name must not overlap, since each builds on the one before.
  Residency::Lock appending(backend_.residency);
  if (destination_.append) EMFOLD_RETURN_IF_ERROR(appending.Take(destination_.name, turn));
  if (IsRepeat(backend_, destination_)) {
    EMFOLD_ASSIGN_OR_RETURN(v1::Dataset held, backend_.catalog.datasets().Find(destination_.name));
    backend_.residency.FillInShards(held);
    return held;
  }
  Resident own = rows;
  // While it is held, no reload of the earlier rows can replace the files that the record names.
  Resident earlier;
  if (destination_.append) {
    EMFOLD_ASSIGN_OR_RETURN(earlier, FindEarlier(turn, *own, record, succession));
    // A few rows keep even their measurements as labels, which outweigh the cells many times.
    if (auto lighter = WithoutLostLabels(*earlier->schema(), *own->schema())) {
      EMFOLD_ASSIGN_OR_RETURN(own, JoinParts(backend_.cluster, {&rows, 1}, *std::move(lighter)));
      rows = nullptr;
    }
    EMFOLD_ASSIGN_OR_RETURN(rows, AppendDataset(backend_.cluster, earlier, own));
  }
  if (!part_.rows().empty())
    EMFOLD_RETURN_IF_ERROR(
        WriteRowFile(backend_.cluster, *own, backend_.directory, part_.rows(), turn));
  *record.add_parts() = part_;
  *record.mutable_schema() = rows->schema()->info();
  v1::Dataset dataset = DescribeDataset(*rows, notes);
  dataset.set_id(id_);
  dataset.set_name(destination_.name);
  EMFOLD_RETURN_IF_ERROR(backend_.catalog.datasets().Add(dataset, record, succession));
  dataset.mutable_shards()->Assign(rows->shards().begin(), rows->shards().end());
  backend_.residency.Adopt(id_, std::move(rows));
  const bool is_only_copy = part_.rows().empty() && part_.files().empty();
  if (is_only_copy && destination_.name.empty()) backend_.residency.KeepForJob(id_);
  earlier = nullptr;
  backend_.residency.Sweep();
  LogInfo(absl::StrCat(id_, " loaded: ", Counted(dataset.rows(), "row"), ", ",
                       FormatBytes(static_cast<double>(dataset.bytes()))));
  return dataset;
}

absl::StatusOr<Resident> Ingestion::FindEarlier(Turn& turn, const ResidentDataset& rows,
                                                DatasetRecord& record,
                                                DatasetCatalog::Succession& succession) {
  EMFOLD_ASSIGN_OR_RETURN(const v1::Dataset old,
                          backend_.catalog.datasets().Find(destination_.name));
  // The name may have passed to another dataset since the rows were read.
  EMFOLD_ASSIGN_OR_RETURN(const v1::ReadOptions due,
                          OptionsForAppending(rows.schema()->options(), old));
  if (due.SerializeAsString() != rows.schema()->options().SerializeAsString())
    return absl::AbortedError("the dataset was replaced during the load; append the rows again");
  succession.extends = appended_to_ = old.id();
  EMFOLD_ASSIGN_OR_RETURN(Resident earlier, backend_.residency.AcquireToAppend(old.id(), turn));
  // A reload may have rewritten the record.
  EMFOLD_ASSIGN_OR_RETURN(record, backend_.catalog.datasets().RecordOf(old.id()));
  return earlier;
}

}  // namespace emfold
