#include "worker/model/imputing/lag_gaps.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "worker/base/pausable_task.h"
#include "worker/model/node/continuous.h"

namespace emfold {
namespace {

// A spread is a matrix, a variance for each column, or one for them all.
std::vector<double> VariancesOf(const Unit& unit, size_t columns, const double* parameters) {
  const std::vector<double> spread = unit.node->continuous()->Spread(unit.Parameters(parameters));
  std::vector<double> variances(columns);
  for (size_t j = 0; j < columns; ++j)
    variances[j] = spread[spread.size() > columns ? j * (columns + 1) : j % spread.size()];
  return variances;
}

}  // namespace

LagGaps::LagGaps(const BoundModel& bound, const Block& block, const double* parameters)
    : bound_(bound), parameters_(parameters) {
  const UnitTree tree(bound.model());
  FindLeaves(tree, tree.root(), nullptr, 0);
  // A family without lags matters only if another component has them for its column.
  std::vector<int> lagged;
  for (const Leaf& leaf : leaves_) {
    if (LagsOf(*leaf.unit->spec) > 0)
      lagged.push_back(ColumnOf(leaf.unit->node->place().first_input));
  }
  std::erase_if(leaves_, [&](const Leaf& leaf) {
    return std::ranges::count(lagged, ColumnOf(leaf.unit->node->place().first_input)) == 0;
  });
  for (const Leaf& leaf : leaves_) {
    for (int i = 0; leaf.parent == nullptr && i < block.real_rows; ++i)
      AddSteps(leaf, block.CellsOf(leaf.unit->node->place().first_input, i), 1);
  }
}

void LagGaps::FindLeaves(const UnitTree& tree, const Unit& unit, const Node* parent, int line) {
  if (unit.family->gate == Family::Gate::kZero) return;
  if (unit.family->equations != nullptr && unit.level == 1 && unit.node->continuous() != nullptr) {
    leaves_.push_back(
        {.unit = &unit, .parent = parent, .line = line, .reader = CovariateReader(*unit.spec)});
  }
  const bool is_choice = unit.family->kind == Family::Kind::kChoice;
  for (int k = 0; k < unit.spec->children_size(); ++k) {
    FindLeaves(tree, tree.ChildOf(unit, k), is_choice ? unit.node : parent,
               is_choice ? (k * unit.node->place().copies) + unit.copy : line);
  }
}

int LagGaps::ColumnOf(int input) const {
  return bound_.shard().schema().IndexOf(bound_.model().inputs()[input].use.column);
}

void LagGaps::AddShares(const Node& node, const Block& block, ConstTile shares) {
  for (const Leaf& leaf : leaves_) {
    for (int i = 0; leaf.parent == &node && i < block.real_rows; ++i) {
      if (const double weight = shares[leaf.line][i]; weight > 0)
        AddSteps(leaf, block.CellsOf(leaf.unit->node->place().first_input, i), weight);
    }
  }
}

void LagGaps::AddSteps(const Leaf& leaf, Range steps, double weight) {
  if (steps.empty()) return;
  const int first = leaf.unit->node->place().first_input;
  const int end = leaf.reader.FirstInput(leaf.unit->node->place());
  const int lags = bound_.model().lags();
  const Nesting& sequences = *bound_.inputs()[first].levels[0];
  const int64_t start = sequences[sequences.ItemOf(steps.begin)].begin + lags;
  for (int64_t step = std::max(steps.begin, start); step < steps.end; ++step) {
    const auto has_gap = [&](const BoundInput& input) {
      return std::any_of(input.numbers + step - lags, input.numbers + step + 1,
                         [](double cell) { return std::isnan(cell); });
    };
    if (std::any_of(bound_.inputs().begin() + first, bound_.inputs().begin() + end, has_gap))
      AddStep(leaf, step, weight);
  }
}

void LagGaps::AddStep(const Leaf& leaf, int64_t step, double weight) {
  const Unit& unit = *leaf.unit;
  const Placement& place = unit.node->place();
  const int columns = leaf.reader.FirstInput(place) - place.first_input;
  const std::vector<TermValue> terms =
      leaf.reader.Terms(place, {.inputs = bound_.inputs(), .offset = step, .level = 1}, 0);
  // The lags are the last terms: every column at lag 1, then at lag 2 and so on.
  const int first_lag = CountTerms(*unit.spec) - (LagsOf(*unit.spec) * columns);
  const auto lacks_predictor = [first_lag](TermValue each) {
    return each.term < first_lag && std::isnan(each.value);
  };
  if (std::ranges::any_of(terms, lacks_predictor)) return;

  const auto values = [&](ParameterRole role) { return unit.Values(role, parameters_); };
  const auto own = [&](int j) { return bound_.inputs()[place.first_input + j].numbers[step]; };
  const std::vector<double> variances = VariancesOf(unit, columns, parameters_);
  bool has_known_cell = false;
  for (int j = 0; j < columns; ++j) has_known_cell = has_known_cell || !std::isnan(own(j));
  for (int j = 0; j < columns; ++j) {
    const Cell cell = {step, ColumnOf(place.first_input + j)};
    Equation& equation = equations_[cell];
    equation.weight += weight;
    equation.variance += weight * variances[j];
    equation.has_known_neighbour = has_known_cell;
    equation.constant -= weight * values(ParameterRole::kLocation)[j];
    if (std::isnan(own(j))) {
      equation.slopes[cell] += weight;
    } else {
      equation.constant += weight * own(j);
    }
    for (const auto [term, value] : terms) {
      const double slope = -weight * values(ParameterRole::kSlopes)[(term * columns) + j];
      if (!std::isnan(value)) {
        equation.constant += slope * value;
        continue;
      }
      const Cell lag = {step - 1 - ((term - first_lag) / columns),
                        ColumnOf(place.first_input + ((term - first_lag) % columns))};
      equation.slopes[lag] += slope;
      const double variance = values(ParameterRole::kPredictorVariance)[term];
      priors_[lag] = {.weight = 1,
                      .constant = -values(ParameterRole::kPredictorMean)[term],
                      .variance = variance > 0 ? variance : variances[j],
                      .slopes = {{lag, 1.0}}};
    }
  }
}

void LagGaps::Solve(absl::FunctionRef<void(int, int64_t, double, bool)> fill) {
  equations_.merge(priors_);
  // The upper triangle of the normal equations, and their right side.
  std::map<Cell, std::map<Cell, double>> matrix;
  std::map<Cell, double> solution;
  for (const auto& [cell, equation] : equations_) {
    for (const auto& [a, slope] : equation.slopes) {
      const double scaled = slope / equation.weight / equation.variance;
      solution[a] -= scaled * equation.constant;
      for (auto b = equation.slopes.find(a); b != equation.slopes.end(); ++b)
        matrix[a][b->first] += scaled * b->second;
    }
  }
  // Gaussian elimination. The matrix is positive definite, and fills in only within its band.
  for (const auto& [pivot, row] : matrix) {
    PausableTask::PausePoint();
    for (auto a = row.upper_bound(pivot); a != row.end(); ++a) {
      const double factor = a->second / row.at(pivot);
      solution[a->first] -= factor * solution[pivot];
      for (auto b = a; b != row.end(); ++b) matrix[a->first][b->first] -= factor * b->second;
    }
  }
  for (const auto& [cell, row] : std::views::reverse(matrix)) {
    double& mean = solution[cell];
    for (auto b = row.upper_bound(cell); b != row.end(); ++b)
      mean -= b->second * solution[b->first];
    mean /= row.at(cell);
    fill(cell.second, cell.first, mean, equations_.at(cell).has_known_neighbour);
  }
}

}  // namespace emfold
