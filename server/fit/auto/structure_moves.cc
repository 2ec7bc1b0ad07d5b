#include "server/fit/auto/structure_moves.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/string_view.h"

namespace emfold {
namespace {

// Without EVE and VVE, whose M-steps are by far the slowest, and which find no better groups.
constexpr std::array<absl::string_view, 12> kForms = {"EII", "VII", "EEI", "VEI", "EVI", "VVI",
                                                      "EEE", "VEE", "EEV", "VEV", "EVV", "VVV"};
// With fewer columns, factors save too few parameters to be worth a try.
constexpr int kMinColumnsOfFactors = 5;
// How many columns are moved into or out of the block one at a time.
constexpr size_t kColumnsMovedAlone = 2;

using Columns = std::span<const AutoColumn>;

// Gives each column the wanted family if it may have it, and otherwise the first guess.
Structure Preferring(const StructureSpace& space, std::optional<ColumnFamily> wanted) {
  Structure structure;
  for (const StructureSpace::Place& place : space.places()) {
    ComponentModel& model = structure.places.emplace_back();
    for (const AutoColumn& column : place.columns) {
      const bool is_allowed = wanted && std::ranges::count(column.families, *wanted) > 0 &&
                              (!wanted->is_density() || column.may_join_block);
      model.families.push_back(is_allowed ? *wanted : column.families[0]);
    }
  }
  return structure;
}

int Differences(absl::string_view first, absl::string_view second) {
  return static_cast<int>(
      std::ranges::count_if(std::array{0, 1, 2}, [&](int i) { return first[i] != second[i]; }));
}

std::vector<Covariance> ChangeFactors(const Covariance& from) {
  std::vector<Covariance> changed;
  for (const int factors : {from.factors - 1, from.factors + 1, 2 * from.factors}) {
    if (factors > 0) changed.emplace_back(from).factors = factors;
  }
  changed.emplace_back(from).ties_loadings = !from.ties_loadings;
  changed.emplace_back(from).ties_noise = !from.ties_noise;
  for (const bool has_heavy_tails : {false, true})
    changed.push_back(
        {.form = from.ties_loadings ? "VEE" : "VVV", .has_heavy_tails = has_heavy_tails});
  return changed;
}

std::vector<Covariance> ChangeForm(const Covariance& from, int size) {
  std::vector<Covariance> changed;
  for (const absl::string_view form : kForms) {
    // One column has only a volume.
    if (size == 1 ? form[0] != from.form[0] : Differences(form, from.form) == 1)
      changed.emplace_back(from).form = std::string(form);
  }
  if (size >= kMinColumnsOfFactors) {
    changed.push_back({.factors = from.form[2] == 'I' ? 1 : 2,
                       .ties_loadings = from.form[2] != 'V',
                       .ties_noise = from.form[0] == 'E'});
  }
  return changed;
}

std::vector<Covariance> ChangeCovariance(const Covariance& from, int size) {
  if (size == 0) return {};
  if (from.factors > 0) return ChangeFactors(from);
  std::vector<Covariance> changed = ChangeForm(from, size);
  changed.emplace_back(from).has_heavy_tails = !from.has_heavy_tails;
  return changed;
}

// A column's best family, and how much better that scores than its present one.
struct BestFamily {
  size_t column;
  ColumnFamily family;
  double gain;
};

// For the columns that would gain, the most first.
std::vector<BestFamily> FindBestFamilies(const ComponentModel& from, Columns columns,
                                         const FamilyScores& scores) {
  std::vector<BestFamily> found;
  for (size_t j = 0; j < columns.size(); ++j) {
    if (scores[j].empty()) continue;
    const std::vector<ColumnFamily>& families = columns[j].families;
    const auto best = std::ranges::max_element(scores[j]) - scores[j].begin();
    const auto present = std::ranges::find(families, from.families[j]) - families.begin();
    if (const double gain = scores[j][best] - scores[j][present]; gain > 0)
      found.push_back({.column = j, .family = families[best], .gain = gain});
  }
  std::ranges::stable_sort(found, std::greater(), &BestFamily::gain);
  return found;
}

// The scores know nothing of correlation, so only a fit can tell whether a column is better off in
// the block. Those that would leave it go one by one and all at once, and so do those outside it.
std::vector<ComponentModel> ChangeFamiliesOf(const ComponentModel& from, Columns columns,
                                             const FamilyScores& scores) {
  ComponentModel outside_changed = from;
  std::vector<BestFamily> leaving;
  for (const BestFamily& best : FindBestFamilies(from, columns, scores)) {
    if (IsInBlock(columns[best.column], from.families[best.column])) {
      leaving.push_back(best);
    } else {
      outside_changed.families[best.column] = best.family;
    }
  }
  std::vector<ComponentModel> changed = {outside_changed};
  ComponentModel all_left = outside_changed;
  for (size_t i = 0; const BestFamily& best : leaving) {
    all_left.families[best.column] = best.family;
    if (i++ < kColumnsMovedAlone)
      changed.emplace_back(outside_changed).families[best.column] = best.family;
  }
  changed.push_back(std::move(all_left));

  ComponentModel all_joined = outside_changed;
  if (from.covariance.factors == 0) all_joined.covariance.form = "VVV";
  const ComponentModel correlated = all_joined;
  for (size_t j = 0, joined = 0; j < columns.size(); ++j) {
    if (!columns[j].may_join_block || IsInBlock(columns[j], from.families[j])) continue;
    all_joined.families[j] = ColumnFamily();
    if (joined++ < kColumnsMovedAlone) {
      const bool is_diagonal = from.covariance.factors == 0 && from.covariance.form[2] == 'I';
      changed.emplace_back(is_diagonal ? correlated : outside_changed).families[j] = ColumnFamily();
    }
  }
  if (all_joined != correlated) changed.push_back(std::move(all_joined));
  return changed;
}

}  // namespace

std::vector<Structure> FirstStructures(const StructureSpace& space) {
  const Structure normal = Preferring(space, ColumnFamily());
  std::vector<Structure> first = {
      Preferring(space, std::nullopt), normal,
      Preferring(space, ColumnFamily{.base = ColumnFamily::kCategorical})};
  int size = 0;
  for (size_t i = 0; i < normal.places.size(); ++i)
    size = std::max(size, BlockSize(normal.places[i], space.places()[i].columns));
  std::vector<Covariance> covariances;
  if (size > 1) covariances = {{.form = "EEE"}, {.form = "VVV"}};
  if (size >= kMinColumnsOfFactors) covariances.push_back({.factors = 2});
  for (const Covariance& covariance : covariances) {
    for (ComponentModel& model : first.emplace_back(normal).places) model.covariance = covariance;
  }
  std::ranges::sort(first);
  first.erase(std::ranges::unique(first).begin(), first.end());
  return first;
}

std::vector<Structure> ChangeCount(const StructureSpace& space, const Structure& from) {
  std::vector<Structure> changed;
  for (const int outline : space.OutlinesBeside(from.outline)) {
    changed.emplace_back(from).outline = outline;
    // A rare group may have passed for noise, or noise for a wide group.
    if (space.may_add_noise() && from.has_noise == (outline > from.outline))
      changed.push_back({.outline = outline, .has_noise = !from.has_noise, .places = from.places});
  }
  return changed;
}

std::vector<Structure> ChangeShape(const StructureSpace& space, const Structure& from) {
  std::vector<Structure> changed;
  for (size_t i = 0; i < from.places.size(); ++i) {
    const int size = BlockSize(from.places[i], space.places()[i].columns);
    for (Covariance& covariance : ChangeCovariance(from.places[i].covariance, size))
      changed.emplace_back(from).places[i].covariance = std::move(covariance);
  }
  if (space.may_add_noise()) changed.emplace_back(from).has_noise = !from.has_noise;
  return changed;
}

std::vector<Structure> ChangeFamilies(const StructureSpace& space, const Structure& from,
                                      std::span<const FamilyScores> scores) {
  std::vector<Structure> changed;
  for (size_t i = 0; i < from.places.size(); ++i) {
    for (ComponentModel& model :
         ChangeFamiliesOf(from.places[i], space.places()[i].columns, scores[i])) {
      if (model != from.places[i]) changed.emplace_back(from).places[i] = std::move(model);
    }
  }
  return changed;
}

}  // namespace emfold
