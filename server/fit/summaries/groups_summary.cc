#include "server/fit/summaries/groups_summary.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "proto/cpp/support/text.h"
#include "server/fit/summaries/blocks.h"

namespace emfold {
namespace {

void AddRow(const v1::GroupFit& group, bool has_results, v1::TextTable& table) {
  constexpr size_t kBytesOfModel = 60;
  v1::TextTable::Row& row = *table.add_rows();
  AddCells(
      {Shortened(group.by()),
       group.has_error() ? "not fitted" : std::string(StartOf(group.summary(), kBytesOfModel))},
      row);
  if (!has_results) return;
  if (!group.has_fit()) {
    AddCells({"", "", "", ""}, row);
    return;
  }
  *row.add_cells() = NumberCell("%.10g", group.fit().rows());
  *row.add_cells() = NumberCell("%.2f", group.fit().log_likelihood());
  *row.add_cells() = NumberCell("%.2f", group.fit().bic());
  *row.add_cells() = NumberCell("%.0f", group.fit().warnings_size());
}

}  // namespace

v1::Summary SummariseGroups(const v1::Model& model, const v1::Job& job,
                            std::span<const v1::GroupFit> first, int64_t count) {
  v1::Summary summary;
  summary.set_title(model.summary());
  summary.set_model(model.name().empty() ? model.id() : model.name());
  v1::Section& section = *summary.add_sections();
  section.set_kind("groups");
  if (job.has_fit()) {
    section.add_blocks()->set_paragraph(
        absl::StrFormat("%.10g rows, log-likelihood %.10g and BIC %.10g in all", job.fit().rows(),
                        job.fit().log_likelihood(), job.fit().bic()));
  }
  v1::TextTable& table = *section.add_blocks()->mutable_table();
  table.set_label_columns(2);
  const bool has_results = !model.job().empty();
  AddCells({Shortened(model.by_column()), "model"}, *table.mutable_header());
  if (has_results) AddCells({"rows", "log-likelihood", "BIC", "warnings"}, *table.mutable_header());
  for (const v1::GroupFit& group : first) AddRow(group, has_results, table);
  if (count > std::ssize(first)) {
    section.add_blocks()->set_remark(
        absl::StrCat("and ", count - std::ssize(first), " more, which --json and --output have"));
  }
  return summary;
}

}  // namespace emfold
