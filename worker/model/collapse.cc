#include "worker/model/collapse.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "worker/model/language/summary.h"
#include "worker/model/linear_algebra.h"

namespace emfold {
namespace {

// A component is spurious if it holds fewer rows than this, and is this much narrower than the
// rest.
constexpr double kFewRows = 30;
constexpr double kNarrowShare = 1e-3;

// A component that holds less of the lightest row than this is empty.
constexpr double kEmptyShare = 1e-3;

// Per weighted row.
constexpr double kNegligibleGain = 1e-6;

struct Component {
  const Unit* unit;
  double rows;
  std::vector<double> spread;
};

bool HasFixedSpread(const Unit& unit) {
  for (int index = 0; const ParameterInfo& info : unit.family->parameters(*unit.spec)) {
    if (unit.fixed.Has(index++) && info.domain != Domain::kReal && info.bears_on_spread)
      return true;
  }
  return false;
}

// Whether, in some direction, the component's variance is under its share of the average.
bool IsNarrow(const Component& component, const std::vector<double>& average) {
  std::vector<double> margin = component.spread;
  for (size_t i = 0; i < margin.size(); ++i) margin[i] -= kNarrowShare * average[i];
  const int columns = component.unit->spec->columns_size();
  if (std::ssize(margin) > columns) return !Cholesky(SquareMatrix(columns, margin.data()));
  return std::ranges::min(margin) < 0;
}

std::optional<std::string> FindNarrowAmong(const std::vector<Component>& peers) {
  double rows = 0;
  for (const Component& peer : peers) rows += peer.rows;
  std::vector<double> average(peers[0].spread.size());
  for (const Component& peer : peers) {
    for (size_t i = 0; i < average.size(); ++i) average[i] += peer.rows / rows * peer.spread[i];
  }
  for (const Component& peer : peers) {
    if (peer.rows < kFewRows && !HasFixedSpread(*peer.unit) && IsNarrow(peer, average)) {
      return absl::StrFormat("a component of %s has shrunk onto %.3g rows",
                             Summarise(*peer.unit->spec), peer.rows);
    }
  }
  return std::nullopt;
}

std::optional<std::string> FindNarrow(const Model& model, const double* parameters,
                                      const double* statistics, double weight_of_row) {
  // Peers describe the same columns in the same way, whatever their families.
  std::map<std::pair<std::vector<std::string>, size_t>, std::vector<Component>> peers_of;
  for (const Unit& unit : model.units()) {
    std::vector<double> spread = unit.node->Spread(unit.Parameters(parameters));
    const double rows = unit.Statistics(statistics)[0] / weight_of_row;
    if (spread.empty() || rows <= 0) continue;
    std::vector<std::string> columns;
    for (const v1::ColumnSelector& column : unit.spec->columns()) columns.push_back(column.name());
    if (unit.node->SpreadIsOnOwnScale()) columns.push_back(unit.spec->family());
    auto& peers = peers_of[{std::move(columns), spread.size()}];
    peers.push_back({.unit = &unit, .rows = rows, .spread = std::move(spread)});
  }
  for (const auto& [columns, peers] : peers_of) {
    if (peers.size() == 1) continue;
    if (auto narrow = FindNarrowAmong(peers)) return narrow;
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> FindEmptyComponent(const Model& model, const double* parameters,
                                              const double* statistics, double least_weight) {
  for (const Unit& unit : model.units()) {
    for (int k = 0; k < unit.node->components(); ++k) {
      // Only the user can set a weight to exactly 0, here or above.
      const bool switched_off =
          unit.Parameters(parameters)[k] == 0 || unit.Statistics(statistics)[0] == 0;
      if (!switched_off && unit.Statistics(statistics)[1 + k] < kEmptyShare * least_weight) {
        return absl::StrCat("a component of ", Summarise(*unit.spec), " has lost all its weight");
      }
    }
  }
  return std::nullopt;
}

std::optional<std::string> FindCollapse(const Model& model, const Estimate& estimate,
                                        std::span<const double> statistics,
                                        const DataSummary& data) {
  const double* parameters = estimate.parameters.data();
  if (auto empty = FindEmptyComponent(model, parameters, statistics.data(), data.least_weight))
    return empty;
  if (estimate.floored) {
    return absl::StrCat("the variance of a component of ",
                        Summarise(*model.units()[*estimate.floored].spec),
                        " has reached its floor");
  }
  // Weights that were normalised to a small sum must not make every component look like a few rows.
  const double weight_of_row = std::min(1.0, data.weight / static_cast<double>(data.observations));
  return FindNarrow(model, parameters, statistics.data(), weight_of_row);
}

bool MatchesOneComponent(double log_likelihood, double pooled_log_likelihood,
                         const DataSummary& data) {
  return std::abs(log_likelihood - pooled_log_likelihood) < kNegligibleGain * data.weight_of_rows;
}

}  // namespace emfold
