#include "server/jobs/intake.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "proto/support/ids.h"
#include "proto/support/status.h"
#include "proto/support/text.h"
#include "server/store/memory_catalog.h"
#include "server/store/stamps.h"
#include "spdlog/spdlog.h"
#include "worker/data/cell_text.h"
#include "worker/input/read_options.h"

namespace emfold {
namespace {

v1::Column Describe(const ColumnInfo& info) {
  constexpr int kCommonest = 5;
  constexpr size_t kValueBytes = 80;
  v1::Column column = info.column();
  if (IsBoolean(info)) column.set_type(v1::Column::TYPE_BOOLEAN);
  if (!column.has_first_text()) return column;
  std::vector<int> order(info.labels_size());
  std::iota(order.begin(), order.end(), 0);
  const int shown = std::min(kCommonest, info.labels_size());
  std::ranges::partial_sort(order, order.begin() + shown, {},
                            [&](int label) { return std::pair(-info.label_counts(label), label); });
  for (int i = 0; i < shown; ++i) {
    v1::Column::Tally& tally = *column.add_commonest();
    tally.set_value(std::string(StartOf(info.labels(order[i]), kValueBytes)));
    tally.set_cells(info.label_counts(order[i]));
  }
  return column;
}

// For the first column that has any. Lists of words are expected to.
void NoteLookalikeLabels(const Schema& schema, v1::Dataset& dataset) {
  for (const ColumnInfo& info : schema.info().columns()) {
    if (!info.column().has_first_text() || info.column().has_list()) continue;
    absl::flat_hash_map<std::string, const std::string*> label_like;
    for (const std::string& label : info.labels()) {
      const auto [earlier, is_new] = label_like.try_emplace(LooseName(label), &label);
      if (is_new) continue;
      dataset.add_notes(absl::StrCat(Quoted(*earlier->second), " and ", Quoted(label),
                                     " are two labels in column ", Quoted(info.column().name()),
                                     ", although they differ only in case, spaces or encoding"));
      return;
    }
  }
}

v1::Dataset Describe(const std::string& name, const ResidentDataset& resident,
                     const std::vector<std::string>& notes) {
  v1::Dataset dataset;
  dataset.set_id(NewId(kDatasetId));
  dataset.set_name(name);
  dataset.set_rows(resident.schema->rows());
  dataset.set_observations(resident.schema->observations());
  *dataset.mutable_read_options() = resident.schema->options();
  for (const ColumnInfo& info : resident.schema->info().columns())
    *dataset.add_columns() = Describe(info);
  for (const v1::ShardSize& shard : resident.shards) {
    *dataset.add_shards() = shard;
    dataset.set_bytes(dataset.bytes() + shard.bytes());
  }
  dataset.mutable_notes()->Add(notes.begin(), notes.end());
  NoteLookalikeLabels(*resident.schema, dataset);
  *dataset.mutable_create_time() = Now();
  return dataset;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Intake>> Intake::Begin(const Backend& backend,
                                                      Destination destination,
                                                      v1::ReadOptions options) {
  EMFOLD_RETURN_IF_ERROR(CheckName(destination.name));
  // The catalog checks again at the end. This spares the user the upload.
  const absl::StatusOr<StoredDataset> old = backend.catalog.FindDataset(destination.name);
  if (destination.append) {
    if (destination.replace) return BadInput("--append and --replace exclude each other; give one");
    EMFOLD_RETURN_IF_ERROR(InContext("--append", old.status()));
    EMFOLD_ASSIGN_OR_RETURN(options, OptionsForAppending(options, old->info));
  } else if (!destination.replace && old.ok()) {
    return NameTaken(destination.name);
  }
  EMFOLD_RETURN_IF_ERROR(CheckReadOptions(options));
  return std::unique_ptr<Intake>(new Intake(backend, std::move(destination), std::move(options)));
}

Intake::Intake(const Backend& backend, Destination destination, v1::ReadOptions options)
    : backend_(backend), destination_(std::move(destination)), options_(std::move(options)) {}

Intake::~Intake() {
  if (load_ == nullptr) return;
  const auto discard = [this] {
    load_.reset();
    return absl::OkStatus();
  };
  backend_.scheduler->Call(discard).IgnoreError();
}

Load& Intake::load() {
  if (load_ == nullptr) load_ = std::make_unique<Load>(backend_.cluster, options_);
  return *load_;
}

absl::StatusOr<v1::Dataset> Intake::Finish() {
  v1::Dataset dataset;
  EMFOLD_RETURN_IF_ERROR(backend_.scheduler->Call([&]() -> absl::Status {
    EMFOLD_ASSIGN_OR_RETURN(dataset, Settle());
    return absl::OkStatus();
  }));
  spdlog::info("{} loaded: {}, {}", dataset.id(), Counted(dataset.rows(), "row"),
               FormatBytes(static_cast<double>(dataset.bytes())));
  return dataset;
}

absl::StatusOr<v1::Dataset> Intake::Settle() {
  EMFOLD_ASSIGN_OR_RETURN(ResidentDataset loaded, load().Finish());
  const auto resident = Keep(std::move(loaded));
  const std::vector<std::string> notes = std::exchange(load_, nullptr)->Notes();
  if (destination_.append) return Append(*resident, notes);
  v1::Dataset dataset = Describe(destination_.name, *resident, notes);
  EMFOLD_RETURN_IF_ERROR(
      backend_.catalog.AddDataset({.info = dataset, .resident = resident}, destination_.replace));
  return dataset;
}

// Errands run one at a time, so each append builds on the one before.
absl::StatusOr<v1::Dataset> Intake::Append(const ResidentDataset& rows,
                                           const std::vector<std::string>& notes) {
  EMFOLD_ASSIGN_OR_RETURN(const StoredDataset old, backend_.catalog.FindDataset(destination_.name));
  // The name may have passed to another dataset since the rows were read.
  EMFOLD_ASSIGN_OR_RETURN(const v1::ReadOptions due,
                          OptionsForAppending(rows.schema->options(), old.info));
  if (due.SerializeAsString() != rows.schema->options().SerializeAsString())
    return absl::AbortedError("the dataset was replaced during the load; append the rows again");
  EMFOLD_ASSIGN_OR_RETURN(ResidentDataset whole,
                          ConcatenateDatasets(backend_.cluster, *old.resident, rows));
  v1::Dataset dataset = Describe(destination_.name, whole, notes);
  EMFOLD_RETURN_IF_ERROR(backend_.catalog.SucceedDataset(
      old.info.id(), {.info = dataset, .resident = Keep(std::move(whole))}));
  return dataset;
}

std::shared_ptr<const ResidentDataset> Intake::Keep(ResidentDataset resident) const {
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
