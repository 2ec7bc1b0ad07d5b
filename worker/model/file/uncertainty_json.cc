#include "worker/model/file/uncertainty_json.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "proto/cpp/api/status.h"
#include "worker/model/combinators/registry.h"
#include "worker/model/file/model_file.h"
#include "worker/model/node/parameter.h"

namespace emfold {
namespace {

using Json = nlohmann::json;

constexpr const char* kPrefixOfMethods = "METHOD_";

// Whether `whole` has all the keys of `part`, at any depth, and the same values for them. It goes
// no deeper than `whole`, whose depth has been checked.
bool IsPartOf(const Json& part, const Json& whole) {
  if (part.is_array() && whole.is_array()) return std::ranges::equal(part, whole, IsPartOf);
  if (!part.is_object() || !whole.is_object()) return part == whole;
  for (auto item = part.begin(); item != part.end(); ++item) {
    if (!whole.contains(item.key()) || !IsPartOf(item.value(), whole.at(item.key()))) return false;
  }
  return true;
}

// These two throw if the JSON lacks a part of the shape.
void ReadValues(const Json& json, int axis, v1::Parameter& parameter) {
  if (axis == parameter.shape_size()) {
    parameter.add_values(json.is_null() ? std::nan("") : json.get<double>());
    return;
  }
  for (int k = 0; k < parameter.shape(axis); ++k)
    ReadValues(json.at(static_cast<size_t>(k)), axis + 1, parameter);
}

void ReadTree(const Json& json, const v1::ModelSpec& spec, v1::ModelSpec& tree) {
  tree.set_family(spec.family());
  for (const v1::Parameter& estimate : spec.parameters()) {
    v1::Parameter& parameter = *tree.add_parameters();
    parameter.set_name(estimate.name());
    *parameter.mutable_shape() = estimate.shape();
    ReadValues(json.at(estimate.name()), 0, parameter);
  }
  for (int k = 0; k < spec.children_size(); ++k) {
    const Json& child = k < ChildrenOfColumns(spec)
                            ? json.at(ChildrenKey(FamilyOf(spec))).at(static_cast<size_t>(k))
                            : json.at("length");
    ReadTree(child, spec.children(k), *tree.add_children());
  }
}

bool HaveOneShape(const v1::ModelSpec& tree, const v1::ModelSpec& spec) {
  for (const v1::Parameter& estimate : spec.parameters()) {
    const v1::Parameter* error = FindParameter(tree, estimate.name());
    if (error == nullptr || error->values_size() != estimate.values_size()) return false;
  }
  return std::equal(tree.children().begin(), tree.children().end(), spec.children().begin(),
                    spec.children().end(), HaveOneShape);
}

absl::Status Damaged() {
  return BadInput("its standard errors are damaged; delete the key \"uncertainty\"");
}

}  // namespace

// The three trees were read to one shape.
bool HasShapeOf(const v1::Uncertainty& uncertainty, const v1::ModelSpec& built) {
  return HaveOneShape(uncertainty.standard_errors(), built);
}

std::string NameOfMethod(v1::Uncertainty::Method method) {
  return absl::AsciiStrToLower(
      absl::StripPrefix(v1::Uncertainty::Method_Name(method), kPrefixOfMethods));
}

absl::StatusOr<std::optional<v1::Uncertainty>> ReadUncertainty(const Json& json, const Json& model,
                                                               const v1::ModelSpec& spec) {
  try {
    if (!IsPartOf(json.at("estimates"), model)) return std::optional<v1::Uncertainty>();
    const std::string name = absl::AsciiStrToUpper(json.at("method").get<std::string>());
    v1::Uncertainty::Method method = v1::Uncertainty::METHOD_UNSPECIFIED;
    const double level = json.at("level").get<double>();
    const double replicates = json.value("replicates", 0.0);
    constexpr double kMaxReplicates = 1e9;
    if (!v1::Uncertainty::Method_Parse(kPrefixOfMethods + name, &method) || level <= 0 ||
        level >= 1 || replicates < 0 || replicates > kMaxReplicates)
      return Damaged();
    std::optional<v1::Uncertainty> read(std::in_place);
    read->set_method(method);
    read->set_level(level);
    read->set_replicates(static_cast<int>(replicates));
    ReadTree(json.at("standard_errors"), spec, *read->mutable_standard_errors());
    ReadTree(json.at("lower"), spec, *read->mutable_lower());
    ReadTree(json.at("upper"), spec, *read->mutable_upper());
    return read;
  } catch (const Json::exception&) {
    return Damaged();
  }
}

}  // namespace emfold
