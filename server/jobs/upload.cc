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

}  // namespace

absl::StatusOr<std::unique_ptr<Upload>> Upload::Begin(const Backend& backend,
                                                      const v1::UploadDatasetRequest& first) {
  EMFOLD_RETURN_IF_ERROR(CheckName(first.name()));
  EMFOLD_RETURN_IF_ERROR(CheckReadOptions(first.read_options()));
  // The catalog checks again at the end. This spares the user the upload.
  if (!first.replace() && backend.catalog.FindDataset(first.name()).ok()) {
    return NameTaken(first.name());
  }
  return std::unique_ptr<Upload>(new Upload(backend, first));
}

Upload::Upload(const Backend& backend, const v1::UploadDatasetRequest& first)
    : backend_(backend),
      name_(first.name()),
      replace_(first.replace()),
      options_(first.read_options()),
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
  EMFOLD_ASSIGN_OR_RETURN(auto resident, Settle());
  v1::Dataset dataset = Describe(name_, *resident);
  EMFOLD_RETURN_IF_ERROR(
      backend_.catalog.AddDataset({.info = dataset, .resident = std::move(resident)}, replace_));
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

absl::StatusOr<std::shared_ptr<const ResidentDataset>> Upload::Settle() {
  auto resident = std::make_unique<ResidentDataset>();
  EMFOLD_RETURN_IF_ERROR(backend_.scheduler->Call([&]() -> absl::Status {
    EMFOLD_ASSIGN_OR_RETURN(*resident, std::exchange(load_, nullptr)->Finish());
    return absl::OkStatus();
  }));
  // The ranks let the rows go when the catalog and the last job have. At shutdown that can be after
  // the scheduler.
  const auto drop = [weak = std::weak_ptr(backend_.scheduler),
                     &cluster = backend_.cluster](const ResidentDataset* dataset) {
    const std::unique_ptr<const ResidentDataset> owned(dataset);
    if (const std::shared_ptr<Scheduler> scheduler = weak.lock()) {
      scheduler->Post([&cluster, handle = owned->handle] { DropDataset(cluster, handle); });
    }
  };
  return std::shared_ptr<const ResidentDataset>(resident.release(), drop);
}

}  // namespace emfold
