#include "worker/model/language/init_from.h"

#include <algorithm>

#include "proto/cpp/api/status.h"
#include "worker/model/language/summary.h"
#include "worker/model/node/family.h"
#include "worker/model/node/walk.h"

namespace emfold {
namespace {

// Removes the settings that a fit takes from its data, which may differ between the two models.
v1::ModelSpec AsWritten(v1::ModelSpec spec) {
  ForEachNode(spec, [](v1::ModelSpec& node) {
    node.clear_categories();
    for (v1::Predictor& predictor : *node.mutable_given()) {
      predictor.clear_is_factor();
      predictor.clear_levels();
    }
    node.mutable_options()->erase(kZeroTruncatedSetting);
  });
  return spec;
}

void Adopt(const v1::ModelSpec& fitted, v1::ModelSpec& spec) {
  spec.clear_count();
  if (spec.labels().empty()) *spec.mutable_labels() = fitted.labels();
  if (spec.parameters().empty()) *spec.mutable_categories() = fitted.categories();
  *spec.mutable_given() = fitted.given();
  for (const v1::Parameter& parameter : fitted.parameters()) {
    if (FindParameter(spec, parameter.name()) == nullptr) *spec.add_parameters() = parameter;
  }
  for (int i = 0; i < spec.children_size(); ++i) {
    Adopt(fitted.children(i), *spec.mutable_children(i));
  }
}

}  // namespace

absl::Status AdoptValues(const v1::ModelSpec& fitted, v1::ModelSpec& spec) {
  if (!SameShape(AsWritten(fitted), AsWritten(spec))) {
    return BadInput("the model to start from is ", Summarise(fitted), ", but the one to fit is ",
                    Summarise(spec), "; make them agree, or leave out --model");
  }
  Adopt(fitted, spec);
  return absl::OkStatus();
}

}  // namespace emfold
