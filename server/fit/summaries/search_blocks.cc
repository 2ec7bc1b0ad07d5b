// How a fit went: its convergence, its choice among numbers of components, and its time.
#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "proto/cpp/support/table_text.h"
#include "server/fit/summaries/blocks.h"
#include "server/fit/summaries/chart_parts.h"

namespace emfold {
namespace {

using Axis = v1::Chart::Axis;
using Series = v1::Chart::Series;

v1::Chart& AddChart(const char* title, const char* x_title, v1::Section& section) {
  v1::Chart& chart = *section.add_blocks()->mutable_chart();
  chart.set_title(title);
  chart.mutable_x()->set_title(x_title);
  chart.mutable_x()->set_scale(Axis::SCALE_WHOLE);
  return chart;
}

// The line must not be empty. It ends in a dot, so that even one point shows.
v1::Chart& AddProgress(const char* title, Series line, v1::Section& section) {
  v1::Chart& chart = AddChart(title, "passes over the data", section);
  line.set_colour(0);
  *chart.add_series() = line;
  Series& end = *chart.add_series();
  end.set_mark(Series::MARK_DOTS);
  end.set_colour(0);
  AddPoint(*line.x().rbegin(), *line.y().rbegin(), end);
  return chart;
}

double SecondsBetween(const google::protobuf::Timestamp& from,
                      const google::protobuf::Timestamp& to) {
  return static_cast<double>(to.seconds() - from.seconds()) + (1e-9 * (to.nanos() - from.nanos()));
}

}  // namespace

void AddConvergence(const v1::FitResult& fit, std::span<const v1::FitProgress> history,
                    v1::Section& section) {
  Series likelihoods;
  Series gains;
  for (const v1::FitProgress& progress : history) {
    const auto passes = static_cast<double>(progress.passes());
    if (std::isfinite(progress.log_likelihood()))
      AddPoint(passes, progress.log_likelihood(), likelihoods);
    if (progress.gain() > 0 && std::isfinite(progress.gain()))
      AddPoint(passes, progress.gain(), gains);
  }
  if (likelihoods.x().empty()) {
    section.set_why_empty("only a model that came from a fit has its convergence");
    return;
  }
  v1::Chart& chart = AddProgress("Log-likelihood", likelihoods, section);
  // The start that leads need not have the number of components that is chosen. With rows held
  // out, the result's log-likelihood may be of other rows than the line's.
  if (!fit.candidates().empty() && !fit.has_validation_log_likelihood()) {
    Series& level = *chart.add_series();
    level.set_name("the chosen model");
    for (const double x : {likelihoods.x(0), *likelihoods.x().rbegin()})
      AddPoint(x, fit.log_likelihood(), level);
  }
  if (!gains.x().empty()) {
    Axis& axis = *AddProgress("Gain of each step", gains, section).mutable_y();
    axis.set_title("per row");
    axis.set_scale(Axis::SCALE_LOG);
  }
  if (history.back().starts() > 1) {
    section.add_blocks()->set_remark(
        "The lines follow whichever start leads, whatever its number of components. While starts "
        "race on a subsample, the values are estimates.");
  }
}

// With several ranges, the first is along the axis, and each choice of the others has a line.
// So has each of the best few variants.
void AddCandidateChart(const v1::FitResult& fit, v1::Section& section) {
  constexpr size_t kVariantsShown = 6;
  if (fit.candidates().empty()) {
    section.set_why_empty("only a fit over a range, such as mixture(1..6, ...), has a selection");
    return;
  }
  std::set<std::string> variants;
  for (const v1::Candidate* each : BestFirst(fit)) {
    if (variants.size() < kVariantsShown) variants.insert(each->variant());
  }
  std::vector<const v1::Candidate*> shown;
  for (const v1::Candidate& each : fit.candidates()) {
    if (each.counts().empty() || (each.collapsed() && !each.chosen())) continue;
    if (variants.contains(each.variant())) shown.push_back(&each);
  }
  if (shown.empty()) return;
  std::ranges::stable_sort(shown, {}, [](const v1::Candidate* each) { return each->counts(0); });
  std::map<std::pair<std::string, std::vector<int>>, Series> lines;
  Series chosen;
  chosen.set_mark(Series::MARK_RINGS);
  // auto does not choose by the BIC, which cannot compare all of its families.
  const bool is_auto = std::ranges::all_of(shown, &v1::Candidate::has_behind);
  for (const v1::Candidate* each : shown) {
    const double score = is_auto ? each->behind() : each->bic();
    const std::vector<int> others(each->counts().begin() + 1, each->counts().end());
    AddPoint(each->counts(0), score, lines[std::pair(each->variant(), others)]);
    if (each->chosen()) AddPoint(each->counts(0), score, chosen);
  }
  v1::Chart& chart = AddChart(is_auto ? "Score behind the chosen model" : "BIC (lower is better)",
                              "number of components", section);
  // The variants' names need the room.
  chart.set_is_wide(variants.size() > 1);
  for (int colour = 0; auto& [key, line] : lines) {
    const auto& [variant, others] = key;
    line.set_colour(colour++);
    Series& dots = *chart.add_series() = line;
    dots.set_mark(Series::MARK_DOTS);
    line.set_name(Shortened(variant));
    if (!others.empty()) {
      absl::StrAppend(line.mutable_name(), variant.empty() ? "" : ", ",
                      "other ranges: ", absl::StrJoin(others, ", "));
    }
    *chart.add_series() = line;
  }
  *chart.add_series() = chosen;
}

void AddTimeByPhase(const v1::Job& job, v1::Section& section) {
  const v1::PhaseTimes& times = job.times();
  const double running = SecondsBetween(job.start_time(), job.end_time());
  const double in_rounds = times.broadcast_seconds() + times.accumulate_seconds() +
                           times.reduce_seconds() + times.m_step_seconds();
  const std::vector<std::pair<const char*, double>> phases = {
      {"waiting in the queue", std::max(SecondsBetween(job.create_time(), job.start_time()), 0.0)},
      {"broadcast", times.broadcast_seconds()},
      {"accumulate", times.accumulate_seconds()},
      {"reduce", times.reduce_seconds()},
      {"M-step", times.m_step_seconds()},
      {"all else", std::max(running - in_rounds, 0.0)}};
  double total = 1e-9;
  for (const auto& [name, seconds] : phases) total += seconds;
  v1::TextTable& table = *section.add_blocks()->mutable_table();
  table.set_label_columns(2);
  for (const auto& [name, seconds] : phases) {
    v1::TextTable::Row& row = *table.add_rows();
    AddCells({name}, row);
    row.add_cells()->set_bar(seconds / total);
    *row.add_cells() = NumberCell("%.3f s", seconds);
    AddCells({Percent(seconds / total)}, row);
  }
  section.add_blocks()->set_remark(absl::StrCat(
      "Reducing includes waiting for the slowest rank. All else is checking and binning the data, "
      "checkpoints, and the turns of other jobs",
      job.resumes() > 0 ? ", and everything before the service last restarted." : "."));
}

}  // namespace emfold
