#include "worker/model/uncertainty/label_switching.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

#include "worker/base/pausable_task.h"
#include "worker/model/compiled/free_coordinates.h"
#include "worker/model/language/order.h"
#include "worker/model/math/thin_matrix.h"

namespace emfold {
namespace {

struct Tree {
  const Unit* unit;
  std::vector<Tree> children;
};

// Takes the units, which are listed parents first, from the front of `units`.
Tree TakeTree(std::span<const Unit* const>& units) {
  Tree tree = {.unit = units.front()};
  units = units.subspan(1);
  tree.children.reserve(tree.unit->spec->children_size());
  for (int k = 0; k < tree.unit->spec->children_size(); ++k)
    tree.children.push_back(TakeTree(units));
  return tree;
}

// Returns, for each of the fit's components, the refit's that matches it. It starts from no change,
// and swaps pairs while that lowers the total. `costs` has a row for each of the fit's components.
std::vector<int> MatchByCost(const std::vector<std::vector<double>>& costs) {
  std::vector<int> order(costs.size());
  std::iota(order.begin(), order.end(), 0);
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    for (size_t a = 0; a < order.size(); ++a) {
      for (size_t b = 0; b < a; ++b) {
        if (costs[a][order[b]] + costs[b][order[a]] < costs[a][order[a]] + costs[b][order[b]]) {
          std::swap(order[a], order[b]);
          has_changed = true;
        }
      }
    }
  }
  return order;
}

// Gives a refit's factors the order and the signs that bring them nearest to the fit's.
void MatchFactors(const ThinMatrix& fit, std::span<double> refit) {
  const ThinMatrix own(fit.rows(), fit.width(), refit.data());
  const ThinMatrix products = CrossProduct(fit, own);
  std::vector<std::vector<double>> costs(fit.width());
  for (int a = 0; a < fit.width(); ++a) {
    for (int b = 0; b < fit.width(); ++b) costs[a].push_back(-std::abs(products[a][b]));
  }
  const std::vector<int> order = MatchByCost(costs);
  ThinMatrix permutation(fit.width(), fit.width());
  for (int k = 0; k < fit.width(); ++k)
    permutation[order[k]][k] = std::copysign(1.0, products[k][order[k]]);
  const ThinMatrix matched = Product(own, permutation);
  std::ranges::copy(matched.values(), refit.begin());
}

class Matcher {
 public:
  Matcher(const Model& model, std::span<const double> fit, std::span<const double> refit)
      : fit_(fit),
        refit_(refit),
        of_fit_(PositionsOf(model, fit)),
        of_refit_(PositionsOf(model, refit).coordinates) {}

  // Writes the refit's values of `from` in the place of the fit's `to`.
  void Move(const Tree& to, const Tree& from, std::span<double> parameters) const {
    const std::vector<int> order = OrderOf(to, from);
    for (size_t p = 0; p < to.unit->blocks.size(); ++p) {
      const ParameterBlock& block = to.unit->blocks[p];
      std::ranges::copy(from.unit->blocks[p].In(refit_), block.In(parameters).begin());
      if (!std::ranges::is_sorted(order))
        PermuteComponents(block.info, order, block.In(parameters));
      if (block.info.domain == Domain::kLoadings && !block.is_fixed) {
        MatchFactors({block.info.shape[0], block.info.width(), block.In(fit_).data()},
                     block.In(parameters));
      }
    }
    for (size_t k = 0; k < to.children.size(); ++k)
      Move(to.children[k], from.children[order[k]], parameters);
  }

 private:
  // Whether nothing but their estimates tells the unit's components apart.
  bool HasFreeOrder(const Unit& unit) const {
    const auto pins_order = [this](const ParameterBlock& block) {
      return block.info.component_axes > 0 && !block.info.is_summary() &&
             (block.is_fixed ||
              (block.info.holds_probabilities() && std::ranges::count(block.In(fit_), 0.0) > 0));
    };
    return unit.family->kind == Family::Kind::kChoice && unit.spec->labels().empty() &&
           unit.spec->key().empty() && std::ranges::none_of(unit.blocks, pins_order);
  }

  bool AreAlike(const Unit& left, const Unit& right) const {
    if (left.node != right.node || left.fixed != right.fixed || left.prior != right.prior)
      return false;
    for (size_t p = 0; p < left.blocks.size(); ++p) {
      if (left.blocks[p].is_fixed &&
          !std::ranges::equal(left.blocks[p].In(fit_), right.blocks[p].In(fit_)))
        return false;
    }
    return true;
  }

  std::vector<int> OrderOf(const Tree& to, const Tree& from) const {
    const size_t size = to.children.size();
    if (!HasFreeOrder(*to.unit) || !HasFreeOrder(*from.unit)) {
      std::vector<int> order(size);
      std::iota(order.begin(), order.end(), 0);
      return order;
    }
    std::vector<std::vector<double>> costs(size, std::vector<double>(size));
    for (size_t a = 0; a < size; ++a) {
      PausableTask::PausePoint();
      for (size_t b = 0; b < size; ++b) costs[a][b] = Distance(to.children[a], from.children[b]);
    }
    return MatchByCost(costs);
  }

  // The squared distance. It is infinite if the two cannot change places.
  double Distance(const Tree& to, const Tree& from) const {
    if (!AreAlike(*to.unit, *from.unit)) return HUGE_VAL;
    const std::vector<int> order = OrderOf(to, from);
    double sum = 0;
    for (size_t p = 0; p < to.unit->blocks.size(); ++p)
      sum += DistanceOfBlocks(*to.unit, to.unit->blocks[p], from.unit->blocks[p], order);
    for (size_t k = 0; k < to.children.size(); ++k)
      sum += Distance(to.children[k], from.children[order[k]]);
    return sum;
  }

  double DistanceOfBlocks(const Unit& unit, const ParameterBlock& to, const ParameterBlock& from,
                          std::span<const int> order) const {
    // Logits depend on which component is first. The average weights stand in for them.
    // Loadings may differ in their signs alone.
    if (to.info.domain == Domain::kLogits || to.info.domain == Domain::kLoadings) return 0;
    const std::span<const double> own = from.In(std::span(of_refit_));
    std::vector<double> coordinates(own.begin(), own.end());
    if (!std::ranges::is_sorted(order)) PermuteComponents(to.info, order, coordinates);
    double sum = 0;
    for (int64_t i = 0; i < to.size; ++i) {
      const double change =
          Difference(unit, to, coordinates[i], of_fit_.coordinates[to.offset + i]);
      const double scale = of_fit_.scales[to.offset + i];
      if (scale > 0) sum += (scale * change) * (scale * change);
    }
    return sum;
  }

  std::span<const double> fit_;
  std::span<const double> refit_;
  Positions of_fit_;
  std::vector<double> of_refit_;
};

}  // namespace

double Difference(const Unit& unit, const ParameterBlock& block, double value, double reference) {
  if (!unit.family->reads_angles || block.info.role != ParameterRole::kLocation)
    return value - reference;
  return std::remainder(value - reference, 2 * std::numbers::pi / RadiansPerUnit(*unit.spec));
}

std::vector<double> UndoLabelSwitching(const Model& model, std::span<const double> fit,
                                       std::span<const double> refit) {
  const std::vector<const Unit*> units = model.UnitsParentsFirst();
  std::span<const Unit* const> left = units;
  const Tree root = TakeTree(left);
  std::vector<double> parameters(refit.begin(), refit.end());
  Matcher(model, fit, refit).Move(root, root, parameters);
  return parameters;
}

}  // namespace emfold
