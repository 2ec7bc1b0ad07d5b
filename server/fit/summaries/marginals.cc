#include "server/fit/summaries/marginals.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "proto/cpp/api/status.h"
#include "proto/cpp/support/spec.h"
#include "server/load/score_table.h"
#include "worker/model/combinators/gates.h"
#include "worker/model/compiled/distribution.h"
#include "worker/model/node/predictors.h"

namespace emfold {
namespace {

// These keep the work on rank 0 to a fraction of a second.
constexpr size_t kMaxLeaves = 1000;
constexpr int kWidestLeaf = 100;

// A leaf that describes a column, or a zero_inflated above one, under one top-level component.
struct Source {
  const Unit* unit;
  int component;
};
using Sources = absl::flat_hash_map<std::string, std::vector<Source>>;

Sources FindSources(const Model& model) {
  const std::vector<const Unit*> units = model.UnitsParentsFirst();
  const auto& components = model.spec().children();
  Sources sources;
  int component = -1;
  for (const Unit* unit : units) {
    if (component + 1 < components.size() && unit->spec == &components[component + 1]) ++component;
    const Source source = {.unit = unit, .component = std::max(component, 0)};
    if (unit->family->gate == Family::Gate::kZero)
      sources[FirstColumn(*unit->spec)].push_back(source);
    for (int j = 0; j < unit->spec->columns_size(); ++j) {
      const Input& input = model.inputs()[unit->node->place().first_input + j];
      if (!input.is_predictor && !input.use.as_lengths) sources[input.use.column].push_back(source);
    }
  }
  return sources;
}

bool IsDrawable(const std::vector<Source>& sources, size_t columns) {
  const auto has_marginal = [](const Source& source) {
    const Family& family = *source.unit->family;
    // A gate's share of the zeros comes from its statistics, whatever its predictors.
    if (family.gate == Family::Gate::kZero) return true;
    return !family.has_steps() && !HasCovariates(*source.unit->spec) &&
           source.unit->spec->columns_size() <= kWidestLeaf;
  };
  return sources.size() * columns <= kMaxLeaves && std::ranges::all_of(sources, has_marginal);
}

// For each label, or in a bin around each point.
absl::StatusOr<std::vector<double>> ProbabilitiesUnder(v1::ModelSpec leaf,
                                                       const v1::Histogram& histogram) {
  const int count = std::max(histogram.points_size(), histogram.categories_size());
  v1::Table table;
  for (const v1::ColumnSelector& selector : leaf.columns()) {
    v1::TableColumn& column = *table.add_columns();
    column.set_name(selector.name());
    if (selector.name() == histogram.column()) {
      *column.mutable_numbers() = histogram.points();
      *column.mutable_texts() = histogram.categories();
    } else {
      column.mutable_numbers()->Resize(count, std::numeric_limits<double>::quiet_NaN());
    }
  }
  leaf.clear_key();
  leaf.clear_tie();
  EMFOLD_ASSIGN_OR_RETURN(const auto distribution, Distribution::Build(std::move(leaf)));
  v1::ReadOptions options;
  options.set_no_default_missing(true);
  EMFOLD_ASSIGN_OR_RETURN(const v1::ScoreRowsResponse response,
                          ScoreTable(*distribution, table, options, {}));
  const v1::ScoredRows& scores = response.scores();
  const double width = histogram.edges().empty() ? 1 : histogram.edges(1) - histogram.edges(0);
  std::vector<double> probabilities(count);
  for (int i = 0; i < count; ++i) {
    if (scores.status(i) == v1::ScoredRows::STATUS_OK)
      probabilities[i] = width * std::exp(scores.log_density(i));
  }
  return probabilities;
}

// The zeros fill the bin that they lie in.
std::vector<double> ProbabilitiesOfZero(const v1::Histogram& histogram) {
  std::vector<double> probabilities;
  for (const std::string& label : histogram.categories())
    probabilities.push_back(label == "0" ? 1 : 0);
  const auto bin_of = [&](double x) { return std::ranges::upper_bound(histogram.edges(), x); };
  for (const double point : histogram.points())
    probabilities.push_back(bin_of(point) == bin_of(0) ? 1 : 0);
  return probabilities;
}

absl::Status AddCurves(const std::vector<Source>& sources, std::span<const double> statistics,
                       v1::Histogram& histogram) {
  const size_t count = std::max(histogram.points_size(), histogram.categories_size());
  std::vector<std::vector<double>> curves(histogram.parts_size(), std::vector<double>(count));
  std::vector<double> weights(curves.size());
  for (const auto& [unit, component] : sources) {
    const bool is_gate = unit->family->gate == Family::Gate::kZero;
    const double weight =
        is_gate ? GatedWeight(unit->Statistics(statistics.data())) : unit->Weight(statistics);
    EMFOLD_ASSIGN_OR_RETURN(
        const std::vector<double> probabilities,
        is_gate ? ProbabilitiesOfZero(histogram) : ProbabilitiesUnder(*unit->spec, histogram));
    const int part = curves.size() > 1 ? component : 0;
    weights[part] += weight;
    for (size_t i = 0; i < count; ++i) curves[part][i] += weight * probabilities[i];
  }
  for (int k = 0; v1::HistogramPart & part : *histogram.mutable_parts()) {
    const double share = std::accumulate(part.shares().begin(), part.shares().end(),
                                         double{part.share_below()} + part.share_above());
    for (const double value : curves[k]) {
      const double fitted = weights[k] > 0 ? share * value / weights[k] : 0;
      part.add_fitted(
          static_cast<float>(std::min<double>(fitted, std::numeric_limits<float>::max())));
    }
    ++k;
  }
  return absl::OkStatus();
}

}  // namespace

bool HasMarginals(const Model& model, const v1::Histograms& histograms) {
  const Sources sources = FindSources(model);
  return std::ranges::any_of(histograms.columns(), [&](const v1::Histogram& histogram) {
    return IsDrawable(sources.at(histogram.column()), histograms.columns_size());
  });
}

void AddMarginals(const Model& model, std::span<const double> statistics,
                  v1::Histograms& histograms) {
  const Sources sources = FindSources(model);
  for (v1::Histogram& histogram : *histograms.mutable_columns()) {
    const std::vector<Source>& own = sources.at(histogram.column());
    // Unlike components may read one column as numbers and as labels. It then gets no curve.
    if (IsDrawable(own, histograms.columns_size()))
      AddCurves(own, statistics, histogram).IgnoreError();
  }
}

}  // namespace emfold
