#include "client/cli/output/summary_text.h"

#include <vector>

#include "absl/strings/str_join.h"
#include "client/cli/output/terminal.h"
#include "proto/cpp/support/text.h"

namespace emfold {
namespace {

void AddTable(const v1::TextTable& table, std::vector<std::string>& parts) {
  if (table.rows().empty()) return;
  for (const v1::TextTable& part : SplitWideTable(table)) {
    TextRows rows;
    const auto add = [&rows](const v1::TextTable::Row& row) {
      rows.emplace_back();
      for (const v1::TextTable::Cell& cell : row.cells())
        rows.back().push_back(Printable(cell.text()));
    };
    if (part.has_header()) add(part.header());
    for (const v1::TextTable::Row& row : part.rows()) add(row);
    parts.push_back(Tabulate(rows, table.label_columns()));
  }
  if (table.is_partial())
    parts.emplace_back("`emfold show` prints the parameters that this leaves out.\n");
}

}  // namespace

std::vector<v1::TextTable> SplitWideTable(const v1::TextTable& table) {
  const int labels = table.label_columns();
  const int across = table.columns_across();
  const int width = table.rows().empty() ? 0 : table.rows(0).cells_size();
  if (across <= 0 || width <= labels + across) return {table};
  std::vector<v1::TextTable> parts;
  for (int first = labels; first < width; first += across) {
    const auto copy = [&](const v1::TextTable::Row& from, v1::TextTable::Row& to) {
      for (int j = 0; j < from.cells_size(); ++j) {
        if (j < labels || (j >= first && j < first + across)) *to.add_cells() = from.cells(j);
      }
    };
    v1::TextTable& part = parts.emplace_back();
    if (table.has_header()) copy(table.header(), *part.mutable_header());
    for (const v1::TextTable::Row& row : table.rows()) copy(row, *part.add_rows());
  }
  return parts;
}

std::string SummaryText(const v1::Summary& summary) {
  std::vector<std::string> parts;
  for (const v1::Section& section : summary.sections()) {
    for (const v1::Block& block : section.blocks()) {
      // A block is of one kind, and the others read as empty.
      const std::string text = block.paragraph() + block.remark() + block.warnings();
      if (!text.empty()) parts.push_back(PrintableLines(text) + "\n");
      AddTable(block.table(), parts);
    }
  }
  return absl::StrJoin(parts, "\n");
}

}  // namespace emfold
