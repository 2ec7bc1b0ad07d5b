#include "worker/model/results/goodness_of_fit.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "worker/base/pausable_task.h"
#include "worker/model/imputing/step_states.h"

namespace emfold {
namespace {

// Counting the pairs takes time in the square of the items.
constexpr size_t kMaxItems = 100;
constexpr int64_t kMaxPairCells = 200'000;
constexpr int64_t kMaxPatterns = 100'000;
// A double holds every key up to this.
constexpr double kMaxPossiblePatterns = 0x1p53;

// Adds the leaves of a class to `items`. Returns false if the class has anything but items.
bool FindItems(const UnitTree& tree, const Unit& unit, std::vector<const Unit*>& items) {
  if (unit.family->kind != Family::Kind::kProduct) {
    items.push_back(&unit);
    return (unit.family->name == "categorical" || unit.family->name == "bernoulli") &&
           !HasCovariates(*unit.spec) && items.size() <= kMaxItems;
  }
  for (int j = 0; j < unit.spec->children_size(); ++j) {
    if (!FindItems(tree, tree.ChildOf(unit, j), items)) return false;
  }
  return true;
}

// The items of each class, or nothing unless all the classes have the same ones.
std::vector<std::vector<const Unit*>> ItemsOfClasses(const UnitTree& tree) {
  const Unit& root = tree.root();
  std::vector<std::vector<const Unit*>> classes;
  for (int k = 0; k < root.spec->children_size(); ++k) {
    const Unit& child = tree.ChildOf(root, k);
    if (child.node != tree.ChildOf(root, 0).node || !FindItems(tree, child, classes.emplace_back()))
      return {};
  }
  return classes;
}

int LevelsOf(const Unit& item) {
  return item.family->reads_labels ? item.spec->categories_size() : 2;
}

std::vector<double> ProbabilitiesOf(const Unit& item, const double* parameters) {
  const double* own = item.Parameters(parameters);
  if (!item.family->reads_labels) return {1 - own[0], own[0]};
  return {own, own + LevelsOf(item)};
}

// The table does not split the rows by their predictors, so the slopes cost it nothing.
int64_t CountParametersOfTable(const Model& model, const Unit& root) {
  const ParameterBlock* slopes = root.Find(ParameterRole::kSlopes);
  if (slopes == nullptr || slopes->is_fixed) return model.CountFreeParameters();
  return model.CountFreeParameters() -
         (int64_t{CountTerms(*root.spec)} * (root.node->components() - 1));
}

double PearsonTerm(double observed, double expected) {
  return observed == expected ? 0 : (observed - expected) * (observed - expected) / expected;
}

}  // namespace

GoodnessOfFit::GoodnessOfFit(PatternCounts layout) : layout_(std::move(layout)) {}

std::optional<GoodnessOfFit> GoodnessOfFit::Of(const Distribution& distribution,
                                               int64_t observations) {
  const Model& model = *distribution.model();
  if (model.spec().family() != "mixture") return std::nullopt;
  const UnitTree tree(model);
  const std::vector<std::vector<const Unit*>> classes = ItemsOfClasses(tree);
  if (classes.empty() || classes[0].size() < 2) return std::nullopt;

  std::vector<int> inputs;
  std::vector<int> levels;
  double possible = 1;
  for (const Unit* item : classes[0]) {
    inputs.push_back(item->node->place().first_input);
    possible *= levels.emplace_back(LevelsOf(*item));
  }
  if (PatternCounts(inputs, levels, /*capacity=*/0).size() > kMaxPairCells) return std::nullopt;
  const int64_t keys = possible <= kMaxPossiblePatterns ? static_cast<int64_t>(possible) : 0;

  GoodnessOfFit fit(PatternCounts(inputs, levels, std::min({keys, observations, kMaxPatterns})));
  if (keys > 0) fit.df_ = keys - 1 - CountParametersOfTable(model, tree.root());
  const double* parameters = distribution.parameters().data();
  // The weights come first, and are averages over the rows if they have predictors.
  const double* weights = tree.root().Parameters(parameters);
  fit.weights_.assign(weights, weights + classes.size());
  for (size_t j = 0; j < inputs.size(); ++j) {
    Item& item = fit.items_.emplace_back();
    item.column = model.inputs()[inputs[j]].use.column;
    for (const std::vector<const Unit*>& of_class : classes)
      item.probabilities.push_back(ProbabilitiesOf(*of_class[j], parameters));
  }
  return fit;
}

v1::GoodnessOfFit GoodnessOfFit::Evaluate(std::span<const double> counts, double scale) const {
  v1::GoodnessOfFit result;
  result.set_complete_rows(layout_.CompleteRows(counts));
  if (df_) {
    result.set_df(*df_);
    AddPatternStatistics(counts, scale, result);
  }
  std::span<const double> tables = layout_.PairTables(counts);
  for (size_t a = 0; a < items_.size(); ++a) {
    for (size_t b = a + 1; b < items_.size(); ++b) {
      const size_t cells = static_cast<size_t>(layout_.levels()[a]) * layout_.levels()[b];
      v1::GoodnessOfFit::BivariateResidual& pair = *result.add_bivariate_residuals();
      pair.set_first(items_[a].column);
      pair.set_second(items_[b].column);
      if (const std::optional<double> residual = ResidualOf(a, b, tables.first(cells)))
        pair.set_residual(scale * *residual);
      tables = tables.subspan(cells);
    }
  }
  return result;
}

double GoodnessOfFit::ProbabilityOf(int64_t key) const {
  std::vector<double> joint = weights_;
  for (int64_t j = std::ssize(items_) - 1; j >= 0; --j) {
    const int levels = layout_.levels()[j];
    for (size_t k = 0; k < joint.size(); ++k) joint[k] *= items_[j].probabilities[k][key % levels];
    key /= levels;
  }
  return std::accumulate(joint.begin(), joint.end(), 0.0);
}

void GoodnessOfFit::AddPatternStatistics(std::span<const double> counts, double scale,
                                         v1::GoodnessOfFit& result) const {
  const std::optional<std::vector<PatternCounts::Pattern>> patterns = layout_.Patterns(counts);
  if (!patterns || patterns->empty()) return;
  const double rows = layout_.CompleteRows(counts);
  double g2 = 0;
  double chi2 = 0;
  // A pattern that never occurs adds its expected weight to X^2.
  double expected_of_absent = rows;
  for (const PatternCounts::Pattern& pattern : *patterns) {
    PausableTask::PausePoint();
    const double expected = rows * ProbabilityOf(pattern.key);
    g2 += 2 * pattern.weight * std::log(pattern.weight / expected);
    chi2 += PearsonTerm(pattern.weight, expected);
    expected_of_absent -= expected;
  }
  result.set_g2(scale * std::max(g2, 0.0));
  result.set_chi2(scale * (chi2 + std::max(expected_of_absent, 0.0)));
}

std::optional<double> GoodnessOfFit::ResidualOf(size_t a, size_t b,
                                                std::span<const double> table) const {
  const int height = layout_.levels()[a];
  const int width = layout_.levels()[b];
  const double rows = std::accumulate(table.begin(), table.end(), 0.0);
  if (rows == 0 || height < 2 || width < 2) return std::nullopt;
  double chi2 = 0;
  for (size_t cell = 0; cell < table.size(); ++cell) {
    double probability = 0;
    for (size_t k = 0; k < weights_.size(); ++k) {
      probability += weights_[k] * items_[a].probabilities[k][cell / width] *
                     items_[b].probabilities[k][cell % width];
    }
    chi2 += PearsonTerm(table[cell], rows * probability);
  }
  return chi2 / ((height - 1) * (width - 1));
}

}  // namespace emfold
