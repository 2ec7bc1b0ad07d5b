// The pictures of a model itself: pairs of columns, states along a sequence, and transitions.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "server/fit/summaries/blocks.h"
#include "server/fit/summaries/roles.h"

namespace emfold {
namespace {

constexpr size_t kUsualPairedColumns = 4;
constexpr size_t kUsualTraces = 2;
constexpr int kMaxHeatmaps = 12;
// In all the pairs together.
constexpr int kMaxEllipses = 1000;
constexpr int kSidesOfEllipse = 64;
// In two dimensions, 95% of a Gaussian lies within this many standard deviations.
constexpr double kRadius = 2.448;

// The columns that a model reads, in its order.
struct ModelColumns {
  std::vector<absl::string_view> names;
  absl::flat_hash_set<absl::string_view> seen;
  absl::flat_hash_set<absl::string_view> of_labels;

  void Add(const v1::ModelSpec& node) {
    const Roles roles = RolesOf(node);
    for (const v1::ColumnSelector& column : node.columns()) {
      if (seen.insert(column.name()).second) names.emplace_back(column.name());
      if (roles.reads_labels) of_labels.insert(column.name());
    }
    for (int k = 0; k < (roles.takes_length ? 1 : node.children_size()); ++k) Add(node.children(k));
    for (const v1::Predictor& predictor : node.given()) {
      const std::string& name = predictor.column().name();
      if (predictor.is_factor()) {
        of_labels.insert(name);
      } else if (node.children().empty() && seen.insert(name).second) {
        names.emplace_back(name);
      }
    }
  }
};

// Those that were asked for, or else the model's first few.
std::vector<std::string> ChooseColumns(const v1::ModelSpec& model, const Names& asked, size_t usual,
                                       bool only_numbers) {
  ModelColumns columns;
  columns.Add(model);
  if (!asked.empty()) columns.names.assign(asked.begin(), asked.end());
  std::vector<std::string> chosen;
  for (const absl::string_view name : columns.names) {
    if (asked.empty() && chosen.size() == usual) break;
    if (!only_numbers || !columns.of_labels.contains(name)) chosen.emplace_back(name);
  }
  return chosen;
}

// A column that is normal by itself, and its position among its node's columns.
struct NormalColumn {
  Roles roles;
  int position;

  double mean() const { return ValueForColumn(*roles.location, position); }
  double deviation() const {
    return std::sqrt(ValueForColumn(*roles.variance, position) + CovarianceOfFactors(*this));
  }
  double CovarianceOfFactors(const NormalColumn& other) const {
    if (roles.loadings == nullptr || roles.loadings != other.roles.loadings) return 0;
    const int factors = roles.loadings->shape(1);
    double sum = 0;
    for (int k = 0; k < factors; ++k) {
      sum += roles.loadings->values((position * factors) + k) *
             roles.loadings->values((other.position * factors) + k);
    }
    return sum;
  }
};

std::optional<NormalColumn> FindNormalColumn(const v1::ModelSpec& node, const std::string& name) {
  const Roles roles = RolesOf(node);
  for (int k = 0; roles.is_product && k < node.children_size(); ++k) {
    if (auto found = FindNormalColumn(node.children(k), name)) return found;
  }
  if (roles.variance == nullptr || roles.slopes != nullptr) return std::nullopt;
  const auto column = std::ranges::find(node.columns(), name, &v1::ColumnSelector::name);
  if (column == node.columns().end()) return std::nullopt;
  return NormalColumn{.roles = roles,
                      .position = static_cast<int>(column - node.columns().begin())};
}

// With the correlation cos(phase), the contour is (cos t, cos(t - phase)) in standard units.
void AddEllipse(const v1::ModelSpec& component, int colour, v1::Chart& chart) {
  const std::optional<NormalColumn> x = FindNormalColumn(component, chart.x().title());
  const std::optional<NormalColumn> y = FindNormalColumn(component, chart.y().title());
  if (!x || !y) return;
  double covariance = x->CovarianceOfFactors(*y);
  if (const v1::Parameter* matrix = x->roles.variance;
      matrix == y->roles.variance && matrix->shape_size() == 2)
    covariance = matrix->values((x->position * matrix->shape(1)) + y->position);
  const double phase =
      std::acos(std::clamp(covariance / x->deviation() / y->deviation(), -1.0, 1.0));
  v1::Chart::Series& ellipse = *chart.add_series();
  ellipse.set_colour(colour);
  for (int corner = 0; corner <= kSidesOfEllipse; ++corner) {
    const double angle = 2 * std::numbers::pi * corner / kSidesOfEllipse;
    ellipse.add_x(x->mean() + (kRadius * x->deviation() * std::cos(angle)));
    ellipse.add_y(y->mean() + (kRadius * y->deviation() * std::cos(angle - phase)));
  }
}

void AddHeatmap(const v1::ModelSpec& chain, const std::string& title, int max_side,
                v1::Section& section) {
  const Roles roles = RolesOf(chain);
  const v1::Parameter* transitions = roles.transitions;
  if (transitions == nullptr || section.blocks_size() == kMaxHeatmaps) return;
  const int size = transitions->shape(0);
  const int side = std::min(size, max_side);
  const Names& names = chain.categories().empty() ? chain.labels() : chain.categories();
  v1::Heatmap& heatmap = *section.add_blocks()->mutable_heatmap();
  heatmap.set_title(
      absl::StrCat(title, roles.slopes != nullptr ? ", on average" : "",
                   side < size ? absl::StrCat(", the first ", side, " of ", size) : ""));
  for (int from = 0; from < side; ++from) {
    heatmap.add_labels(from < names.size() ? Shortened(names[from]) : absl::StrCat(from));
    for (int to = 0; to < side; ++to) heatmap.add_values(transitions->values((from * size) + to));
  }
}

}  // namespace

void AddPairs(const v1::ModelSpec& model, const Names& columns, v1::Section& section) {
  const std::vector<std::string> names =
      ChooseColumns(model, columns, kUsualPairedColumns, /*only_numbers=*/true);
  const int count = static_cast<int>(names.size());
  if (count < 2) {
    section.set_why_empty("pairs need two columns of numbers, and a component for each row");
    return;
  }
  section.set_has_legend(true);
  const Roles roles = RolesOf(model);
  const int ellipses = std::min(model.children_size(), kMaxEllipses / (count * (count - 1) / 2));
  for (int i = 0; i < count; ++i) {
    for (int j = i + 1; j < count; ++j) {
      v1::Chart& chart = *section.add_blocks()->mutable_chart();
      chart.set_rows(v1::Chart::ROWS_SCATTER);
      chart.mutable_x()->set_title(names[i]);
      chart.mutable_y()->set_title(names[j]);
      if (roles.weights == nullptr) AddEllipse(model, 0, chart);
      for (int k = 0; roles.weights != nullptr && k < ellipses; ++k)
        AddEllipse(model.children(k), k, chart);
    }
  }
  AddCurvesToPairs(model, section);
}

void AddTraces(const v1::ModelSpec& model, const Names& columns, v1::Section& section) {
  if (!RolesOf(model).has_states()) {
    section.set_why_empty("only a top-level hmm has states");
    return;
  }
  section.set_has_legend(true);
  for (const std::string& name :
       ChooseColumns(model, columns, kUsualTraces, /*only_numbers=*/false)) {
    v1::Chart& chart = *section.add_blocks()->mutable_chart();
    chart.set_rows(v1::Chart::ROWS_TRACE);
    chart.mutable_x()->set_title("step");
    chart.mutable_y()->set_title(name);
  }
}

void AddTransitions(const v1::ModelSpec& model, const Names& components, int max_side,
                    v1::Section& section) {
  AddHeatmap(model, "transitions", max_side, section);
  if (RolesOf(model).has_states()) {
    section.mutable_blocks(0)->mutable_heatmap()->set_of_components(true);
  } else if (section.blocks().empty()) {
    for (int k = 0; k < std::min(model.children_size(), components.size()); ++k)
      AddHeatmap(model.children(k), components[k], max_side, section);
  }
  if (section.blocks().empty())
    section.set_why_empty(
        "transitions belong to an hmm or a markov chain, or to a mixture of them");
}

}  // namespace emfold
