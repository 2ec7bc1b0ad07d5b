#include "client/cli/output/row_writer.h"

#include <algorithm>
#include <thread>
#include <utility>

#include "client/cli/output/terminal.h"
#include "proto/cpp/api/status.h"
#include "proto/cpp/support/text.h"

namespace emfold {
namespace {

// A batch and its text take about 5 MB, and one thread cannot write what more would format.
constexpr unsigned kMaxBatches = 16;

}  // namespace

absl::Status RowWriter::Write(const v1::Table& table) {
  const bool first = std::exchange(is_empty_, false);
  const bool has_lists = std::ranges::any_of(
      table.columns(), [](const auto& column) { return !column.list_lengths().empty(); });
  if (first && has_lists && path_.ends_with(".csv"))
    Warn(absl::StrCat("CSV cannot hold lists, so ", Printable(path_), " is JSON Lines"));
  if (has_lists || AsksForJsonLines(path_))
    return Format([table](CsvWriter& /*csv*/) { return TableAsJsonLines(table); });
  return Format([table, first](CsvWriter& csv) { return csv.Table(table, first); });
}

absl::Status RowWriter::Write(const v1::ScoredRows& rows) {
  if (rows.has_imputed()) return Write(rows.imputed());
  return Format([rows](CsvWriter& csv) { return csv.Scores(rows); });
}

absl::Status RowWriter::Commit() {
  while (!formatting_.empty()) EMFOLD_RETURN_IF_ERROR(WriteOldest());
  if (!first_formula_.empty()) {
    Warn(absl::StrCat(
        "a spreadsheet would run text such as ", Quoted(first_formula_),
        " as a formula, so it has an apostrophe before it; --raw-labels leaves that out"));
  }
  return file_.Commit();
}

absl::Status RowWriter::Format(std::function<std::string(CsvWriter&)> format) {
  static const unsigned limit = std::min(1 + std::thread::hardware_concurrency(), kMaxBatches);
  formatting_.push_back(std::async([is_raw = has_raw_labels_, format = std::move(format)] {
    CsvWriter csv(is_raw);
    std::string text = format(csv);
    return Formatted{.text = std::move(text), .first_formula = csv.first_formula()};
  }));
  return formatting_.size() > limit ? WriteOldest() : absl::OkStatus();
}

absl::Status RowWriter::WriteOldest() {
  const Formatted oldest = formatting_.front().get();
  formatting_.pop_front();
  if (first_formula_.empty()) first_formula_ = oldest.first_formula;
  return file_.Write(oldest.text);
}

}  // namespace emfold
