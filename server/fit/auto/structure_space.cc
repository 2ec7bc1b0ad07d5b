#include "server/fit/auto/structure_space.h"

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <numeric>
#include <utility>

#include "proto/cpp/api/status.h"
#include "server/fit/auto/column_choice.h"
#include "worker/model/factors/factor_spec.h"
#include "worker/model/language/categories.h"
#include "worker/model/language/spellings.h"
#include "worker/model/node/setting_names.h"

namespace emfold {
namespace {

constexpr int kMaxComponents = 20;
constexpr int kMaxStates = 12;
constexpr double kRowsForComponent = 5;
constexpr double kMinRowsOfNoise = 30;
// Past these many columns, only factors describe correlations: a covariance for each component, or
// even one for all of them, would take too long.
constexpr int kMaxColumnsOfOwnCovariance = 64;
constexpr int kMaxColumnsOfCovariance = 128;

v1::ModelSpec WholeModel(const Schema& schema, const JobColumns& columns, double rows) {
  int least = 1;
  if (!columns.labels.empty() && schema.Find(columns.labels).ok())
    least = std::max(DistinctLabels(schema.InfoOf(columns.labels).labels()).size(), 1);
  const double most =
      std::min<double>(rows / kRowsForComponent, schema.is_grouped() ? kMaxStates : kMaxComponents);
  v1::ModelSpec spec;
  spec.set_family(schema.is_grouped() ? "hmm" : "mixture");
  spec.set_count(least);
  spec.set_max_count(std::max(static_cast<int>(most), least));
  spec.add_children()->set_family(std::string(kAuto));
  return spec;
}

// Noise can stand out only in a column of measurements.
bool SuitsNoise(std::span<const AutoColumn> columns) {
  return std::ranges::any_of(columns, &AutoColumn::may_join_block) &&
         std::ranges::none_of(columns, &AutoColumn::is_list);
}

bool IsAffordableBlock(const Covariance& covariance, int size, double components, double rows) {
  if (size < 2) return true;
  if (const int q = covariance.factors; q > 0)
    return q <= MaxFactors(size) && rows > 2 * components * (q + 2);
  const char orientation = covariance.form[2];
  if (orientation == 'V' && components > 1)
    return size <= kMaxColumnsOfOwnCovariance && rows > 1.5 * components * (size + 1);
  return orientation == 'I' ||
         (size <= kMaxColumnsOfCovariance && rows > (1.5 * size) + components);
}

}  // namespace

absl::StatusOr<StructureSpace> StructureSpace::Make(Cluster& cluster, const FitData& data,
                                                    const FitPlan& plan, double rows) {
  const Schema& schema = *data.whole->schema();
  StructureSpace space;
  space.is_whole_model_ = plan.autos[0].is_root;
  space.spec_ =
      space.is_whole_model_ ? WholeModel(schema, plan.columns, rows) : plan.spec_with_autos;
  EMFOLD_ASSIGN_OR_RETURN(space.outlines_, ChooseCounts(space.spec_));
  for (const AutoPlace& place : plan.autos) {
    ColumnRequest request = {
        .names = place.columns,
        .weights = plan.columns.weights,
        .describes_cells_of_lists = place.describes_steps && !schema.is_grouped()};
    if (place.is_named) request.named = {place.columns.begin(), place.columns.end()};
    EMFOLD_ASSIGN_OR_RETURN(ChosenColumns chosen, ChooseColumns(cluster, *data.whole, request));
    space.places_.push_back(
        {.columns = std::move(chosen.columns), .is_in_count = place.is_in_count || place.is_root});
    space.notes_.insert(space.notes_.end(), chosen.notes.begin(), chosen.notes.end());
  }
  space.may_add_noise_ = space.is_whole_model_ && !space.has_states() && rows >= kMinRowsOfNoise &&
                         SuitsNoise(space.places_[0].columns);
  return space;
}

int StructureSpace::CountOf(const Structure& structure) const {
  const std::vector<int>& counts = outlines_[structure.outline].counts;
  return std::reduce(counts.begin(), counts.end());
}

std::vector<int> StructureSpace::OutlinesBeside(int outline) const {
  const CountChoice& own = outlines_[outline];
  std::vector<int> beside;
  for (int other = 0; other < std::ssize(outlines_); ++other) {
    int distance = outlines_[other].structure == own.structure ? 0 : 1;
    for (size_t i = 0; i < own.counts.size(); ++i)
      distance += std::abs(outlines_[other].counts[i] - own.counts[i]);
    if (distance == 1) beside.push_back(other);
  }
  return beside;
}

bool StructureSpace::IsAffordable(const Structure& structure, double rows) const {
  const int count = outlines_[structure.outline].spec.count();
  for (size_t i = 0; i < places_.size(); ++i) {
    const ComponentModel& model = structure.places[i];
    if (!IsAffordableBlock(model.covariance, BlockSize(model, places_[i].columns),
                           places_[i].is_in_count ? std::max(count, 1) : 1, rows))
      return false;
  }
  return true;
}

v1::ModelSpec StructureSpace::Write(const Structure& structure) const {
  const v1::ModelSpec& outline = outlines_[structure.outline].spec;
  const bool has_one_component = outline.count() == 1 && IsAuto(outline.children(0));
  return Fill(outline, structure, has_one_component);
}

v1::ModelSpec StructureSpace::WriteWithRange(const Structure& structure, int max_count) const {
  v1::ModelSpec spec = Fill(spec_, structure, /*is_alone=*/false);
  if (is_whole_model_) spec.set_max_count(std::min(max_count, spec.max_count()));
  return spec;
}

v1::ModelSpec StructureSpace::Fill(v1::ModelSpec outline, const Structure& structure,
                                   bool is_alone) const {
  std::vector<v1::ModelSpec> models;
  models.reserve(places_.size());
  for (size_t i = 0; i < places_.size(); ++i) {
    models.push_back(WriteComponent(structure.places[i], places_[i].columns,
                                    is_alone || !places_[i].is_in_count));
  }
  if (structure.has_noise) (*outline.mutable_options())[kNoiseSetting] = "true";
  return ReplaceAutos(std::move(outline), models);
}

}  // namespace emfold
