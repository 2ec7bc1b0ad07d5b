#include "server/store/catalog/dataset_catalog.h"

#include "proto/cpp/api/status.h"
#include "proto/cpp/support/text.h"
#include "worker/input/bytes/format1.h"

namespace emfold {

DatasetCatalog::DatasetCatalog(const StateDirectory& directory, Database& database)
    : directory_(directory),
      database_(database),
      table_(directory, "dataset",
             "`emfold datasets` lists them, and one with no name lasts only as long as its job") {}

absl::Status DatasetCatalog::Add(const v1::Dataset& dataset, const DatasetRecord& record,
                                 const Succession& succession) {
  return database_.Write([&](Transaction& sql) {
    if (!record.parts().empty() && !FileOf(*record.parts().rbegin()).empty())
      sql.OnRollback([this, file = FileOf(*record.parts().rbegin())] { directory_.Remove(file); });
    const std::string old = table_.IdOfAlias(sql, dataset.name());
    if (!succession.extends.empty() && old != succession.extends) {
      return absl::AbortedError(absl::StrCat("dataset ", Quoted(dataset.name()),
                                             " was replaced or deleted meanwhile; try again"));
    }
    if (!old.empty() && !succession.replaces && succession.extends.empty())
      return NameTaken(dataset.name());
    for (const DatasetPart& part : record.parts()) {
      if (!FileOf(part).empty()) CatalogTable::AddFile(sql, dataset.id(), FileOf(part));
    }
    if (!old.empty()) table_.Unlist(sql, old);
    table_.Add(sql, dataset.id(), dataset.name(), dataset);
    CatalogTable::SetDetails(sql, dataset.id(), record);
    if (dataset.name().empty()) CatalogTable::MarkIdle(sql, dataset.id());
    return absl::OkStatus();
  });
}

absl::Status DatasetCatalog::Rewrite(const std::string& id, const DatasetRecord& record) {
  return database_.Write([&](Transaction& sql) -> absl::Status {
    const absl::StatusOr<DatasetRecord> old = table_.DetailsOf<DatasetRecord>(sql, id);
    for (int i = 0; i < record.parts_size(); ++i) {
      const std::string& file = FileOf(record.parts(i));
      if (file.empty() || sql.Number("SELECT 1 FROM files WHERE name = ?", {file}) != 0) continue;
      sql.OnRollback([this, file] { directory_.Remove(file); });
      if (!old.ok()) continue;
      CatalogTable::AddFile(sql, id, file);
      table_.DropFile(sql, id, FileOf(old->parts(i)));
    }
    EMFOLD_RETURN_IF_ERROR(old.status());
    CatalogTable::SetDetails(sql, id, record);
    return absl::OkStatus();
  });
}

absl::StatusOr<v1::Dataset> DatasetCatalog::Find(const std::string& dataset) {
  return database_.Get<v1::Dataset>(
      [&](Transaction& sql) { return table_.Find<v1::Dataset>(sql, dataset); });
}

absl::StatusOr<Page<v1::Dataset>> DatasetCatalog::List(const PageRequest& page) {
  return database_.Get<Page<v1::Dataset>>(
      [&](Transaction& sql) { return table_.List<v1::Dataset>(sql, page); });
}

absl::StatusOr<bool> DatasetCatalog::IsUsed(const std::string& id) {
  return database_.Get<bool>([&](Transaction& sql) { return CatalogTable::IsUsed(sql, id); });
}

absl::Status DatasetCatalog::Remove(const std::string& dataset) {
  return database_.WriteEvenIfFull([&](Transaction& sql) -> absl::Status {
    EMFOLD_ASSIGN_OR_RETURN(const auto found, table_.Find<v1::Dataset>(sql, dataset));
    if (CatalogTable::IsUsed(sql, found.id())) {
      return absl::FailedPreconditionError(absl::StrCat(
          "dataset ", Quoted(dataset), " is in use; wait for its jobs, or cancel them"));
    }
    table_.Unlist(sql, found.id());
    return absl::OkStatus();
  });
}

absl::Status DatasetCatalog::Expire(absl::Time made_before) {
  return database_.WriteEvenIfFull([&](Transaction& sql) {
    for (const std::string& id : table_.IdleSince(sql, made_before)) table_.Unlist(sql, id);
    return absl::OkStatus();
  });
}

absl::StatusOr<std::vector<std::string>> DatasetCatalog::Ids() {
  return database_.Get<std::vector<std::string>>([](Transaction& sql) {
    return sql.Column("SELECT id FROM items WHERE kind = 'dataset' ORDER BY number DESC");
  });
}

absl::StatusOr<DatasetRecord> DatasetCatalog::RecordOf(const std::string& id) {
  return database_.Get<DatasetRecord>([&](Transaction& sql) -> absl::StatusOr<DatasetRecord> {
    EMFOLD_ASSIGN_OR_RETURN(auto record, table_.DetailsOf<DatasetRecord>(sql, id));
    // The rules go into each part, so that they survive when an append copies the parts.
    if (sql.Number("SELECT is_read_as_format_1 FROM items WHERE id = ?", {id}) != 0) {
      *record.mutable_schema()->mutable_rules() = RulesOfFormat1();
      for (DatasetPart& part : *record.mutable_parts()) *part.mutable_rules() = RulesOfFormat1();
    }
    return record;
  });
}

absl::Status NameTaken(const std::string& name) {
  return absl::AlreadyExistsError(absl::StrCat("there is already a dataset named ", Quoted(name),
                                               "; choose another name, or pass --replace"));
}

}  // namespace emfold
