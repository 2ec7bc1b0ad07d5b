// The figures by which papers compare models: the information criteria, and for latent classes the
// goodness of fit.
#include <algorithm>
#include <cstddef>
#include <functional>
#include <optional>
#include <set>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "proto/cpp/support/table_text.h"
#include "proto/cpp/support/text.h"
#include "server/fit/summaries/blocks.h"

namespace emfold {
namespace {

using Cell = v1::TextTable::Cell;
using Candidates = google::protobuf::RepeatedPtrField<v1::Candidate>;

constexpr size_t kResidualsShown = 5;
constexpr int kBestShown = 6;

// A column that no candidate has a cell for is left out.
struct Column {
  const char* title;
  std::optional<Cell> (*cell)(const v1::Candidate&);
};

std::optional<Cell> If(bool is_known, const Cell& cell) {
  return is_known ? std::optional(cell) : std::nullopt;
}

std::optional<Cell> Criterion(double value, bool is_known = true) {
  return If(is_known, NumberCell("%.2f", value));
}

std::optional<Cell> Variant(const v1::Candidate& each) {
  return If(!each.variant().empty(), TextCell(Shortened(each.variant())));
}

std::optional<Cell> Counts(const v1::Candidate& each) {
  Cell cell;
  cell.set_text(absl::StrJoin(each.counts(), ", "));
  return If(!each.counts().empty(), cell);
}

std::optional<Cell> Parameters(const v1::Candidate& each) {
  return NumberCell("%.0f", static_cast<double>(each.free_parameters()));
}

std::optional<Cell> SmallestShare(const v1::Candidate& each) {
  Cell cell;
  cell.set_text(Percent(each.smallest_share()));
  cell.set_number(each.smallest_share());
  return If(each.has_smallest_share(), cell);
}

std::optional<Cell> Verdict(const v1::Candidate& each) {
  Cell cell;
  cell.set_text(each.chosen() ? "chosen" : "collapsed");
  return If(each.chosen() || each.collapsed(), cell);
}

std::vector<Column> AllColumns() {
  using Row = const v1::Candidate&;
  return {
      {.title = "model", .cell = Variant},
      {.title = "components", .cell = Counts},
      {.title = "log-likelihood", .cell = [](Row row) { return Criterion(row.log_likelihood()); }},
      {.title = "parameters", .cell = Parameters},
      {.title = "AIC", .cell = [](Row row) { return Criterion(row.aic()); }},
      {.title = "BIC", .cell = [](Row row) { return Criterion(row.bic()); }},
      {.title = "SABIC", .cell = [](Row row) { return Criterion(row.sabic(), row.has_sabic()); }},
      {.title = "CAIC", .cell = [](Row row) { return Criterion(row.caic(), row.has_caic()); }},
      {.title = "ICL", .cell = [](Row row) { return Criterion(row.icl()); }},
      {.title = "entropy",
       .cell = [](Row row) { return If(row.has_entropy(), NumberCell("%.3f", row.entropy())); }},
      {.title = "smallest", .cell = SmallestShare},
      {.title = "behind",
       .cell = [](Row row) { return If(row.has_behind(), NumberCell("%.1f", row.behind())); }},
      {.title = "BLRT p",
       .cell = [](Row row) { return If(row.has_blrt_p(), NumberCell("%.3f", row.blrt_p())); }},
      {.title = "validation",
       .cell =
           [](Row row) {
             return Criterion(row.validation_log_likelihood(), row.has_validation_log_likelihood());
           }},
      {.title = "", .cell = Verdict}};
}

v1::TextTable TableOf(const Candidates& candidates) {
  v1::TextTable table;
  for (int i = 0; i < candidates.size(); ++i) table.add_rows();
  for (const Column& column : AllColumns()) {
    const auto has_cell = [&](const v1::Candidate& each) { return column.cell(each).has_value(); };
    if (std::ranges::none_of(candidates, has_cell)) continue;
    AddCells({column.title}, *table.mutable_header());
    for (int i = 0; i < candidates.size(); ++i)
      *table.mutable_rows(i)->add_cells() = column.cell(candidates[i]).value_or(Cell());
  }
  return table;
}

// The best few, and the best for each other choice of counts.
Candidates Shortlist(const v1::FitResult& fit) {
  Candidates shortlist;
  std::set<std::vector<int>> counts_shown;
  for (const v1::Candidate* each : BestFirst(fit)) {
    const bool is_new = counts_shown.emplace(each->counts().begin(), each->counts().end()).second;
    if (is_new || shortlist.size() < kBestShown) *shortlist.Add() = *each;
  }
  return shortlist;
}

void AddTableOfCandidates(const v1::FitResult& fit, v1::Section& section) {
  v1::TextTable& table = *section.add_blocks()->mutable_table();
  if (std::ranges::none_of(fit.candidates(),
                           [](const auto& each) { return Variant(each).has_value(); })) {
    table = TableOf(fit.candidates());
    return;
  }
  table = TableOf(Shortlist(fit));
  table.set_label_columns(1);
  if (table.rows_size() == fit.candidates_size()) return;
  section.add_blocks()->set_remark(
      absl::StrCat("These are the best models, and the best for each number of components. "
                   "--json lists ",
                   fit.candidates_size(), "."));
}

void AddLargestResiduals(const v1::GoodnessOfFit& goodness, v1::Section& section) {
  using Pair = v1::GoodnessOfFit::BivariateResidual;
  std::vector<const Pair*> pairs;
  for (const Pair& pair : goodness.bivariate_residuals()) {
    if (pair.has_residual()) pairs.push_back(&pair);
  }
  if (pairs.empty()) return;
  std::ranges::stable_sort(pairs, std::greater(),
                           [](const Pair* pair) { return pair->residual(); });
  pairs.resize(std::min(pairs.size(), kResidualsShown));
  v1::TextTable& table = *section.add_blocks()->mutable_table();
  table.set_label_columns(1);
  AddCells({"pairs that fit worst", "bivariate residual"}, *table.mutable_header());
  for (const Pair* pair : pairs) {
    v1::TextTable::Row& row = *table.add_rows();
    AddCells({absl::StrCat(Shortened(pair->first()), " and ", Shortened(pair->second()))}, row);
    *row.add_cells() = NumberCell("%.2f", pair->residual());
  }
}

}  // namespace

std::string AsModelFlag(const std::string& spec) {
  return absl::StrCat("--model '", absl::StrReplaceAll(Printable(spec), {{"'", R"('\'')"}}), "'");
}

std::vector<const v1::Candidate*> BestFirst(const v1::FitResult& fit) {
  std::vector<const v1::Candidate*> order;
  for (const v1::Candidate& each : fit.candidates()) order.push_back(&each);
  std::ranges::stable_sort(
      order, {}, [](const v1::Candidate* each) { return each->chosen() ? -1 : each->rank(); });
  return order;
}

void AddCandidateTable(const v1::FitResult& fit, v1::Section& section) {
  if (fit.candidates().empty()) return;
  AddTableOfCandidates(fit, section);
  if (!fit.explanation().empty())
    section.add_blocks()->set_paragraph(absl::StrJoin(fit.explanation(), "\n"));
  const std::vector<const v1::Candidate*> order = BestFirst(fit);
  if (order.size() > 1 && order[1]->has_behind() && !order[1]->collapsed())
    section.add_blocks()->set_paragraph("next best " + AsModelFlag(order[1]->spec()));
}

void AddGoodnessOfFit(const v1::FitResult& fit, v1::Section& section) {
  if (fit.candidates().empty() && fit.criteria().has_smallest_share()) {
    Candidates only;
    *only.Add() = fit.criteria();
    *section.add_blocks()->mutable_table() = TableOf(only);
  }
  const v1::GoodnessOfFit& goodness = fit.goodness_of_fit();
  if (goodness.has_g2()) {
    section.add_blocks()->set_paragraph(absl::StrFormat(
        "G-squared %.2f and chi-squared %.2f on %d degrees of freedom, from %.12g complete rows",
        goodness.g2(), goodness.chi2(), goodness.df(), goodness.complete_rows()));
  } else if (fit.has_goodness_of_fit()) {
    section.add_blocks()->set_paragraph(absl::StrCat("no G-squared or chi-squared, because ",
                                                     goodness.complete_rows() > 0
                                                         ? "there are too many response patterns"
                                                         : "no row has every item"));
  }
  AddLargestResiduals(goodness, section);
}

}  // namespace emfold
