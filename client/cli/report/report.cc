#include "client/cli/report/report.h"

#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "client/cli/output/files.h"
#include "client/cli/output/summary_text.h"
#include "client/cli/output/terminal.h"
#include "client/cli/report/chart.h"
#include "client/cli/report/histogram.h"
#include "client/cli/report/html.h"
#include "proto/cpp/api/status.h"

namespace emfold {
namespace {

constexpr const char* kStyle = R"css(
body { font: 15px/1.45 system-ui, sans-serif; color: #1b1b1b; background: #fff;
       max-width: 1040px; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere;
       print-color-adjust: exact }
h1 { font: 600 1.25rem/1.4 ui-monospace, monospace; margin: 0 }
h2 { font-size: 1.15rem; margin: 2.2rem 0 .7rem; border-bottom: 1px solid #ddd }
.remark { color: #5c5c5c; font-size: .88rem; margin: .4rem 0 }
.warnings { background: #fff6dd; border-left: 4px solid #e0a100; padding: .6rem 1rem .6rem 2rem }
.scrolls { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; overflow-wrap: break-word }
th, td { padding: .15rem .6rem; text-align: left }
th { color: #5c5c5c; font-size: .88rem }
.number { text-align: right; white-space: nowrap }
tr:not(:has(.number)) td:first-child { white-space: nowrap }
table:has(th:nth-child(11)) :is(th, td) { font-size: .75rem; padding-inline: .35rem }
table:has(th:nth-child(11)) td.label { overflow-wrap: anywhere; min-width: 4rem }
.scrolls + :is(.scrolls, .figures), .figures + .scrolls { margin-top: 1rem }
table:has(.number):not(:has(.bar, .shade)) tr:nth-child(even) { background: #f5f5f5 }
table:has(.bar) { width: 100% }
table:has(.bar) tr:has(.legend) { border-top: 1px solid #e6e6e6 }
td:has(.bar) { width: 50% }
td:has(.bar):last-child { width: 9rem }
figure .label { overflow-wrap: anywhere }
.bar { display: flex; height: .8rem; background: #f0f0f0 }
td:has(.shade) { padding: 1px }
.shade { padding: .3rem .45rem; text-align: center; font-size: .85rem }
.legend { white-space: nowrap; margin-right: .8rem; display: inline-block }
th .legend { margin: 0 }
.legend i { display: inline-block; width: .7em; height: .7em; border-radius: 50%; margin-right: .35em }
.figures { display: grid; gap: 1rem 2rem; grid-template-columns: repeat(auto-fill, minmax(min(100%, 420px), 1fr)) }
figure { margin: 0; break-inside: avoid }
figure.wide { grid-column: 1 / -1 }
figcaption { font-weight: 600 }
svg text { font-size: 11px; fill: #444 }
)css";

Html DrawCell(const v1::TextTable::Cell& cell) {
  if (cell.has_bar()) return StackedBar({{cell.bar(), ColourOf(cell.colour())}});
  return cell.has_colour() ? Legend(ColourOf(cell.colour()), cell.text()) : Html(cell.text());
}

Html DrawTable(const v1::TextTable& table) {
  const auto draw = [](const v1::TextTable::Row& row) {
    std::vector<Html> cells;
    for (const v1::TextTable::Cell& cell : row.cells()) cells.push_back(DrawCell(cell));
    return cells;
  };
  Html parts;
  for (const v1::TextTable& part : SplitWideTable(table)) {
    HtmlRows rows;
    for (const v1::TextTable::Row& row : part.rows()) rows.push_back(draw(row));
    parts += Table(draw(part.header()), rows, table.label_columns());
  }
  if (table.is_partial())
    parts += Remark("emfold show prints the parameters that this leaves out.");
  return parts;
}

Html DrawHeatmap(const v1::Heatmap& heatmap) {
  const int size = heatmap.labels_size();
  std::vector<Html> header = {"from, to"};
  HtmlRows rows;
  for (int from = 0; from < size; ++from) {
    const std::string& label = heatmap.labels(from);
    header.push_back(heatmap.of_components() ? Legend(ColourOf(from), label) : Html(label));
    rows.push_back({header.back()});
    for (int to = 0; to < size; ++to) {
      const double probability = heatmap.values((from * size) + to);
      const std::string style = absl::StrFormat("background:rgba(8,69,148,%.2f);color:%s",
                                                probability, probability > 0.55 ? "#fff" : "#111");
      rows.back().push_back(Html::Tag("div", absl::StrFormat("%.3f", probability),
                                      {{"class", "shade"}, {"style", style}}));
    }
  }
  return Remark(heatmap.title()) + Table(header, rows, /*label_columns=*/1);
}

Html EachLine(const char* tag, const std::string& text) {
  Html lines;
  for (const absl::string_view line : absl::StrSplit(text, '\n')) lines += Html::Tag(tag, line);
  return lines;
}

Html Figure(const Html& caption, const Html& content, bool is_wide = false) {
  return Html::Tag("figure", Html::Tag("figcaption", caption) + content,
                   {{"class", is_wide ? "wide" : "narrow"}});
}

Html DrawBlock(const v1::Block& block) {
  switch (block.content_case()) {
    case v1::Block::kParagraph:
      return EachLine("p", block.paragraph());
    case v1::Block::kRemark:
      return Remark(EachLine("div", block.remark()));
    case v1::Block::kWarnings:
      return Html::Tag("ul", EachLine("li", block.warnings()), {{"class", "warnings"}});
    case v1::Block::kTable:
      return DrawTable(block.table());
    case v1::Block::kChart:
      return Figure(block.chart().title(), DrawChart(block.chart()), block.chart().is_wide());
    case v1::Block::kHeatmap:
      return DrawHeatmap(block.heatmap());
    case v1::Block::kHistogram:
      return Figure(block.histogram().column(), DrawHistogram(block.histogram()));
    default:
      return {};
  }
}

// Neighbouring figures lie side by side, as many as fit, under the legend.
Html DrawSection(const v1::Section& section, const Html& legend) {
  Html content;
  Html figures;
  const auto end_figures = [&] {
    if (figures.empty()) return;
    if (section.has_legend()) content += legend;
    content += Html::Tag("div", std::exchange(figures, {}), {{"class", "figures"}});
  };
  for (const v1::Block& block : section.blocks()) {
    const bool is_figure = block.has_chart() || block.has_histogram();
    if (!is_figure) end_figures();
    (is_figure ? figures : content) += DrawBlock(block);
  }
  end_figures();
  if (content.empty()) return content;
  return Html::Tag("section", Html::Tag("h2", section.title()) + content);
}

}  // namespace

absl::Status WriteReport(Client& client, const v1::Job& job, const std::string& path) {
  v1::GetSummaryRequest request;
  request.set_job(job.id());
  request.set_model(job.fit().model());
  request.set_view(v1::GetSummaryRequest::VIEW_REPORT);
  EMFOLD_ASSIGN_OR_RETURN(const v1::Summary summary, client.GetSummary(request));
  return WritePage(
      summary,
      absl::StrCat("emfold report on ", job.id(), ", which finished ", InUtc(job.end_time())),
      path);
}

absl::Status WritePage(const v1::Summary& summary, const std::string& remark,
                       const std::string& path) {
  Html legend;
  for (int k = 0; const std::string& name : summary.components())
    legend += Legend(ColourOf(k++), name);
  Html body = Html::Tag("h1", summary.title()) + Remark(remark);
  for (const v1::Section& section : summary.sections())
    body += DrawSection(section, Html::Tag("p", legend));
  return OutputFile::WriteWhole(path, Html::Page(summary.title(), kStyle, body));
}

}  // namespace emfold
