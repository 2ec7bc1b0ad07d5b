#include "worker/model/language/init_from.h"

#include <algorithm>

#include "proto/cpp/api/status.h"
#include "proto/cpp/support/text.h"
#include "worker/model/language/noise_component.h"
#include "worker/model/language/summary.h"
#include "worker/model/node/covariance_form.h"
#include "worker/model/node/family.h"
#include "worker/model/node/noise.h"
#include "worker/model/node/predictors.h"
#include "worker/model/node/walk.h"

namespace emfold {
namespace {

void WriteAsGaussian(v1::ModelSpec& regression) {
  regression.set_family("gaussian");
  regression.clear_given();
  for (int j = 1; j < regression.columns_size(); ++j)
    *regression.add_given()->mutable_column() = regression.columns(j);
  regression.mutable_columns()->DeleteSubrange(1, regression.columns_size() - 1);
}

// Removes the settings that a fit takes from its data, which may differ between the two models.
v1::ModelSpec AsWritten(v1::ModelSpec spec) {
  ForEachNode(spec, [](v1::ModelSpec& node) {
    if (IsRegression(node)) WriteAsGaussian(node);
    node.clear_categories();
    for (v1::Predictor& predictor : *node.mutable_given()) {
      predictor.clear_is_factor();
      predictor.clear_levels();
    }
    node.mutable_options()->erase(kZeroTruncatedSetting);
    if (const std::string* form = FindOption(node, kFormSetting))
      (*node.mutable_options())[kFormSetting] = CodeOfForm(*form);
  });
  ClearNoiseRanges(spec);
  return spec;
}

absl::Status AdoptLevels(const v1::ModelSpec& fitted, v1::ModelSpec& spec) {
  for (const v1::Predictor& predictor : spec.given()) {
    const v1::Predictor* known = FindPredictor(fitted, predictor.column().name());
    if (!predictor.is_factor() || (known != nullptr && known->is_factor())) continue;
    return BadInput("the predictor ", Quoted(predictor.column().name()),
                    " is a factor, but a number in the model to start from; make them agree, or "
                    "leave out --init-from");
  }
  // A regression lists only its factors.
  if (IsRegression(spec)) spec.clear_given();
  for (const v1::Predictor& known : fitted.given()) {
    if (IsRegression(spec) && known.is_factor()) *spec.add_given() = known;
    for (v1::Predictor& predictor : *spec.mutable_given()) {
      if (predictor.column().name() == known.column().name()) predictor = known;
    }
  }
  return absl::OkStatus();
}

absl::Status Adopt(const v1::ModelSpec& fitted, v1::ModelSpec& spec) {
  spec.clear_count();
  if (TakesRange(spec)) *spec.mutable_options() = fitted.options();
  if (spec.labels().empty()) *spec.mutable_labels() = fitted.labels();
  if (spec.parameters().empty()) *spec.mutable_categories() = fitted.categories();
  EMFOLD_RETURN_IF_ERROR(AdoptLevels(fitted, spec));
  for (const v1::Parameter& parameter : fitted.parameters()) {
    if (FindParameter(spec, parameter.name()) == nullptr) *spec.add_parameters() = parameter;
  }
  for (int i = 0; i < spec.children_size(); ++i) {
    EMFOLD_RETURN_IF_ERROR(Adopt(fitted.children(i), *spec.mutable_children(i)));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status AdoptValues(const v1::ModelSpec& fitted, v1::ModelSpec& spec) {
  if (!SameShape(AsWritten(fitted), AsWritten(spec))) {
    return BadInput("the model to start from is ", Summarise(fitted), ", but the one to fit is ",
                    Summarise(spec), "; make them agree, or leave out --model");
  }
  return Adopt(fitted, spec);
}

}  // namespace emfold
