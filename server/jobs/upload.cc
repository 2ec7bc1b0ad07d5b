#include "server/jobs/upload.h"

#include <utility>

#include "proto/support/ids.h"
#include "proto/support/status.h"
#include "proto/support/text.h"
#include "server/store/memory_catalog.h"
#include "server/store/stamps.h"
#include "spdlog/spdlog.h"

namespace emfold {
namespace {

v1::Dataset Describe(const std::string& name, const ResidentDataset& resident) {
  v1::Dataset dataset;
  dataset.set_id(NewId(kDatasetId));
  dataset.set_name(name);
  dataset.set_rows(resident.schema->rows());
  dataset.set_observations(resident.schema->observations());
  *dataset.mutable_read_options() = resident.schema->options();
  for (const ColumnInfo& info : resident.schema->info().columns())
    *dataset.add_columns() = info.column();
  for (const v1::ShardSize& shard : resident.shards) {
    *dataset.add_shards() = shard;
    dataset.set_bytes(dataset.bytes() + shard.bytes());
  }
  *dataset.mutable_create_time() = Now();
  return dataset;
}

// New rows are read the way that the old ones were, whatever the kind of their file.
absl::StatusOr<v1::ReadOptions> OptionsForAppending(v1::ReadOptions given,
                                                    const v1::Dataset& dataset) {
  v1::ReadOptions kept = dataset.read_options();
  kept.set_format(given.format());
  const bool is_same = given.SerializeAsString() == kept.SerializeAsString();
  given.clear_format();
  if (is_same || given.ByteSizeLong() == 0) return kept;
  return BadInput(
      "dataset ", Quoted(dataset.name()),
      " keeps the groups and the missing cells that it was loaded with; leave those flags out");
}

}  // namespace

absl::StatusOr<std::unique_ptr<Upload>> Upload::Begin(const Backend& backend,
                                                      const v1::UploadDatasetRequest& first) {
  EMFOLD_RETURN_IF_ERROR(CheckName(first.name()));
  EMFOLD_RETURN_IF_ERROR(CheckReadOptions(first.read_options()));
  // The catalog checks again at the end. This spares the user the upload.
  const absl::StatusOr<StoredDataset> old = backend.catalog.FindDataset(first.name());
  v1::ReadOptions options = first.read_options();
  if (first.append()) {
    if (first.replace()) return BadInput("--append and --replace exclude each other; give one");
    EMFOLD_RETURN_IF_ERROR(InContext("--append", old.status()));
    EMFOLD_ASSIGN_OR_RETURN(options, OptionsForAppending(options, old->info));
  } else if (!first.replace() && old.ok()) {
    return NameTaken(first.name());
  }
  return std::unique_ptr<Upload>(new Upload(backend, first, std::move(options)));
}

Upload::Upload(const Backend& backend, const v1::UploadDatasetRequest& first,
               v1::ReadOptions options)
    : backend_(backend),
      name_(first.name()),
      replace_(first.replace()),
      append_(first.append()),
      options_(std::move(options)),
      splitter_(options_.format()) {}

Upload::~Upload() {
  if (load_ == nullptr) return;
  const auto discard = [this] {
    load_.reset();
    return absl::OkStatus();
  };
  backend_.scheduler->Call(discard).IgnoreError();
}

absl::Status Upload::Add(absl::string_view bytes) {
  EMFOLD_ASSIGN_OR_RETURN(std::string piece, splitter_.Add(bytes));
  if (!piece.empty()) pieces_.push_back(std::move(piece));
  return std::ssize(pieces_) < backend_.cluster.ranks() ? absl::OkStatus() : DealPieces();
}

absl::StatusOr<v1::Dataset> Upload::Finish() {
  EMFOLD_ASSIGN_OR_RETURN(std::string piece, splitter_.Finish());
  if (!piece.empty()) pieces_.push_back(std::move(piece));
  EMFOLD_RETURN_IF_ERROR(DealPieces());
  v1::Dataset dataset;
  EMFOLD_RETURN_IF_ERROR(backend_.scheduler->Call([&]() -> absl::Status {
    EMFOLD_ASSIGN_OR_RETURN(dataset, Settle());
    return absl::OkStatus();
  }));
  spdlog::info("{} loaded: {}, {}", dataset.id(), Counted(dataset.rows(), "row"),
               FormatBytes(static_cast<double>(dataset.bytes())));
  return dataset;
}

absl::Status Upload::DealPieces() {
  return backend_.scheduler->Call([this] {
    if (load_ == nullptr) {
      load_ = std::make_unique<Load>(backend_.cluster, splitter_, options_);
    }
    return load_->Parse(std::exchange(pieces_, {}));
  });
}

absl::StatusOr<v1::Dataset> Upload::Settle() {
  EMFOLD_ASSIGN_OR_RETURN(ResidentDataset loaded, std::exchange(load_, nullptr)->Finish());
  const auto resident = Keep(std::move(loaded));
  if (append_) return Append(*resident);
  v1::Dataset dataset = Describe(name_, *resident);
  EMFOLD_RETURN_IF_ERROR(
      backend_.catalog.AddDataset({.info = dataset, .resident = resident}, replace_));
  return dataset;
}

// Errands run one at a time, so each append builds on the one before.
absl::StatusOr<v1::Dataset> Upload::Append(const ResidentDataset& rows) {
  EMFOLD_ASSIGN_OR_RETURN(const StoredDataset old, backend_.catalog.FindDataset(name_));
  EMFOLD_RETURN_IF_ERROR(OptionsForAppending(options_, old.info).status());
  EMFOLD_ASSIGN_OR_RETURN(ResidentDataset whole,
                          ConcatenateDatasets(backend_.cluster, *old.resident, rows));
  v1::Dataset dataset = Describe(name_, whole);
  EMFOLD_RETURN_IF_ERROR(backend_.catalog.SucceedDataset(
      old.info.id(), {.info = dataset, .resident = Keep(std::move(whole))}));
  return dataset;
}

std::shared_ptr<const ResidentDataset> Upload::Keep(ResidentDataset resident) const {
  // The ranks let the rows go when the catalog and the last job have. At shutdown that can be after
  // the scheduler.
  const auto drop = [weak = std::weak_ptr(backend_.scheduler),
                     &cluster = backend_.cluster](const ResidentDataset* dataset) {
    const std::unique_ptr<const ResidentDataset> owned(dataset);
    if (const std::shared_ptr<Scheduler> scheduler = weak.lock()) {
      scheduler->Post([&cluster, handle = owned->handle] { DropDataset(cluster, handle); });
    }
  };
  return {new ResidentDataset(std::move(resident)), drop};
}

}  // namespace emfold
