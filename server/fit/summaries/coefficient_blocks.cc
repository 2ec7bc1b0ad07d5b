// The coefficients of a model with predictors, as papers give them: a table with errors, intervals
// and Wald tests, and a chart of the intervals for each thing that is predicted.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "proto/cpp/support/spec.h"
#include "server/fit/summaries/blocks.h"
#include "server/fit/summaries/chart_parts.h"
#include "server/fit/summaries/linear_predictors.h"
#include "server/fit/summaries/roles.h"

namespace emfold {
namespace {

constexpr size_t kMaxRows = 120;
constexpr size_t kMaxCharts = 6;
constexpr int kMaxComponents = 12;
// Of one linear predictor.
constexpr int kMaxTermsShown = 20;
// The components lie one over another within this much of the space between two terms.
constexpr double kSpread = 0.6;

struct Coefficient {
  // The top-level component that it belongs to.
  int component;
  // What it helps to predict.
  std::string subject;
  std::string term;
  bool is_intercept;
  ValueWithError estimate;
};

// What one output of a node predicts, without the component.
std::string SubjectOf(const v1::ModelSpec& node, const Roles& roles, int output, bool is_root) {
  if (roles.has_states()) {
    const int count = roles.components();
    return absl::StrCat("logit ", is_root ? "" : absl::StrCat(output / count, " "), "then ",
                        output % count, " vs 0");
  }
  if (roles.weights != nullptr)
    return is_root ? "logit vs 0" : absl::StrCat(FirstColumn(node), " logit ", output, " vs 0");
  if (!node.children().empty()) return FirstColumn(node) + " logit of zero";
  if (!roles.has_reference) return node.columns(output).name();
  return absl::StrCat(FirstColumn(node), " logit ", node.categories(output), " vs ",
                      node.categories(0));
}

// Lists the first coefficients of a model, parents first.
class CoefficientList {
 public:
  CoefficientList(const v1::ModelSpec& model, const Estimates& estimates) : estimates_(estimates) {
    Add(model, /*component=*/0, "", /*is_root=*/true);
  }

  const std::vector<Coefficient>& all() const { return all_; }
  bool is_partial() const { return is_partial_; }

 private:
  // `prefix` says in which inner components the node lies, as in "[1] [0] ".
  void Add(const v1::ModelSpec& node, int component, const std::string& prefix, bool is_root) {
    const Roles roles = RolesOf(node);
    if (roles.slopes != nullptr) AddOutputs(node, component, prefix, is_root);
    const bool has_components = roles.weights != nullptr;
    for (int k = 0; k < node.children_size(); ++k) {
      Add(node.children(k), is_root && has_components ? k : component,
          has_components && !is_root ? absl::StrFormat("%s[%d] ", prefix, k) : prefix,
          /*is_root=*/false);
    }
  }

  void AddOutputs(const v1::ModelSpec& node, int component, const std::string& prefix,
                  bool is_root) {
    const Roles roles = RolesOf(node);
    const LinearPredictors linear(node);
    const int width = roles.has_states() ? roles.components() : linear.outputs();
    const int terms = std::min(static_cast<int>(linear.terms().size()), kMaxTermsShown);
    for (int output = 0; output < linear.outputs(); ++output) {
      if (roles.has_reference && output % width == 0) continue;
      int owner = component;
      if (is_root && roles.weights != nullptr) owner = roles.has_states() ? output / width : output;
      const bool fits = owner < kMaxComponents && all_.size() + terms < kMaxRows;
      is_partial_ = is_partial_ || !fits || terms < std::ssize(linear.terms());
      if (!fits) continue;
      const std::string subject = Shortened(prefix + SubjectOf(node, roles, output, is_root));
      all_.push_back({.component = owner,
                      .subject = subject,
                      .term = "intercept",
                      .is_intercept = true,
                      .estimate = estimates_.Of(*roles.intercept, output)});
      for (int j = 0; j < terms; ++j) {
        all_.push_back({.component = owner,
                        .subject = subject,
                        .term = Shortened(linear.terms()[j].name),
                        .is_intercept = false,
                        .estimate = estimates_.Of(*roles.slopes, (j * linear.outputs()) + output)});
      }
    }
  }

  const Estimates& estimates_;
  std::vector<Coefficient> all_;
  bool is_partial_ = false;
};

// The two-sided p-value of the Wald test that the coefficient is 0.
v1::TextTable::Cell PValueCell(const ValueWithError& estimate) {
  if (!estimate.has_error()) return {};
  const double p = std::erfc(std::abs(estimate.value / estimate.error) / std::numbers::sqrt2);
  v1::TextTable::Cell cell = NumberCell("%.3f", p);
  if (p < 0.001) cell.set_text("<0.001");
  return cell;
}

v1::TextTable CoefficientTable(const CoefficientList& list, const Estimates& estimates,
                               const Names& components) {
  v1::TextTable table;
  table.set_label_columns(3);
  table.set_is_partial(list.is_partial());
  AddCells({"", "predicts", "term", "estimate", "standard error", estimates.NameOfInterval(), "p"},
           *table.mutable_header());
  for (const Coefficient& each : list.all()) {
    v1::TextTable::Row& row = *table.add_rows();
    v1::TextTable::Cell& name = *row.add_cells();
    if (each.is_intercept && components.size() > 1) {
      name.set_text(components[each.component]);
      name.set_colour(each.component);
    }
    AddCells({each.is_intercept ? each.subject : "", each.term}, row);
    v1::TextTable::Cell& value = *row.add_cells() = NumberCell("%.5g", each.estimate.value);
    if (each.estimate.has_error()) value.set_text(ValueText(each.estimate));
    AddCells({ErrorText(each.estimate), IntervalText(each.estimate)}, row);
    *row.add_cells() = PValueCell(each.estimate);
  }
  return table;
}

// An intercept is left out, because it is often far larger than the rest.
v1::Chart CoefficientChart(const CoefficientList& list, const std::string& subject) {
  std::vector<const Coefficient*> drawn;
  std::vector<std::string> terms;
  int components = 1;
  for (const Coefficient& each : list.all()) {
    if (each.is_intercept || each.subject != subject) continue;
    drawn.push_back(&each);
    components = std::max(components, each.component + 1);
    if (std::ranges::find(terms, each.term) == terms.end()) terms.push_back(each.term);
  }
  // The vertical axis runs upwards, and the first term belongs on top.
  std::ranges::reverse(terms);
  v1::Chart chart;
  chart.set_title(subject);
  chart.mutable_x()->set_title("coefficient");
  for (const std::string& term : terms) chart.mutable_y()->add_labels(term);
  SetLimits(-0.5, static_cast<double>(terms.size()) - 0.5, *chart.mutable_y());
  v1::Chart::Series& zero = *chart.add_series();
  for (const double limit : chart.y().limits()) AddPoint(0, limit, zero);
  for (const Coefficient* each : drawn) {
    const auto place = static_cast<double>(std::ranges::find(terms, each->term) - terms.begin());
    const double shift = kSpread * (0.5 - ((each->component + 0.5) / components));
    AddDotWithInterval(each->estimate, place + shift, each->component, chart);
  }
  return chart;
}

}  // namespace

void AddCoefficients(const v1::ModelSpec& model, const Estimates& estimates,
                     const Names& components, v1::Section& section) {
  if (!estimates.has_errors()) {
    section.set_why_empty("coefficients are drawn with their intervals; fit with standard errors");
    return;
  }
  const CoefficientList list(model, estimates);
  if (list.all().empty()) {
    section.set_why_empty("only a model with predictors has coefficients");
    return;
  }
  section.set_has_legend(components.size() > 1);
  *section.add_blocks()->mutable_table() = CoefficientTable(list, estimates, components);
  std::vector<std::string> subjects;
  for (const Coefficient& each : list.all()) {
    if (each.is_intercept || subjects.size() == kMaxCharts ||
        std::ranges::find(subjects, each.subject) != subjects.end())
      continue;
    subjects.push_back(each.subject);
    *section.add_blocks()->mutable_chart() = CoefficientChart(list, each.subject);
  }
  section.add_blocks()->set_remark(
      "Each coefficient is for one unit of its term. p is that of the Wald test that it is 0.");
}

}  // namespace emfold
