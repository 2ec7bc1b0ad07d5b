// The SQL that DatasetCatalog, ModelCatalog and JobCatalog share. All three keep their items in the
// same tables, which migrations.cc defines.
//
// An item has an id and an `info` message, which is what the API shows. It may also have an alias
// (a name, or a job's request id), `details` that only the service reads, and files. Deleting an
// item first unlists it, which hides it from clients. Its rows and files go once no unfinished job
// uses it.
#ifndef EMFOLD_SERVER_STORE_CATALOG_CATALOG_TABLE_H_
#define EMFOLD_SERVER_STORE_CATALOG_CATALOG_TABLE_H_

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "server/store/catalog/database.h"
#include "server/store/files/state_directory.h"

namespace emfold {

// The paging fields of a List call. A size of 0 means the default.
struct PageRequest {
  int size = 0;
  std::string token;
};

// One page of a list, oldest first. The token is empty on the last page.
template <typename Item>
struct Page {
  std::vector<Item> items;
  std::string next_token;
};

// The items of one kind: "dataset", "model" or "job".
class CatalogTable {
 public:
  // `advice` ends the message of a NOT_FOUND error.
  CatalogTable(const StateDirectory& directory, absl::string_view kind, absl::string_view advice)
      : directory_(directory), kind_(kind), advice_(advice) {}

  // The alias must be free, or empty.
  void Add(Transaction& sql, const std::string& id, const std::string& alias,
           const google::protobuf::MessageLite& info) const;
  static void Update(Transaction& sql, const std::string& id,
                     const google::protobuf::MessageLite& info);
  // Starts the item's retention period, after which it may expire.
  static void MarkIdle(Transaction& sql, const std::string& id);
  static void SetDetails(Transaction& sql, const std::string& id,
                         const google::protobuf::MessageLite& details);
  // Makes the item an owner of a published file. A file is removed with its last owner.
  static void AddFile(Transaction& sql, const std::string& id, const std::string& file);
  void DropFile(Transaction& sql, const std::string& id, const std::string& file) const;
  // Whether an unfinished job needs the item.
  static bool IsUsed(Transaction& sql, const std::string& id);

  // Hides the item from clients and frees its alias. Deletes it too, unless a job uses it.
  void Unlist(Transaction& sql, const std::string& id) const;
  // Deletes the item, of any kind, if it is neither listed nor used.
  void DeleteIfUnused(Transaction& sql, const std::string& id) const;
  // The ids of up to 500 unused items that became idle before `before`.
  std::vector<std::string> IdleSince(Transaction& sql, absl::Time before) const;

  // Empty if no listed item has this alias.
  std::string IdOfAlias(Transaction& sql, const std::string& alias) const;

  // Finds a listed item by id or by alias. In these queries "+kind" keeps SQLite from choosing an
  // index on the kind over the one on the id.
  template <typename Info>
  absl::StatusOr<Info> Find(Transaction& sql, const std::string& key) const {
    return FindOne<Info>(sql, key,
                         "SELECT info FROM items WHERE is_listed AND +kind = ?1 AND id = ?2 "
                         "UNION ALL SELECT info FROM items WHERE kind = ?1 AND alias = ?2");
  }
  // These two find an item by id, listed or not.
  template <typename Info>
  absl::StatusOr<Info> InfoOf(Transaction& sql, const std::string& id) const {
    return FindOne<Info>(sql, id, "SELECT info FROM items WHERE +kind = ? AND id = ?");
  }
  template <typename Details>
  absl::StatusOr<Details> DetailsOf(Transaction& sql, const std::string& id) const {
    return FindOne<Details>(sql, id, "SELECT details FROM details WHERE id = ?2");
  }

  template <typename Info>
  absl::StatusOr<Page<Info>> List(Transaction& sql, const PageRequest& request) const {
    absl::StatusOr<Page<std::string>> cells = ListUnparsed(sql, request);
    if (!cells.ok()) return cells.status();
    Page<Info> page = {.next_token = cells->next_token};
    for (const std::string& cell : cells->items) page.items.push_back(sql.Parse<Info>(cell));
    return page;
  }

 private:
  template <typename Message>
  absl::StatusOr<Message> FindOne(Transaction& sql, const std::string& key,
                                  const char* query) const {
    const std::vector<std::string> cells = sql.Column(query, {kind_, key});
    if (cells.empty()) return NotFound(key);
    return sql.Parse<Message>(cells[0]);
  }
  absl::Status NotFound(const std::string& key) const;
  absl::StatusOr<Page<std::string>> ListUnparsed(Transaction& sql,
                                                 const PageRequest& request) const;

  const StateDirectory& directory_;
  absl::string_view kind_;
  absl::string_view advice_;
};

}  // namespace emfold

#endif  // EMFOLD_SERVER_STORE_CATALOG_CATALOG_TABLE_H_
