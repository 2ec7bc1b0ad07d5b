#include "worker/model/language/noise_component.h"

#include <cmath>
#include <numbers>
#include <utility>

#include "proto/cpp/api/status.h"
#include "proto/cpp/support/spec.h"
#include "proto/cpp/support/text.h"
#include "worker/model/combinators/registry.h"
#include "worker/model/node/noise.h"
#include "worker/model/node/predictors.h"
#include "worker/model/node/update_group.h"
#include "worker/model/node/walk.h"

namespace emfold {
namespace {

absl::Status CheckHasRanges(const v1::ModelSpec& real) {
  absl::string_view reason;
  if (FamilyOf(real).has_steps()) {
    reason = "describes sequences; leave out noise=true, or put the mixture inside the sequence";
  } else if (real.family() == "dirichlet" || real.family() == "von_mises_fisher") {
    reason = "has columns that cannot vary by themselves; leave out noise=true";
  } else if (FindCovariate(real, Covariate::Kind::kCensoring) != nullptr) {
    reason = "has censored cells, which are only limits; leave out noise=true";
  }
  if (reason.empty()) return absl::OkStatus();
  return BadInput("noise=true needs a range for each column, but ", real.family(), " on column ",
                  Quoted(FirstColumn(real)), " ", reason);
}

const char* NoiseFamilyFor(const Family& real) {
  if (real.reads_labels) return kNoiseLabel;
  if (real.reads_angles) return kNoiseAngle;
  if (real.imputes_mode) return kNoiseBinary;
  return real.is_discrete ? kNoiseCount : kNoiseNumber;
}

v1::ModelSpec EvenGate(const v1::ModelSpec& real_gate, v1::ModelSpec child) {
  v1::ModelSpec gate;
  gate.set_family(real_gate.family());
  *gate.add_children() = std::move(child);
  const std::string name = ParameterNames(gate)[0];
  v1::Parameter& probability = *gate.add_parameters();
  probability.set_name(name);
  probability.add_values(0.5);
  gate.add_fixed(name);
  return gate;
}

absl::Status AddFields(const v1::ModelSpec& real, v1::ModelSpec& record) {
  EMFOLD_RETURN_IF_ERROR(CheckHasRanges(real));
  const Family& family = FamilyOf(real);
  if (family.gate != Family::Gate::kNone) {
    EMFOLD_ASSIGN_OR_RETURN(v1::ModelSpec child, NoiseBeside(real.children(0)));
    // A count's 0 has a mass like any other value's.
    const bool needs_gate = family.gate == Family::Gate::kMissing || !FamilyOf(child).is_discrete;
    if (needs_gate) child = EvenGate(real, std::move(child));
    *record.add_children() = std::move(child);
    return absl::OkStatus();
  }
  // All the components of an inner mixture describe the same columns.
  if (family.kind == Family::Kind::kChoice) return AddFields(real.children(0), record);
  for (const v1::ModelSpec& field : real.children())
    EMFOLD_RETURN_IF_ERROR(AddFields(field, record));
  for (int j = 0; j < CountDescribedColumns(real); ++j) {
    v1::ModelSpec& leaf = *record.add_children();
    leaf.set_family(NoiseFamilyFor(family));
    *leaf.add_columns() = real.columns(j);
    *leaf.mutable_categories() = real.categories();
    if (const std::string* period = FindOption(real, kPeriodSetting))
      (*leaf.mutable_options())[kPeriodSetting] = *period;
  }
  return absl::OkStatus();
}

// On a constant column a real component has the least variance. This range has the same density.
ColumnRange AroundConstant(double value) {
  const double scale = ColumnSummary{.mean = value, .is_constant = true}.Scale();
  const double half = std::sqrt(2 * std::numbers::pi * kVarianceFloor * scale) / 2;
  return {.least = value - half, .greatest = value + half};
}

void AddRanges(RangeSource range_of, bool is_zero_gated, v1::ModelSpec& node) {
  const bool gates_children = is_zero_gated || FamilyOf(node).gate == Family::Gate::kZero;
  for (v1::ModelSpec& child : *node.mutable_children()) AddRanges(range_of, gates_children, child);
  if (!TakesRange(node)) return;
  const bool is_count = FamilyOf(node).is_discrete;
  ColumnRange range = range_of(node.columns(0).name(), is_zero_gated && !is_count);
  if (is_count) {
    range = {.least = std::floor(range.least), .greatest = std::ceil(range.greatest)};
  } else if (range.least == range.greatest) {
    range = AroundConstant(range.least);
  }
  node.mutable_options()->insert({kLowerSetting, FormatNumber(range.least)});
  node.mutable_options()->insert({kUpperSetting, FormatNumber(range.greatest)});
}

}  // namespace

absl::StatusOr<v1::ModelSpec> NoiseBeside(const v1::ModelSpec& real) {
  v1::ModelSpec record;
  record.set_family("record");
  EMFOLD_RETURN_IF_ERROR(AddFields(real, record));
  if (record.children_size() == 1) return record.children(0);
  return record;
}

void AddNoiseRanges(RangeSource range_of, v1::ModelSpec& spec) {
  AddRanges(range_of, /*is_zero_gated=*/false, spec);
}

void ClearNoiseRanges(v1::ModelSpec& spec) {
  ForEachNode(spec, [](v1::ModelSpec& node) {
    if (TakesRange(node)) node.clear_options();
  });
}

}  // namespace emfold
