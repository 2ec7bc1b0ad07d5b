#include "server/load/load_tracker.h"

#include <algorithm>
#include <utility>

#include "proto/cpp/api/job_state.h"
#include "proto/cpp/api/status.h"
#include "proto/cpp/support/text.h"
#include "worker/data/schema.h"
#include "worker/input/columnar/columnar_file.h"
#include "worker/input/table/folder_columns.h"

namespace emfold {
namespace {

absl::string_view KindOf(const FileLayout& layout) {
  if (IsColumnar(layout.format())) return "Parquet or Arrow";
  return IsJson(layout.format()) ? "JSON" : "CSV";
}

template <typename Columns>
std::vector<std::string> NamesOf(const Columns& columns) {
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const v1::Column& column : columns) names.push_back(column.name());
  return names;
}

}  // namespace

std::shared_ptr<const LoadFile> LoadFile::Of(std::string name, FileLayout layout,
                                             const ReadRules& rules) {
  AddFolderColumns(FolderColumnsOf(name, rules), layout);
  return std::make_shared<const LoadFile>(
      LoadFile{.name = std::move(name), .layout = std::move(layout)});
}

absl::Status LoadFile::WithFileName(const absl::Status& status) const {
  return name.empty() ? status : InContext(Printable(name), status);
}

absl::Status LoadTracker::CheckDurations(const LoadFile& file) {
  for (const v1::Column& column : file.layout.columns()) {
    if (column.type() == v1::Column::TYPE_NUMBER) {
      file_with_numbers_.try_emplace(column.name(), file.name);
    } else if (std::ranges::count(file.layout.notes(), kNoteOfDurations + column.name()) > 0) {
      file_with_durations_.try_emplace(column.name(), file.name);
    }
  }
  for (const auto& [column, with_durations] : file_with_durations_) {
    const auto with_numbers = file_with_numbers_.find(column);
    if (with_numbers == file_with_numbers_.end()) continue;
    return BadInput("column ", Quoted(column), " holds durations in ", Printable(with_durations),
                    " but plain numbers in ", Printable(with_numbers->second),
                    "; write it with one type in every part");
  }
  return absl::OkStatus();
}

absl::Status LoadTracker::BeginFile(LoadFile file) {
  if (!pieces_.files().empty() && KindOf(file.layout) != KindOf(file_.layout))
    return file.WithFileName(
        BadInput(KindOf(file_.layout), " and ", KindOf(file.layout),
                 " cannot be read together; load one kind, and add the other with --append"));
  if (!IsJson(file.layout.format()))
    EMFOLD_RETURN_IF_ERROR(file.WithFileName(choice_.Check(NamesOf(file.layout.columns()))));
  if (IsColumnar(file.layout.format())) EMFOLD_RETURN_IF_ERROR(CheckDurations(file));
  file_ = std::move(file);
  has_row_names_ = has_row_names_ || file_.layout.has_row_names();
  line_ = file_.layout.first_line();
  pieces_.add_files(file_.name);
  for (const std::string& note : file_.layout.notes()) {
    if (!note.starts_with(kNoteOfDurations)) NoteOfFile(note, note);
  }
  return absl::OkStatus();
}

absl::Status LoadTracker::Add(int rank, int slot, const Reply::Piece& result) {
  const PieceReport& report = result.report();
  if (report.rows() > 0) {
    Command::Pieces::Piece& piece = *pieces_.add_pieces();
    piece.set_rank(rank);
    piece.set_slot(slot);
    piece.set_rows(report.rows());
    piece.set_file(pieces_.files_size() - 1);
    piece.set_first_line(line_);
  }
  if (report.has_empty_line()) {
    NoteOfFile("empty", absl::StrCat("line ", line_ + report.empty_line(),
                                     " has only empty cells; a fit does not count such rows, and a "
                                     "score keeps their lines (--skip-empty-rows)"));
  }
  EMFOLD_RETURN_IF_ERROR(file_.WithFileName(Count(result)));
  if (report.footer().lines() > 0) AddFooter(report.footer());
  return absl::OkStatus();
}

absl::Status LoadTracker::Count(const Reply::Piece& result) {
  const PieceReport& report = result.report();
  for (const KeyOccurrence& occurrence : report.key_occurrences()) {
    if (choice_.Has(occurrence.name())) {
      EMFOLD_RETURN_IF_ERROR(json_columns_.Add(occurrence, rows_ + occurrence.row()));
    } else if (other_json_keys_.size() < kMaxJsonColumns) {
      other_json_keys_.insert(occurrence.name());
    }
  }
  rows_ += report.rows();
  if (line_ > 0) line_ += report.lines();
  json_cells_ += report.cells();
  if (!result.has_error()) return CheckDensity(rows_, json_columns_.size(), json_cells_);
  absl::Status status = ToStatus(result.error());
  if (file_.layout.format() == v1::ReadOptions::FORMAT_BATCHES)
    return InContext(absl::StrCat("the batch that starts at row ", rows_ + 1), status);
  if (!report.stops_at_row()) return status;
  return InContext(
      absl::StrCat("row ", rows_, line_ > 0 ? absl::StrCat(" (line ", line_, ")") : ""), status);
}

void LoadTracker::AddFooter(const Footer& footer) {
  const int64_t line = line_ + footer.first_line();
  footers_.Add(pieces_.files_size() - 1, file_.name, line, footer);
  const char* const kind = footer.summaries().empty() ? "notes" : "totals";
  NoteOfFile(kind, absl::StrCat("the ", kind, " from line ", line, " on are left out: ",
                                Quoted(footer.first_text()), " (--skip-footer)"));
}

absl::Status LoadTracker::Close() {
  if (rows_ > 0 && IsJson(file_.layout.format())) {
    std::vector<std::string> keys = NamesOf(json_columns_.Columns());
    keys.insert(keys.end(), other_json_keys_.begin(), other_json_keys_.end());
    return choice_.Check(keys);
  }
  if (rows_ > 0) return absl::OkStatus();
  if (pieces_.files_size() != 1) return BadInput("there are no rows; add at least one");
  const bool has_header = file_.layout.format() == v1::ReadOptions::FORMAT_CSV;
  return file_.WithFileName(
      BadInput("the file has ", has_header ? "a header but " : "", "no rows; add at least one"));
}

void LoadTracker::Note(const std::string& note) {
  if (!note.empty()) notes_.push_back(note);
}

void LoadTracker::NoteOfFile(const std::string& kind, const std::string& note) {
  if (kinds_noted_.insert(kind).second)
    Note(file_.name.empty() ? note : absl::StrCat(Printable(file_.name), ": ", note));
}

std::vector<std::string> LoadTracker::Notes() const {
  constexpr int kMaxNotes = 20;
  if (notes_.size() <= kMaxNotes) return notes_;
  std::vector<std::string> first(notes_.begin(), notes_.begin() + kMaxNotes);
  first.push_back("and " + Counted(std::ssize(notes_) - kMaxNotes, "more note"));
  return first;
}

}  // namespace emfold
