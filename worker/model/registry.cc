#include "worker/model/registry.h"

#include "proto/support/status.h"
#include "proto/support/suggestion.h"
#include "proto/support/text.h"
#include "worker/model/combinators/mixture.h"
#include "worker/model/combinators/record.h"
#include "worker/model/families/categorical.h"
#include "worker/model/families/gamma.h"
#include "worker/model/families/gaussian.h"
#include "worker/model/families/mvn.h"
#include "worker/model/families/poisson.h"

namespace emfold {

std::span<const Family> AllFamilies() {
  static const auto& families = *new std::vector<Family>{
      MixtureFamily(), RecordFamily(), GaussianFamily(),    MvnFamily(),
      PoissonFamily(), GammaFamily(),  CategoricalFamily(),
  };
  return families;
}

absl::StatusOr<const Family*> FindFamily(absl::string_view name) {
  for (const Family& family : AllFamilies()) {
    if (family.name == name) return &family;
  }
  std::vector<std::string> names;
  for (const Family& family : AllFamilies()) names.emplace_back(family.name);
  return BadInput("there is no family ", Quoted(name), "; ", Suggestion(name, names));
}

const Family& FamilyOf(const v1::ModelSpec& spec) { return *FindFamily(spec.family()).value(); }

std::vector<std::string> ParameterNames(const v1::ModelSpec& spec) {
  std::vector<std::string> names;
  for (const ParameterInfo& info : FamilyOf(spec).parameters(spec)) names.emplace_back(info.name);
  return names;
}

}  // namespace emfold
