#ifndef EMFOLD_SERVER_LOAD_LOAD_TRACKER_H_
#define EMFOLD_SERVER_LOAD_LOAD_TRACKER_H_

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "server/load/footer_checks.h"
#include "worker/input/json/json_columns.h"
#include "worker/input/table/column_choice.h"
#include "worker/protocol/commands.pb.h"

namespace emfold {
// One file of a load, or all of its batches.
struct LoadFile {
  // Adds the columns that the folders in `name` give.
  static std::shared_ptr<const LoadFile> Of(std::string name, FileLayout layout,
                                            const ReadRules& rules);

  // May be empty.
  std::string name;
  FileLayout layout;

  // Prefixes an error with the file's name, if it has one.
  absl::Status WithFileName(const absl::Status& status) const;
};

// Adds up the parsers' reports on the pieces of a Load: row and line numbers, JSON columns, footers
// and notes. It takes them in file order, so its first error and its notes do not depend on which
// slot had which piece.
class LoadTracker {
 public:
  explicit LoadTracker(const v1::ReadOptions& options) : choice_(options) {}

  absl::Status BeginFile(LoadFile file);
  absl::Status Add(int rank, int slot, const Reply::Piece& result);
  // Call it after the last piece. Refuses a load without rows.
  absl::Status Close();
  void Note(const std::string& note);
  // Adds a note about the current file, unless there is already one of this kind.
  void NoteOfFile(const std::string& kind, const std::string& note);

  int64_t rows() const { return rows_; }
  const Command::Pieces& pieces() const { return pieces_; }
  std::vector<v1::Column> JsonColumnList() const { return json_columns_.Columns(); }
  int64_t json_columns() const { return json_columns_.size(); }
  // Whether a JSON file has given its index as a column.
  bool has_row_names() const { return has_row_names_; }
  const FooterChecks& footers() const { return footers_; }
  std::vector<std::string> Notes() const;

 private:
  // Refuses a column that has durations in one file, and numbers of an unknown unit in another.
  absl::Status CheckDurations(const LoadFile& file);
  absl::Status Count(const Reply::Piece& result);
  void AddFooter(const Footer& footer);

  ColumnChoice choice_;
  LoadFile file_;
  int64_t line_ = 0;
  FooterChecks footers_;
  bool has_row_names_ = false;
  Command::Pieces pieces_;
  int64_t rows_ = 0;
  JsonColumns json_columns_;
  // Some of the keys that --columns did not choose, for suggestions in an error.
  std::set<std::string> other_json_keys_;
  int64_t json_cells_ = 0;
  std::set<std::string> kinds_noted_;
  std::vector<std::string> notes_;
  // By column, the first Parquet or Arrow file in which it has each of these types.
  std::map<std::string, std::string> file_with_durations_;
  std::map<std::string, std::string> file_with_numbers_;
};

}  // namespace emfold

#endif  // EMFOLD_SERVER_LOAD_LOAD_TRACKER_H_
