#include "server/store/catalog/migrations.h"

#include <algorithm>
#include <map>
#include <string>

#include "emfold/v1/model.pb.h"
#include "server/store/catalog/stamps.h"

namespace emfold {
namespace {

void ToFormat1(Transaction& sql) {
  sql.RunScript(R"sql(
  CREATE TABLE items (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,                    -- dataset, model or job
    id TEXT NOT NULL UNIQUE,
    alias TEXT,                            -- a name, or a job's request id
    is_listed INTEGER NOT NULL DEFAULT 1,
    state INTEGER,                         -- a job's
    idle_since INTEGER,                    -- in milliseconds, if it can expire
    info BLOB NOT NULL,                    -- a Dataset, a Model or a Job
    UNIQUE (kind, alias));
  CREATE INDEX items_in_order ON items (kind, number);
  CREATE INDEX items_by_age ON items (kind, idle_since);
  CREATE INDEX items_by_state ON items (state);
  -- A DatasetRecord, an unfinished job's JobOrder, or a finished fit's Histograms.
  CREATE TABLE details (id TEXT PRIMARY KEY, details BLOB NOT NULL);
  -- What each unfinished job needs.
  CREATE TABLE uses (job TEXT, item TEXT, PRIMARY KEY (job, item)) WITHOUT ROWID;
  CREATE INDEX uses_by_item ON uses (item);
  CREATE TABLE files (owner TEXT, name TEXT, PRIMARY KEY (owner, name)) WITHOUT ROWID;
  CREATE INDEX files_by_name ON files (name);
  CREATE TABLE events (job TEXT, sequence INTEGER, step INTEGER NOT NULL, event BLOB NOT NULL,
                       PRIMARY KEY (job, sequence)) WITHOUT ROWID;
  CREATE TABLE service (restarts INTEGER NOT NULL);
  INSERT INTO service VALUES (0)
)sql");
}

// In format 1 every model without a name could expire. In format 2 a model that was replaced by an
// unrelated one is kept. Format 1 stored only when a model became idle, so this infers why:
//  - a model that never had a name became idle when it was made;
//  - an updated model became idle when its update was made;
//  - any other was replaced. This includes the doubtful cases, so that they are kept.
void KeepReplacedModels(Transaction& sql) {
  constexpr int64_t kMillisecondsToRecord = 2000;
  int64_t next_made = absl::ToUnixMillis(absl::InfiniteFuture());
  // When each model's updates were made.
  std::map<std::string, std::vector<int64_t>> updates;
  for (const std::string& cell :
       sql.Column("SELECT info FROM items WHERE kind = 'model' ORDER BY number DESC")) {
    const auto model = sql.Parse<v1::Model>(cell);
    const int64_t made = absl::ToUnixMillis(TimeOf(model.create_time()));
    const int64_t idle = sql.Number("SELECT idle_since FROM items WHERE id = ?", {model.id()});
    const auto is_when_it_became_idle = [idle](int64_t time) {
      return time <= idle && idle - time < kMillisecondsToRecord;
    };
    const bool never_had_name = is_when_it_became_idle(made) && idle < next_made;
    if (!never_had_name && std::ranges::none_of(updates[model.id()], is_when_it_became_idle))
      sql.Run("UPDATE items SET idle_since = NULL WHERE id = ?", {model.id()});
    updates[model.parent()].push_back(made);
    next_made = made;
  }
}

void ToFormat2(Transaction& sql) {
  // Format 2 reads files by new rules. Existing datasets keep the old ones, and so their rows.
  sql.RunScript(R"sql(
  ALTER TABLE items ADD COLUMN is_read_as_format_1 INTEGER NOT NULL DEFAULT 0;
  UPDATE items SET is_read_as_format_1 = 1 WHERE kind = 'dataset'
)sql");
  KeepReplacedModels(sql);
}

// From format 3 on, a dataset's part may be a file of encoded rows, and a model may be one for each
// group. The tables are the same. An older upload is converted when it is next reloaded.
void ToFormat3(Transaction& /*sql*/) {}

}  // namespace

std::vector<Database::Migration> CatalogMigrations() { return {ToFormat1, ToFormat2, ToFormat3}; }

}  // namespace emfold
