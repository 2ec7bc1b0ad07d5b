// The profile plot of a latent class model: the probability of each answer in each class, with its
// interval. An "item" is a column of yes and no, or of a few labels.
#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "server/fit/summaries/blocks.h"
#include "server/fit/summaries/chart_parts.h"
#include "server/fit/summaries/roles.h"
#include "worker/model/combinators/registry.h"
#include "worker/model/node/noise.h"

namespace emfold {
namespace {

using Series = v1::Chart::Series;

constexpr int kMaxClasses = 12;
constexpr int kMaxCharts = 6;
// A chart takes a few more, to finish its last item.
constexpr int kAnswersInChart = 40;
constexpr int kMaxLabelsOfItem = 8;
constexpr int kMaxAnswersInNarrowChart = 8;
// The classes lie side by side within this much of the space between two answers.
constexpr double kSpread = 0.3;

struct ItemAnswer {
  const std::string* item;
  // Null for the yes of a column of yes and no.
  const std::string* label;
  // Whether its item has no other answer in the chart.
  bool is_alone;
  ValueWithError probability;

  std::string Name() const {
    return label == nullptr ? Shortened(*item)
                            : absl::StrCat(Shortened(*item), " = ", Shortened(*label));
  }
};

void AddAnswers(const v1::ModelSpec& node, const Estimates& estimates,
                std::vector<ItemAnswer>& answers) {
  const Roles roles = RolesOf(node);
  if (roles.is_product || FamilyOf(node).gate == Family::Gate::kMissing) {
    for (const v1::ModelSpec& child : node.children()) AddAnswers(child, estimates, answers);
  }
  if (!roles.reads_labels || roles.reads_many_labels || roles.slopes != nullptr ||
      roles.probabilities.empty() || node.categories_size() > kMaxLabelsOfItem)
    return;
  const v1::Parameter& probabilities = *roles.probabilities[0];
  const int count = probabilities.values_size();
  // The first of two labels says nothing that the second does not.
  for (int j = count == 2 ? 1 : 0; j < count; ++j) {
    answers.push_back({.item = &node.columns(0).name(),
                       .label = j < node.categories_size() ? &node.categories(j) : nullptr,
                       .is_alone = count <= 2,
                       .probability = estimates.Of(probabilities, j)});
  }
}

// A line joins the answers to one item, and neighbouring items that have one answer each.
bool AreJoined(const ItemAnswer& left, const ItemAnswer& right) {
  return *left.item == *right.item || (left.is_alone && right.is_alone);
}

void AddClass(const std::vector<ItemAnswer>& answers, int colour, double shift, v1::Chart& chart) {
  Series dots = NewSeries(Series::MARK_DOTS, colour);
  Series intervals = NewSeries(Series::MARK_SEGMENTS, colour);
  Series* line = nullptr;
  const ItemAnswer* previous = nullptr;
  const Names& labels = chart.x().labels();
  for (const ItemAnswer& answer : answers) {
    const auto label = std::ranges::find(labels, answer.Name());
    if (label == labels.end()) continue;
    const double x = static_cast<double>(label - labels.begin()) + shift;
    if (previous == nullptr || !AreJoined(*previous, answer)) line = chart.add_series();
    previous = &answer;
    line->set_colour(colour);
    AddPoint(x, answer.probability.value, *line);
    AddPoint(x, answer.probability.value, dots);
    if (!answer.probability.has_interval()) continue;
    AddPoint(x, answer.probability.lower, intervals);
    AddPoint(x, answer.probability.upper, intervals);
  }
  *chart.add_series() = dots;
  if (!intervals.x().empty()) *chart.add_series() = intervals;
}

// It has the first class's answers from `begin` to `end`.
v1::Chart ProfileChart(const std::vector<std::vector<ItemAnswer>>& classes, int begin, int end) {
  v1::Chart chart;
  chart.set_title(begin == 0 ? "Probability of each answer" : "Continued");
  chart.set_is_wide(std::ssize(classes[0]) > kMaxAnswersInNarrowChart);
  for (int j = begin; j < end; ++j) chart.mutable_x()->add_labels(classes[0][j].Name());
  SetLimits(-0.5, end - begin - 0.5, *chart.mutable_x());
  SetLimits(-0.02, 1.02, *chart.mutable_y());
  chart.mutable_y()->set_title("probability");
  const int count = static_cast<int>(classes.size());
  for (int k = 0; k < count; ++k) {
    // Side by side, no class hides another.
    AddClass(classes[k], k, kSpread * (((k + 0.5) / count) - 0.5), chart);
  }
  return chart;
}

// Where each chart's answers end. The charts are about equally full, and no item is split.
std::vector<int> EndsOfCharts(const std::vector<ItemAnswer>& answers) {
  const int count = static_cast<int>(answers.size());
  const int charts = (count + kAnswersInChart - 1) / kAnswersInChart;
  const int each = (count + charts - 1) / charts;
  std::vector<int> ends;
  for (int end = 0; end < count && std::ssize(ends) < kMaxCharts;) {
    end = std::min(end + each, count);
    while (end < count && *answers[end].item == *answers[end - 1].item) ++end;
    ends.push_back(end);
  }
  return ends;
}

}  // namespace

void AddProfile(const v1::ModelSpec& model, const Estimates& estimates, v1::Section& section) {
  const int components = RolesOf(model).weights == nullptr ? 0 : RealChildren(model);
  std::vector<std::vector<ItemAnswer>> classes(std::min(components, kMaxClasses));
  for (int k = 0; k < std::ssize(classes); ++k)
    AddAnswers(model.children(k), estimates, classes[k]);
  if (classes.empty() || classes[0].empty() ||
      *classes[0].front().item == *classes[0].back().item) {
    section.set_why_empty("a profile needs components with two columns of labels or of yes and no");
    return;
  }
  const int answers = static_cast<int>(classes[0].size());
  const int count = static_cast<int>(classes.size());
  section.set_has_legend(true);
  int shown = 0;
  for (const int end : EndsOfCharts(classes[0])) {
    *section.add_blocks()->mutable_chart() = ProfileChart(classes, shown, end);
    shown = end;
  }
  if (estimates.has_errors()) {
    section.add_blocks()->set_remark(absl::StrCat("Each vertical line is a ",
                                                  estimates.NameOfInterval(),
                                                  ". A probability at 0 or 1 has none."));
  }
  if (shown < answers || count < components) {
    section.add_blocks()->set_remark(
        absl::StrFormat("This shows %d of %d answers, and %d of %d components.", shown, answers,
                        count, components));
  }
}

}  // namespace emfold
