// The states of a top-level hmm: where they lie along the data, and how long each lasts. A state
// that is left with probability q at each step lasts 1 / q steps on average.
#include <algorithm>
#include <cmath>
#include <map>
#include <string>

#include "absl/strings/str_cat.h"
#include "server/fit/summaries/blocks.h"
#include "server/fit/summaries/chart_parts.h"
#include "server/fit/summaries/roles.h"

namespace emfold {
namespace {

using Series = v1::Chart::Series;

constexpr int kMaxStates = 32;
// If one state lasts this many times as long as another, the axis is logarithmic.
constexpr double kMaxLinearRatio = 100;
// In steps, either side of the place where one sequence ends and the next begins.
constexpr double kHalfGap = 0.3;

bool BeginsSequence(const v1::ScoredSample& steps, int t) {
  return t == 0 || t == steps.observations_size() ||
         steps.observations(t) != steps.observations(t - 1);
}

// Each state is one polygon, which runs along the bottom between its bands.
void AddBands(const v1::ScoredSample& steps, double low, double high, v1::Chart& chart) {
  std::map<int, Series> bands;
  const int count = steps.components_size();
  for (int begin = 0, end = 1; end <= count; ++end) {
    const int state = steps.components(begin);
    if (!BeginsSequence(steps, end) && steps.components(end) == state) continue;
    const double left = begin + 0.5 + (BeginsSequence(steps, begin) ? kHalfGap : 0);
    const double right = end + 0.5 - (BeginsSequence(steps, end) ? kHalfGap : 0);
    Series& band = bands.try_emplace(state, NewSeries(Series::MARK_AREA, state)).first->second;
    AddPoint(left, low, band);
    AddPoint(left, high, band);
    AddPoint(right, high, band);
    AddPoint(right, low, band);
    begin = end;
  }
  for (const auto& [state, band] : bands) *chart.add_series() = band;
}

// Numbers are joined by lines, which break at a missing cell and between sequences. Labels are
// dots, and so is a number with no neighbour.
void AddCellsAlong(const v1::ScoredSample& steps, const v1::ScoredSample::Column& column,
                   v1::Chart& chart) {
  const auto follows = [&](int t) {
    return column.categories().empty() && !BeginsSequence(steps, t) &&
           std::isfinite(column.cells(t - 1)) && std::isfinite(column.cells(t));
  };
  Series dots;
  dots.set_mark(Series::MARK_DOTS);
  for (int t = 0; t < column.cells_size(); ++t) {
    if (!std::isfinite(column.cells(t))) continue;
    if (!follows(t) && follows(t + 1)) chart.add_series();
    const bool is_on_line = follows(t) || follows(t + 1);
    AddPoint(t + 1, column.cells(t), is_on_line ? *chart.mutable_series()->rbegin() : dots);
  }
  if (!dots.x().empty()) *chart.add_series() = dots;
}

void AddTimeline(const v1::ScoredSample& steps, const v1::ScoredSample::Column& column,
                 v1::Section& section) {
  double low = HUGE_VAL;
  double high = -HUGE_VAL;
  for (const double cell : column.cells()) {
    if (!std::isfinite(cell)) continue;
    low = std::min(low, cell);
    high = std::max(high, cell);
  }
  if (low > high) low = high = 0;
  double margin = low < high ? 0.05 * (high - low) : std::max(0.5, 1e-6 * std::abs(low));
  if (!column.categories().empty()) {
    low = 0;
    high = column.categories_size() - 1;
    margin = 0.5;
  }
  v1::Chart& chart = *section.add_blocks()->mutable_chart();
  chart.set_is_wide(true);
  chart.mutable_x()->set_title("step");
  chart.mutable_x()->set_scale(v1::Chart::Axis::SCALE_WHOLE);
  SetLimits(0.5, steps.components_size() + 0.5, *chart.mutable_x());
  chart.mutable_y()->set_title(Shortened(column.name()));
  *chart.mutable_y()->mutable_labels() = column.categories();
  SetLimits(low - margin, high + margin, *chart.mutable_y());
  AddBands(steps, low - margin, high + margin, chart);
  AddCellsAlong(steps, column, chart);
}

// The error is by the delta method. The interval is that of the probability of staying, mapped.
ValueWithError DurationOf(const ValueWithError& staying) {
  const double duration = 1 / (1 - staying.value);
  return {.value = duration,
          .error = staying.error * duration * duration,
          .lower = 1 / (1 - staying.lower),
          .upper = 1 / (1 - staying.upper)};
}

// A linear axis starts at 0, so that it does not magnify a small difference.
void ScaleAxisOfDurations(v1::Chart& durations) {
  double shortest = HUGE_VAL;
  double longest = 0;
  for (const Series& series : durations.series()) {
    shortest = std::min(shortest, std::ranges::min(series.x()));
    longest = std::max(longest, std::ranges::max(series.x()));
  }
  if (shortest > 0 && longest > kMaxLinearRatio * shortest) {
    durations.mutable_x()->set_scale(v1::Chart::Axis::SCALE_LOG);
  } else {
    SetLimits(0, 1.05 * longest, *durations.mutable_x());
  }
}

}  // namespace

void AddTimelines(const v1::ScoredSample& steps, v1::Section& section) {
  if (steps.components().empty()) return;
  section.set_has_legend(true);
  for (const v1::ScoredSample::Column& column : steps.columns())
    AddTimeline(steps, column, section);
  if (steps.columns().empty()) {
    v1::ScoredSample::Column states;
    states.set_name("state");
    for (const int state : steps.components()) states.add_cells(state);
    AddTimeline(steps, states, section);
  }
  const bool is_one_sequence = steps.observations(0) == *steps.observations().rbegin();
  section.add_blocks()->set_remark(
      absl::StrCat("The colours are the likeliest path through the first ",
                   Counted(steps.components_size(), "step"), ".",
                   is_one_sequence ? "" : " The sequences lie end to end, with a gap after each."));
}

void AddDurations(const v1::ModelSpec& model, const Estimates& estimates, const Names& components,
                  v1::Section& section) {
  const Roles roles = RolesOf(model);
  if (!roles.has_states()) {
    section.set_why_empty("only a top-level hmm has states");
    return;
  }
  v1::TextTable& table = *section.add_blocks()->mutable_table();
  table.set_label_columns(1);
  AddCells({"", "probability of staying", "mean steps in a visit"}, *table.mutable_header());
  // Transitions that depend on predictors are averages, which have no errors.
  const bool has_intervals = estimates.has_errors() && roles.slopes == nullptr;
  if (has_intervals) AddCells({estimates.NameOfInterval()}, *table.mutable_header());
  v1::Chart chart;
  chart.set_title("How long each state lasts");
  chart.mutable_x()->set_title("mean steps in a visit");
  const int shown = std::min(roles.components(), kMaxStates);
  for (int k = 0; k < shown; ++k) {
    const ValueWithError staying = estimates.Of(*roles.transitions, k * (roles.components() + 1));
    const ValueWithError duration = DurationOf(staying);
    const bool ends = 1 - staying.value > kVanishing;
    v1::TextTable::Row& row = *table.add_rows();
    AddCells({components[k]}, row);
    row.mutable_cells(0)->set_colour(k);
    *row.add_cells() = EstimateCell(staying, "%.4f");
    *row.add_cells() = ends ? EstimateCell(duration, "%.4g") : TextCell("never left");
    if (has_intervals) AddCells({ends ? IntervalText(duration) : ""}, row);
    // The vertical axis runs upwards, and the first state belongs on top.
    chart.mutable_y()->add_labels(components[shown - 1 - k]);
    if (ends) AddDotWithInterval(duration, shown - 1 - k, k, chart);
  }
  SetLimits(-0.5, shown - 0.5, *chart.mutable_y());
  ScaleAxisOfDurations(chart);
  if (!chart.series().empty()) *section.add_blocks()->mutable_chart() = chart;
  if (roles.slopes != nullptr)
    section.add_blocks()->set_remark("These follow from the average transitions over the rows.");
}

}  // namespace emfold
