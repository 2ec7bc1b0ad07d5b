#include "server/store/catalog/model_catalog.h"

#include <algorithm>
#include <utility>

#include "proto/cpp/api/status.h"
#include "proto/cpp/support/text.h"
#include "worker/base/memory.h"

namespace emfold {
namespace {

constexpr size_t kMaxCached = 256;

}  // namespace

ModelCatalog::ModelCatalog(const StateDirectory& directory, Database& database, int64_t cache_bytes)
    : directory_(directory),
      database_(database),
      table_(directory, "model", "`emfold models` lists them"),
      cache_bytes_(cache_bytes) {}

absl::StatusOr<v1::Model> ModelCatalog::Add(const StoredModel& model) {
  EMFOLD_RETURN_IF_ERROR(WriteFile(model, DraftFile::Size::kBulky));
  v1::Model inserted;
  EMFOLD_RETURN_IF_ERROR(database_.Write([&](Transaction& sql) {
    sql.OnRollback([this, info = model.info] { RemoveFile(info); });
    inserted = Insert(sql, model.info);
    return absl::OkStatus();
  }));
  return inserted;
}

absl::Status ModelCatalog::WriteFile(const StoredModel& model, DraftFile::Size size) {
  // An earlier attempt's commit may be in doubt, and then its file must stay as it is.
  if (std::error_code error; std::filesystem::exists(directory_.PathOf(FileOf(model.info)), error))
    return absl::OkStatus();
  EMFOLD_RETURN_IF_ERROR(model.Write(directory_, size));
  AddToCache(model);
  return absl::OkStatus();
}

void ModelCatalog::RemoveFile(const v1::Model& model) { directory_.Remove(FileOf(model)); }

v1::Model ModelCatalog::Insert(Transaction& sql, v1::Model model, bool inherits_name) {
  absl::StatusOr<v1::Model> old = table_.Find<v1::Model>(sql, model.name());
  if (old.ok() && inherits_name && old->id() != model.parent()) {
    model.clear_name();
  } else if (old.ok()) {
    // An update contains its parent, which may therefore expire. Any other model is kept.
    if (old->id() == model.parent()) {
      CatalogTable::MarkIdle(sql, old->id());
    } else {
      old->set_former_name(model.name());
      model.set_replaced(old->id());
    }
    old->clear_name();
    sql.Run("UPDATE items SET alias = NULL WHERE id = ?", {old->id()});
    CatalogTable::Update(sql, old->id(), *old);
  }
  table_.Add(sql, model.id(), model.name(), model);
  CatalogTable::AddFile(sql, model.id(), FileOf(model));
  if (model.name().empty()) CatalogTable::MarkIdle(sql, model.id());
  return model;
}

absl::StatusOr<v1::Model> ModelCatalog::InfoOf(const std::string& model) {
  return database_.Get<v1::Model>(
      [&](Transaction& sql) { return table_.Find<v1::Model>(sql, model); });
}

absl::StatusOr<StoredModel> ModelCatalog::Find(const std::string& model, MakeRoom make_room,
                                               ModelKinds kinds) {
  absl::StatusOr<StoredModel> found = Load(InfoOf(model), make_room, kinds);
  // Its file is missing if it has been deleted meanwhile.
  if (absl::IsDataLoss(found.status())) found = Load(InfoOf(model), make_room, kinds);
  return found;
}

absl::StatusOr<StoredModel> ModelCatalog::FindUsed(const std::string& id, MakeRoom make_room,
                                                   ModelKinds kinds) {
  return Load(
      database_.Get<v1::Model>([&](Transaction& sql) { return table_.InfoOf<v1::Model>(sql, id); }),
      make_room, kinds);
}

absl::StatusOr<StoredModel> ModelCatalog::Load(absl::StatusOr<v1::Model> info, MakeRoom make_room,
                                               ModelKinds kinds) {
  EMFOLD_RETURN_IF_ERROR(info.status());
  if (kinds == ModelKinds::kSingle && !info->by_column().empty()) {
    return BadInput("this needs one model, but there is one for each value of ",
                    Quoted(info->by_column()),
                    "; each entry of \"groups\" in the model's file has a \"model\", which can be "
                    "saved as a file of its own");
  }
  if (std::optional<StoredModel> cached = FindInCache(info->id())) {
    cached->info = *std::move(info);
    cached->bytes = 0;
    return *std::move(cached);
  }
  EMFOLD_ASSIGN_OR_RETURN(StoredModel model,
                          StoredModel::Read(directory_, *std::move(info), make_room));
  AddToCache(model);
  return model;
}

std::optional<StoredModel> ModelCatalog::FindInCache(const std::string& id) {
  const absl::MutexLock lock(&mutex_);
  const auto found = std::ranges::find_if(
      cache_, [&id](const StoredModel& cached) { return cached.info.id() == id; });
  if (found == cache_.end()) return std::nullopt;
  cache_.splice(cache_.begin(), cache_, found);
  return *found;
}

void ModelCatalog::AddToCache(const StoredModel& model) {
  if (model.bytes > cache_bytes_ || FindInCache(model.info.id())) return;
  const absl::MutexLock lock(&mutex_);
  int64_t bytes = model.bytes;
  for (const StoredModel& cached : cache_) bytes += cached.bytes;
  const auto is_full = [&] { return bytes > cache_bytes_ || cache_.size() >= kMaxCached; };
  for (auto each = cache_.end(); is_full() && each != cache_.begin();) {
    --each;
    // Evicting a model that is in use would free no memory.
    if (each->distribution.use_count() > 1 || each->strata.use_count() > 1) continue;
    bytes -= each->bytes;
    each = cache_.erase(each);
  }
  if (!is_full()) cache_.push_front(model);
}

absl::StatusOr<Page<v1::Model>> ModelCatalog::List(const PageRequest& page) {
  return database_.Get<Page<v1::Model>>(
      [&](Transaction& sql) { return table_.List<v1::Model>(sql, page); });
}

absl::Status ModelCatalog::Remove(const std::string& model) {
  return database_.WriteEvenIfFull([&](Transaction& sql) -> absl::Status {
    EMFOLD_ASSIGN_OR_RETURN(const auto found, table_.Find<v1::Model>(sql, model));
    table_.Unlist(sql, found.id());
    sql.OnCommit([this, id = found.id()] {
      const absl::MutexLock lock(&mutex_);
      const auto cached = std::ranges::find_if(
          cache_, [&id](const StoredModel& each) { return each.info.id() == id; });
      if (cached == cache_.end()) return;
      const int64_t freed = cached->bytes;
      cache_.erase(cached);
      if (freed >= kMinBytesToReturn) ReturnFreedMemory();
    });
    return absl::OkStatus();
  });
}

absl::Status ModelCatalog::Expire(absl::Time before) {
  return database_.WriteEvenIfFull([&](Transaction& sql) {
    for (const std::string& id : table_.IdleSince(sql, before)) table_.Unlist(sql, id);
    return absl::OkStatus();
  });
}

}  // namespace emfold
