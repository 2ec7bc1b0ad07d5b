// What sets each component apart. In each column's histogram, a component's cells are compared with
// those of all the others. The distance between the two, from 0 to 1, is the separation.
#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "proto/cpp/support/table_text.h"
#include "server/fit/summaries/blocks.h"

namespace emfold {
namespace {

constexpr size_t kTraitsOfComponent = 3;
// Under this, a column says next to nothing of a component.
constexpr double kMinSeparation = 0.1;

// The cells of some components. The slots of `shares` are below the bins, each bin, and above.
struct Cells {
  std::vector<double> shares;
  double total = 0;
  double mean = 0;

  double ShareOf(size_t slot) const { return shares[slot] / total; }
};

Cells CellsOf(const v1::Histogram& histogram, const std::function<bool(int)>& includes) {
  Cells cells = {.shares = std::vector<double>(histogram.parts(0).shares_size() + 2)};
  for (int k = 0; const v1::HistogramPart& part : histogram.parts()) {
    if (!includes(k++)) continue;
    std::vector<double> own = {part.share_below()};
    own.insert(own.end(), part.shares().begin(), part.shares().end());
    own.push_back(part.share_above());
    std::ranges::transform(cells.shares, own, cells.shares.begin(), std::plus());
    const double share = std::reduce(own.begin(), own.end());
    cells.total += share;
    if (share > 0) cells.mean += (part.mean() - cells.mean) * share / cells.total;
  }
  return cells;
}

// How a component differs from the others in one column.
struct Trait {
  double separation;
  std::string column;
  std::string own;
  std::string of_rest;
};

// The mean, and the bins that hold the middle 80%.
std::string DescribeNumbers(const v1::Histogram& histogram, const Cells& cells) {
  const auto slot_of = [&cells](double quantile) {
    int slot = 0;
    double seen = cells.ShareOf(slot);
    while (seen < quantile) seen += cells.ShareOf(++slot);
    return slot;
  };
  const int from = slot_of(0.1);
  const int to = slot_of(0.9);
  // To about a tenth of a bin.
  const double unit =
      std::pow(10, std::floor(std::log10((histogram.edges(1) - histogram.edges(0)) / 3)));
  const auto rounded = [unit](double value) {
    return absl::StrFormat("%.14g", (unit * std::round(value / unit)) + 0.0);
  };
  std::string mean = "mean " + rounded(cells.mean);
  if (from == 0 || to == histogram.edges_size()) return mean;
  // Bins of whole numbers reach half a unit beyond them.
  const bool is_whole = histogram.points(0) == histogram.edges(0) + 0.5;
  const double inset = is_whole ? 0.5 : 0;
  const std::string low = rounded(histogram.edges(from - 1) + inset);
  const std::string high = rounded(histogram.edges(to) - inset);
  return absl::StrCat(mean, ", mostly ", low, low == high ? "" : " to " + high);
}

// Kuiper's distance: the greatest difference between the shares of any one interval.
Trait CompareNumbers(const v1::Histogram& histogram, const Cells& own, const Cells& rest) {
  double lead = 0;
  double max_lead = 0;
  double min_lead = 0;
  for (size_t slot = 0; slot < own.shares.size(); ++slot) {
    lead += own.ShareOf(slot) - rest.ShareOf(slot);
    max_lead = std::max(max_lead, lead);
    min_lead = std::min(min_lead, lead);
  }
  return {.separation = max_lead - min_lead,
          .column = histogram.column(),
          .own = DescribeNumbers(histogram, own),
          .of_rest = DescribeNumbers(histogram, rest)};
}

// The total variation distance, and the label that the component has most in excess.
Trait CompareLabels(const v1::Histogram& histogram, const Cells& own, const Cells& rest) {
  const auto excess = [&](size_t slot) { return own.ShareOf(slot) - rest.ShareOf(slot); };
  double separation = 0;
  for (size_t slot = 0; slot < own.shares.size(); ++slot) separation += std::max(excess(slot), 0.0);
  int best = 1;
  for (int slot = 2; slot <= histogram.categories_size(); ++slot)
    best = excess(slot) > excess(best) ? slot : best;
  const std::string label = " " + Quoted(histogram.categories(best - 1));
  return {.separation = separation,
          .column = histogram.column(),
          .own = Percent(own.ShareOf(best)) + label,
          .of_rest = Percent(rest.ShareOf(best)) + label};
}

// Those with the greatest separation, which comes first.
std::vector<Trait> TraitsOf(const v1::Histograms& histograms, int component) {
  std::vector<Trait> traits;
  for (const v1::Histogram& histogram : histograms.columns()) {
    const Cells own = CellsOf(histogram, [component](int k) { return k == component; });
    const Cells rest = CellsOf(histogram, [component](int k) { return k != component; });
    if (own.total == 0 || rest.total == 0) continue;
    Trait trait =
        (histogram.categories().empty() ? CompareNumbers : CompareLabels)(histogram, own, rest);
    if (trait.separation >= kMinSeparation) traits.push_back(std::move(trait));
  }
  std::ranges::stable_sort(traits, std::greater(), &Trait::separation);
  traits.resize(std::min(traits.size(), kTraitsOfComponent));
  return traits;
}

}  // namespace

void AddSeparation(const v1::Histograms& histograms, const Names& components,
                   v1::Section& section) {
  if (histograms.columns().empty() || components.size() < 2 ||
      histograms.columns(0).parts_size() != components.size())
    return;
  v1::TextTable& table = *section.add_blocks()->mutable_table();
  AddCells({"", "column", "its cells", "the rest", "separation"}, *table.mutable_header());
  table.set_label_columns(table.header().cells_size());
  for (int k = 0; k < components.size(); ++k) {
    const int first_row = table.rows_size();
    const std::vector<Trait> traits = TraitsOf(histograms, k);
    if (traits.empty()) AddCells({"", "", "no single column", "", ""}, *table.add_rows());
    for (const Trait& trait : traits) {
      v1::TextTable::Row& row = *table.add_rows();
      AddCells({"", Shortened(trait.column), trait.own, trait.of_rest}, row);
      v1::TextTable::Cell& bar = *row.add_cells();
      bar.set_bar(trait.separation);
      bar.set_colour(k);
    }
    v1::TextTable::Cell& name = *table.mutable_rows(first_row)->mutable_cells(0);
    name.set_text(components[k]);
    name.set_colour(k);
  }
  section.add_blocks()->set_remark(
      "A full bar means that the column alone tells its cells from the rest.");
}

}  // namespace emfold
