#include "worker/model/uncertainty/parameter_names.h"

#include <algorithm>
#include <cstdint>

#include "absl/strings/str_cat.h"
#include "proto/cpp/support/text.h"
#include "worker/model/combinators/registry.h"
#include "worker/model/language/summary.h"
#include "worker/model/node/predictors.h"

namespace emfold {
namespace {

// Lists where each node lies, parents first, as in " in state 0 in component 2".
void ListPlaces(const v1::ModelSpec& spec, const std::string& place,
                std::vector<std::string>& places) {
  places.push_back(place);
  const Family& family = FamilyOf(spec);
  for (int k = 0; k < spec.children_size(); ++k) {
    const std::string own =
        family.kind == Family::Kind::kChoice && k < ChildrenOfColumns(spec)
            ? absl::StrCat(" in ", family.has_steps() ? "state " : "component ", k)
            : "";
    ListPlaces(spec.children(k), own + place, places);
  }
}

}  // namespace

std::vector<std::string> NameParameters(const Model& model, const std::vector<bool>& is_named) {
  std::vector<std::string> places;
  ListPlaces(model.spec(), "", places);
  std::vector<std::string> names;
  for (size_t node = 0; const Unit* unit : model.UnitsParentsFirst()) {
    const v1::ModelSpec& spec = *unit->spec;
    const std::string& place = places[node++];
    for (const ParameterBlock& block : unit->blocks) {
      const bool are_slopes = block.info.role == ParameterRole::kSlopes;
      const std::vector<std::string> parts =
          are_slopes ? TermNames(spec) : std::vector<std::string>(1);
      for (int64_t part = 0; part < std::ssize(parts); ++part) {
        const int64_t size = block.size / std::ssize(parts);
        const auto first = is_named.begin() + block.offset + (part * size);
        if (std::count(first, first + size, true) == 0) continue;
        names.push_back(absl::StrCat(
            are_slopes ? "the coefficient of " + Quoted(parts[part]) : std::string(block.info.name),
            " of ", spec.children().empty() ? Summarise(spec) : spec.family(), place));
      }
    }
  }
  return names;
}

}  // namespace emfold
