#include "server/fit/summaries/estimates.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "proto/cpp/support/text.h"
#include "worker/model/node/parameter.h"

namespace emfold {
namespace {

// Beyond these, a number is shorter with an exponent.
constexpr int kMaxDecimals = 8;
constexpr double kMaxPlain = 1e15;
// A double has no more digits after its first.
constexpr int kMaxDigits = 16;

int ExponentOf(double number) { return static_cast<int>(std::floor(std::log10(std::abs(number)))); }

// Rounds a number to the place of the error's second digit.
std::string RoundedFor(double error, double number) {
  // An error of 0.0998 reads 0.10, so its second digit lies one place higher.
  const int place = ExponentOf(error / 0.995) - 1;
  const double unit = std::pow(10.0, place);
  // Adding 0 turns a negative zero into a plain one.
  const double rounded = (unit * std::round(number / unit)) + 0.0;
  if (!std::isfinite(rounded)) return absl::StrFormat("%g", number);
  if (place >= -kMaxDecimals && std::abs(rounded) < kMaxPlain)
    return absl::StrFormat("%.*f", std::max(-place, 0), rounded);
  if (rounded == 0) return "0";
  return absl::StrFormat("%.*e", std::clamp(ExponentOf(rounded) - place, 0, kMaxDigits), rounded);
}

}  // namespace

std::string ValueText(const ValueWithError& estimate) {
  return RoundedFor(estimate.error, estimate.value);
}

std::string ErrorText(const ValueWithError& estimate) {
  return estimate.has_error() ? RoundedFor(estimate.error, estimate.error) : "";
}

std::string IntervalText(const ValueWithError& estimate) {
  if (!estimate.has_interval()) return "";
  return absl::StrCat("[", RoundedFor(estimate.error, estimate.lower), ", ",
                      RoundedFor(estimate.error, estimate.upper), "]");
}

Estimates::Estimates(const v1::ModelSpec& model, const v1::Uncertainty* uncertainty)
    : uncertainty_(uncertainty) {
  if (uncertainty != nullptr)
    AddNode(model, uncertainty->standard_errors(), uncertainty->lower(), uncertainty->upper());
}

void Estimates::AddNode(const v1::ModelSpec& node, const v1::ModelSpec& errors,
                        const v1::ModelSpec& lower, const v1::ModelSpec& upper) {
  for (const v1::Parameter& parameter : node.parameters()) {
    const Errors found = {.standard_errors = FindParameter(errors, parameter.name()),
                          .lower = FindParameter(lower, parameter.name()),
                          .upper = FindParameter(upper, parameter.name())};
    const auto matches = [&parameter](const v1::Parameter* each) {
      return each != nullptr && each->values_size() == parameter.values_size();
    };
    if (matches(found.standard_errors) && matches(found.lower) && matches(found.upper))
      errors_.emplace(&parameter, found);
  }
  const int children = std::min(
      {node.children_size(), errors.children_size(), lower.children_size(), upper.children_size()});
  for (int k = 0; k < children; ++k)
    AddNode(node.children(k), errors.children(k), lower.children(k), upper.children(k));
}

ValueWithError Estimates::Of(const v1::Parameter& parameter, int index) const {
  const auto found = errors_.find(&parameter);
  if (found == errors_.end()) return {.value = parameter.values(index)};
  return {.value = parameter.values(index),
          .error = found->second.standard_errors->values(index),
          .lower = found->second.lower->values(index),
          .upper = found->second.upper->values(index)};
}

std::string Estimates::NameOfInterval() const {
  return absl::StrFormat("%g%% interval", 100 * uncertainty_->level());
}

std::string Estimates::MethodInWords() const {
  std::string source = "the observed information";
  if (uncertainty_->method() == v1::Uncertainty::METHOD_ROBUST) source = "the robust sandwich";
  if (uncertainty_->method() == v1::Uncertainty::METHOD_BOOTSTRAP)
    source = Counted(uncertainty_->replicates(), "bootstrap replicate");
  return absl::StrCat("The standard errors are from ", source,
                      ".\nA value has none if it is fixed, derived, on a boundary or not "
                      "identified.");
}

}  // namespace emfold
