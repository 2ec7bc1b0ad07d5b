// Finds the components whose form shares a part of their covariances.
#include <algorithm>
#include <map>
#include <numeric>
#include <string>
#include <tuple>
#include <vector>

#include "proto/cpp/api/status.h"
#include "proto/cpp/support/spec.h"
#include "worker/model/compiled/model.h"
#include "worker/model/language/summary.h"

namespace emfold {
namespace {

// Sets of units, which can be merged. Each is known by its first unit.
class Partition {
 public:
  explicit Partition(size_t units) : earlier_(units) {
    std::iota(earlier_.begin(), earlier_.end(), 0);
  }

  int FirstOf(int unit) const {
    while (earlier_[unit] != unit) unit = earlier_[unit];
    return unit;
  }
  void Merge(int one, int other) {
    const auto [first, second] = std::minmax({FirstOf(one), FirstOf(other)});
    earlier_[second] = first;
  }

 private:
  std::vector<int> earlier_;
};

bool SharesPart(const Unit& unit) { return CovarianceForm::Of(*unit.spec).shares_part(); }

// Each set holds one covariance, because its units tie theirs.
Partition ByCovariance(const Model& model) {
  Partition sets(model.units().size());
  for (const UnitGroup& group : model.groups()) {
    const Unit& first = model.units()[group.units[0]];
    if (!SharesPart(first) || !IsTied(*first.spec, first.Find(ParameterRole::kSpread)->info.name))
      continue;
    for (const int unit : group.units) sets.Merge(group.units[0], unit);
  }
  return sets;
}

// Merges the nodes that have the same form and columns under the same nearest mixture or hmm.
Partition ByForm(const Model& model, Partition sets) {
  using Key = std::tuple<const Unit*, std::string, std::vector<absl::string_view>>;
  std::map<Key, int> first_with;
  absl::flat_hash_map<const v1::ModelSpec*, const Unit*> nearest_choice;
  for (const Unit* unit : model.UnitsParentsFirst()) {
    const Unit* above = nearest_choice[unit->spec];
    for (const v1::ModelSpec& child : unit->spec->children())
      nearest_choice[&child] = unit->family->kind == Family::Kind::kChoice ? unit : above;
    if (above == nullptr || !SharesPart(*unit)) continue;
    std::vector<absl::string_view> columns;
    for (const v1::ColumnSelector& column : unit->spec->columns())
      columns.emplace_back(column.name());
    const Key key = {above, *FindOption(*unit->spec, kFormSetting), std::move(columns)};
    const auto index = static_cast<int>(unit - model.units().data());
    sets.Merge(first_with.try_emplace(key, index).first->second, index);
  }
  return sets;
}

}  // namespace

absl::Status Model::GroupByForm() {
  if (std::ranges::none_of(units_, SharesPart)) return absl::OkStatus();
  const Partition by_covariance = ByCovariance(*this);
  const Partition by_form = ByForm(*this, by_covariance);
  std::map<int, std::map<int, FormGroup::Blocks>> blocks_of_form;
  for (int unit = 0; unit < std::ssize(units_); ++unit) {
    if (!SharesPart(units_[unit])) continue;
    blocks_of_form[by_form.FirstOf(unit)][by_covariance.FirstOf(unit)].push_back(
        units_[unit].Find(ParameterRole::kSpread));
  }
  for (const auto& [first, blocks_of_covariance] : blocks_of_form) {
    const v1::ModelSpec& spec = *units_[first].spec;
    FormGroup group = {.form = CovarianceForm::Of(spec), .columns = spec.columns_size()};
    for (const auto& [unit, blocks] : blocks_of_covariance) group.covariances.push_back(blocks);
    const auto is_fixed = [](const FormGroup::Blocks& blocks) { return blocks[0]->is_fixed; };
    if (group.covariances.size() == 1 || std::ranges::all_of(group.covariances, is_fixed)) continue;
    if (std::ranges::any_of(group.covariances, is_fixed)) {
      return BadInput(Summarise(spec), ": its form shares a part of ",
                      group.covariances[0][0]->info.name,
                      ", so fix that in every component or in none");
    }
    for (const FormGroup::Blocks& blocks : group.covariances) {
      for (const ParameterBlock* block : blocks) units_[block->unit].shares_form = true;
    }
    form_groups_.push_back(std::move(group));
  }
  return absl::OkStatus();
}

}  // namespace emfold
