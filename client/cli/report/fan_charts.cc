#include "client/cli/report/fan_charts.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "client/cli/report/report.h"
#include "proto/cpp/api/status.h"
#include "proto/cpp/support/forecast_level.h"

namespace emfold {
namespace {

constexpr int kMaxSequences = 12;

// Adds a point for each of the rows that has a number.
void AddPoints(const v1::TableColumn& column, int first_row, int steps, v1::Chart::Series& series) {
  for (int step = 0; step < steps; ++step) {
    double value = 0;
    if (!absl::SimpleAtod(column.texts(first_row + step), &value)) continue;
    series.add_x(step + 1);
    series.add_y(value);
  }
}

// Column `mean` of the table is followed by its lower and its upper limits.
v1::Chart FanChart(const v1::Table& table, int mean, int first_row, int steps) {
  v1::Chart chart;
  chart.set_title(std::string(absl::StripSuffix(table.columns(mean).name(), "_mean")));
  chart.mutable_x()->set_title("steps ahead");
  chart.mutable_x()->set_scale(v1::Chart::Axis::SCALE_WHOLE);
  chart.mutable_y()->set_title(chart.title());
  // The band's outline runs back along the lower limits, and then out along the upper ones.
  v1::Chart::Series& band = *chart.add_series();
  AddPoints(table.columns(mean + 1), first_row, steps, band);
  std::reverse(band.mutable_x()->begin(), band.mutable_x()->end());
  std::reverse(band.mutable_y()->begin(), band.mutable_y()->end());
  AddPoints(table.columns(mean + 2), first_row, steps, band);
  band.set_name("interval");
  band.set_colour(0);
  v1::Chart::Series& line = *chart.add_series();
  AddPoints(table.columns(mean), first_row, steps, line);
  line.set_name("mean");
  line.set_colour(1);
  // A single step has no width to fill.
  if (steps > 1) {
    band.set_mark(v1::Chart::Series::MARK_AREA);
  } else {
    line.set_mark(v1::Chart::Series::MARK_DOTS);
  }
  return chart;
}

// The known cells of the chart's column, with the last step at 0.
void AddHistory(const v1::ScoredSample& history, int sequence, v1::Chart& chart) {
  const auto column =
      std::ranges::find(history.columns(), chart.title(), &v1::ScoredSample::Column::name);
  if (column == history.columns().end()) return;
  std::vector<double> cells;
  for (int i = 0; i < history.observations_size(); ++i) {
    if (history.observations(i) == sequence) cells.push_back(column->cells(i));
  }
  v1::Chart::Series line;
  for (int t = 0; t < std::ssize(cells); ++t) {
    if (!std::isfinite(cells[t])) continue;
    line.add_x(static_cast<double>(t + 1 - std::ssize(cells)));
    line.add_y(cells[t]);
  }
  line.set_name("history");
  if (line.x_size() == 1) line.set_mark(v1::Chart::Series::MARK_DOTS);
  if (!line.x().empty()) *chart.add_series() = line;
}

v1::Section SectionOf(const v1::Table& table, const v1::ScoredSample& history, int sequence,
                      int steps) {
  const int first_row = sequence * steps;
  v1::Section section;
  const v1::TableColumn& id = table.columns(0);
  section.set_title(id.name() == "step" ? "The sequence"
                                        : absl::StrCat(id.name(), " ", id.texts(first_row)));
  for (int j = 0; j + 2 < table.columns_size(); ++j) {
    if (table.columns(j).name().ends_with("_mean") &&
        table.columns(j + 1).name().ends_with("_lower")) {
      v1::Chart& chart = *section.add_blocks()->mutable_chart();
      chart = FanChart(table, j, first_row, steps);
      AddHistory(history, sequence, chart);
    }
  }
  if (section.blocks().empty())
    section.add_blocks()->set_remark("The model has no numeric column to draw.");
  return section;
}

}  // namespace

absl::Status WriteFanCharts(Client& client, const v1::Job& job, const v1::ForecastOptions& options,
                            const std::string& path) {
  const int steps = options.steps();
  v1::Table table;
  int64_t rows = 0;
  EMFOLD_RETURN_IF_ERROR(client.StreamScores(job.id(), [&](const v1::ScoredRows& batch) {
    if (rows == 0) {
      table = batch.imputed();
    } else if (rows < int64_t{kMaxSequences} * steps) {
      for (int j = 0; j < table.columns_size(); ++j)
        table.mutable_columns(j)->MergeFrom(batch.imputed().columns(j));
    }
    rows += batch.imputed().columns(0).texts_size();
    return absl::OkStatus();
  }));
  v1::Summary page;
  page.set_title("Forecast");
  const auto shown = static_cast<int>(std::min<int64_t>(rows / steps, kMaxSequences));
  for (int n = 0; n < shown; ++n)
    *page.add_sections() = SectionOf(table, job.score().history(), n, steps);
  std::string remark =
      absl::StrCat("Each interval covers ",
                   100 * (options.has_level() ? options.level() : kDefaultForecastLevel),
                   "% of the model's futures.");
  if (shown < rows / steps)
    absl::StrAppend(&remark, " These are the first ", shown, " of ", rows / steps, " sequences.");
  return WritePage(page, remark, path);
}

}  // namespace emfold
