// The fitted curves of a model with predictors. A curve shows what one node predicts as one number
// varies and its other terms stay at their means. It has the colour of its top-level component,
// or for a transition that of the next state.
#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <numbers>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "server/fit/summaries/blocks.h"
#include "server/fit/summaries/chart_parts.h"
#include "server/fit/summaries/linear_predictors.h"
#include "server/fit/summaries/roles.h"
#include "worker/model/node/family.h"
#include "worker/model/node/predictors.h"

namespace emfold {
namespace {

constexpr size_t kMaxCharts = 12;
constexpr size_t kMaxNodes = 200;
constexpr int kMaxCurvesInChart = 32;
constexpr int kSegments = 40;
// In standard deviations either side of the predictor's mean. This spans a uniform predictor.
constexpr double kReach = std::numbers::sqrt3;

// A node whose predictions can be drawn.
struct Source {
  const v1::ModelSpec* node;
  int colour;
  LinearPredictors linear;
};

void AddLeaves(const v1::ModelSpec& node, int colour, std::vector<Source>& sources) {
  if (sources.size() == kMaxNodes) return;
  if (node.children().empty() && HasPredictors(node))
    sources.push_back({.node = &node, .colour = colour, .linear = LinearPredictors(node)});
  for (const v1::ModelSpec& child : node.children()) AddLeaves(child, colour, sources);
}

// The leaves that have predictors, after any top-level mixture or hmm that has.
std::vector<Source> FindSources(const v1::ModelSpec& model) {
  std::vector<Source> sources;
  const Roles roles = RolesOf(model);
  if (roles.weights == nullptr) {
    AddLeaves(model, 0, sources);
    return sources;
  }
  if (HasPredictors(model))
    sources.push_back({.node = &model, .colour = 0, .linear = LinearPredictors(model)});
  for (int k = 0; k < model.children_size(); ++k) AddLeaves(model.children(k), k, sources);
  return sources;
}

// How many outputs share a chart: a mixture's weights, or the
// transitions from one state.
int OutputsInChart(const v1::ModelSpec& node) { return std::max(node.children_size(), 1); }

// The exposure or the trials, for each unit of which a node predicts. Null if it has neither.
const std::string* FindDivisor(const v1::ModelSpec& node) {
  const std::string* exposure = FindCovariate(node, Covariate::Kind::kExposure);
  return exposure != nullptr ? exposure : FindCovariate(node, Covariate::Kind::kTrials);
}

// The title of the vertical axis. It is the column's name if the curve is in the column's units.
std::string TitleOf(const v1::ModelSpec& node, int output) {
  if (RolesOf(node).has_states())
    return absl::StrCat("P(next | state ", output / OutputsInChart(node), ")");
  if (!node.children().empty()) return "weight";
  if (!node.categories().empty())
    return absl::StrCat("P(", node.columns(0).name(), " = ", node.categories(output), ")");
  const std::string& column = node.columns(output).name();
  const std::string* divisor = FindDivisor(node);
  return divisor == nullptr ? column : absl::StrCat(column, " / ", *divisor);
}

// Undoes the link.
double Predict(const v1::ModelSpec& node, Link link, const std::vector<double>& linear,
               int output) {
  const double eta = linear[output];
  if (link == Link::kIdentity) return eta;
  if (link == Link::kLog) return std::exp(eta);
  if (link == Link::kLogit) return std::max(TrialsOf(node), 1) / (1 + std::exp(-eta));
  double odds = 0;
  const size_t rivals = node.children().empty() ? linear.size() : node.children_size();
  for (const double other : std::span(linear).subspan(output / rivals * rivals, rivals))
    odds += std::exp(other - eta);
  return 1 / odds;
}

void AddCurve(const Source& source, int term, int output, v1::Chart& chart) {
  const Link link = LinkOf(*source.node);
  v1::Chart::Series curve;
  curve.set_colour(source.node->children().empty() ? source.colour
                                                   : output % OutputsInChart(*source.node));
  for (int point = 0; point <= kSegments; ++point) {
    const double deviations = kReach * ((2.0 * point / kSegments) - 1);
    const double x = source.linear.MeanOf(term) + (deviations * source.linear.DeviationOf(term));
    const double y = Predict(*source.node, link, source.linear.At(term, x), output);
    if (!std::isfinite(x) || !std::isfinite(y)) continue;
    curve.add_x(x);
    curve.add_y(y);
  }
  if (!curve.x().empty()) *chart.add_series() = std::move(curve);
}

void AddCurvesOf(const std::vector<Source>& sources, v1::Chart& chart) {
  const int limit = chart.series_size() + kMaxCurvesInChart;
  for (const Source& source : sources) {
    const auto& terms = source.linear.terms();
    const auto term = std::ranges::find(terms, chart.x().title(), &LinearPredictors::Term::name);
    if (term == terms.end() || term->terms_of_factor > 0) continue;
    for (int output = 0; output < source.linear.outputs(); ++output) {
      if (chart.series_size() < limit && TitleOf(*source.node, output) == chart.y().title())
        AddCurve(source, static_cast<int>(term - terms.begin()), output, chart);
    }
  }
}

// What each of the rows has along a vertical axis. Empty if the rows do not say.
std::vector<double> HeightsOf(const std::vector<Source>& sources, const v1::ScoredSample& rows,
                              const std::string& title) {
  for (const Source& source : sources) {
    const v1::ModelSpec& node = *source.node;
    if (!node.children().empty() || !node.categories().empty()) continue;
    for (int output = 0; output < source.linear.outputs(); ++output) {
      if (TitleOf(node, output) != title) continue;
      const v1::ScoredSample::Column* column = FindColumn(rows, node.columns(output).name());
      if (column == nullptr) return {};
      std::vector<double> heights(column->cells().begin(), column->cells().end());
      if (FindDivisor(node) == nullptr) return heights;
      const v1::ScoredSample::Column* divisors = FindColumn(rows, *FindDivisor(node));
      if (divisors == nullptr) return {};
      std::ranges::transform(heights, divisors->cells(), heights.begin(), std::divides());
      return heights;
    }
  }
  return {};
}

// Returns whether it drew any. Each has the colour of its likeliest component.
bool AddRows(const std::vector<Source>& sources, const v1::ScoredSample& rows, v1::Chart& chart) {
  const v1::ScoredSample::Column* x = FindColumn(rows, chart.x().title());
  const std::vector<double> y = HeightsOf(sources, rows, chart.y().title());
  std::map<int, v1::Chart::Series> dots;
  for (int i = 0; x != nullptr && i < std::ssize(y); ++i) {
    if (!std::isfinite(x->cells(i)) || !std::isfinite(y[i])) continue;
    const int k = rows.components(i);
    AddPoint(x->cells(i), y[i],
             dots.try_emplace(k, NewSeries(v1::Chart::Series::MARK_FAINT_DOTS, k)).first->second);
  }
  for (const auto& [k, series] : dots) *chart.add_series() = series;
  return !dots.empty();
}

// The titles of the two axes of the first few charts.
std::vector<std::pair<std::string, std::string>> ChooseAxes(const std::vector<Source>& sources) {
  std::vector<std::pair<std::string, std::string>> chosen;
  for (const Source& source : sources) {
    for (int output = 0; output < source.linear.outputs(); output += OutputsInChart(*source.node)) {
      for (const LinearPredictors::Term& term : source.linear.terms()) {
        if (term.terms_of_factor > 0) continue;
        std::pair axes(term.name, TitleOf(*source.node, output));
        if (std::ranges::find(chosen, axes) == chosen.end()) chosen.push_back(std::move(axes));
        if (chosen.size() == kMaxCharts) return chosen;
      }
    }
  }
  return chosen;
}

}  // namespace

void AddCurves(const v1::ModelSpec& model, const v1::ScoredSample& rows, v1::Section& section) {
  const std::vector<Source> sources = FindSources(model);
  bool has_rows = false;
  for (const auto& [x, y] : ChooseAxes(sources)) {
    v1::Chart chart;
    chart.mutable_x()->set_title(x);
    chart.mutable_y()->set_title(y);
    if (AddRows(sources, rows, chart)) has_rows = true;
    AddCurvesOf(sources, chart);
    chart.mutable_x()->set_title(Shortened(x));
    chart.mutable_y()->set_title(Shortened(y));
    if (!chart.series().empty()) *section.add_blocks()->mutable_chart() = std::move(chart);
  }
  if (section.blocks().empty()) {
    section.set_why_empty("curves need a numeric predictor");
    return;
  }
  section.set_has_legend(RolesOf(model).components() > 1);
  const bool has_others = std::ranges::any_of(
      sources, [](const Source& source) { return source.linear.terms().size() > 1; });
  if (has_others)
    section.add_blocks()->set_remark("Along each curve, the other predictors stay at their means.");
  if (has_rows) {
    section.add_blocks()->set_remark(
        absl::StrCat("The dots are a sample of ", Counted(rows.components_size(), "row"),
                     has_others ? ", each with its own values of the other predictors." : "."));
  }
}

void AddCurvesToPairs(const v1::ModelSpec& model, v1::Section& pairs) {
  std::vector<Source> sources = FindSources(model);
  std::erase_if(sources, [](const Source& source) { return !source.node->children().empty(); });
  for (v1::Block& block : *pairs.mutable_blocks()) {
    v1::Chart turned;
    *turned.mutable_x() = block.chart().y();
    *turned.mutable_y() = block.chart().x();
    turned.set_rows(block.chart().rows());
    AddCurvesOf(sources, turned);
    if (turned.series().empty()) {
      AddCurvesOf(sources, *block.mutable_chart());
      continue;
    }
    for (v1::Chart::Series ellipse : block.chart().series()) {
      ellipse.mutable_x()->Swap(ellipse.mutable_y());
      *turned.add_series() = std::move(ellipse);
    }
    *block.mutable_chart() = std::move(turned);
  }
}

}  // namespace emfold
