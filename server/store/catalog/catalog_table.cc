#include "server/store/catalog/catalog_table.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/time/clock.h"
#include "proto/cpp/api/status.h"
#include "proto/cpp/support/text.h"

namespace emfold {

void CatalogTable::Add(Transaction& sql, const std::string& id, const std::string& alias,
                       const google::protobuf::MessageLite& info) const {
  sql.Run("INSERT INTO items (kind, id, alias, info) VALUES (?, ?, nullif(?, ''), ?)",
          {kind_, id, alias, &info});
}

void CatalogTable::Update(Transaction& sql, const std::string& id,
                          const google::protobuf::MessageLite& info) {
  sql.Run("UPDATE items SET info = ? WHERE id = ?", {&info, id});
}

void CatalogTable::MarkIdle(Transaction& sql, const std::string& id) {
  sql.Run("UPDATE items SET idle_since = ? WHERE id = ?", {absl::ToUnixMillis(absl::Now()), id});
}

void CatalogTable::SetDetails(Transaction& sql, const std::string& id,
                              const google::protobuf::MessageLite& details) {
  sql.Run("REPLACE INTO details VALUES (?, ?)", {id, &details});
}

void CatalogTable::AddFile(Transaction& sql, const std::string& id, const std::string& file) {
  sql.Run("INSERT INTO files VALUES (?, ?)", {id, file});
}

bool CatalogTable::IsUsed(Transaction& sql, const std::string& id) {
  return sql.Number("SELECT 1 FROM uses WHERE item = ? LIMIT 1", {id}) != 0;
}

void CatalogTable::Unlist(Transaction& sql, const std::string& id) const {
  sql.Run("UPDATE items SET is_listed = 0, alias = NULL, idle_since = NULL WHERE id = ?", {id});
  DeleteIfUnused(sql, id);
}

void CatalogTable::DeleteIfUnused(Transaction& sql, const std::string& id) const {
  if (IsUsed(sql, id) || sql.Number("SELECT is_listed FROM items WHERE id = ?", {id}) != 0) return;
  sql.Run("DELETE FROM items WHERE id = ?", {id});
  sql.Run("DELETE FROM details WHERE id = ?", {id});
  sql.Run("DELETE FROM events WHERE job = ?", {id});
  // A file can have several owners: appending makes a new dataset that shares the earlier uploads.
  for (const std::string& file : sql.Column("SELECT name FROM files WHERE owner = ?", {id}))
    DropFile(sql, id, file);
}

void CatalogTable::DropFile(Transaction& sql, const std::string& id,
                            const std::string& file) const {
  sql.Run("DELETE FROM files WHERE owner = ? AND name = ?", {id, file});
  if (sql.Number("SELECT 1 FROM files WHERE name = ?", {file}) == 0)
    sql.OnCommit([this, file] { directory_.Remove(file); });
}

std::vector<std::string> CatalogTable::IdleSince(Transaction& sql, absl::Time before) const {
  // The limit keeps the transaction short, so that other writers do not wait.
  return sql.Column(
      "SELECT id FROM items WHERE kind = ? AND idle_since < ? AND id NOT IN (SELECT item FROM "
      "uses) LIMIT 500",
      {kind_, absl::ToUnixMillis(before)});
}

std::string CatalogTable::IdOfAlias(Transaction& sql, const std::string& alias) const {
  const std::vector<std::string> ids =
      sql.Column("SELECT id FROM items WHERE kind = ? AND alias = ?", {kind_, alias});
  return ids.empty() ? "" : ids[0];
}

absl::Status CatalogTable::NotFound(const std::string& key) const {
  return absl::NotFoundError(absl::StrCat("there is no ", kind_, " ", Quoted(key), "; ", advice_));
}

// A token is the number of the last item listed, so removals do not shift the pages.
absl::StatusOr<Page<std::string>> CatalogTable::ListUnparsed(Transaction& sql,
                                                             const PageRequest& request) const {
  constexpr int kDefaultSize = 100;
  constexpr int kMaxSize = 1000;
  // Well under the 4 MiB that a client accepts by default.
  constexpr size_t kMaxBytes = size_t{2} << 20U;
  if (request.size < 0) return BadInput("page_size must be 0 or more, not ", request.size);
  std::string last = request.token.empty() ? "0" : request.token;
  if (int64_t number = 0; !absl::SimpleAtoi(last, &number))
    return BadInput("page_token ", Quoted(request.token), " is not from an earlier response");
  const int size = request.size == 0 ? kDefaultSize : std::min(request.size, kMaxSize);
  Page<std::string> page;
  for (size_t bytes = 0;;) {
    std::vector<Transaction::Row> next = sql.Run(
        "SELECT number, info FROM items WHERE kind = ? AND is_listed AND number > ? ORDER BY "
        "number LIMIT 1",
        {kind_, last});
    if (next.empty()) return page;
    bytes += next[0][1].size();
    if (std::ssize(page.items) == size || (bytes > kMaxBytes && !page.items.empty())) {
      page.next_token = last;
      return page;
    }
    last = next[0][0];
    page.items.push_back(std::move(next[0][1]));
  }
}

}  // namespace emfold
