#include "worker/model/language/prior.h"

#include <algorithm>
#include <cmath>

#include "proto/cpp/api/status.h"
#include "worker/model/combinators/registry.h"
#include "worker/model/node/setting.h"

namespace emfold {
namespace {

// Leaves room to multiply by a squared distance.
constexpr double kLargestSetting = 1e100;

std::string ValueName(const ParameterInfo& info) { return absl::StrCat("prior_", info.name); }
std::string WeightName(const ParameterInfo& info) { return ValueName(info) + "_weight"; }

double NumberOr(double otherwise, const v1::Parameter* given) {
  return given == nullptr ? otherwise : given->values(0);
}

absl::Status CheckSettings(const v1::ModelSpec& spec) {
  for (PriorSetting& setting : PriorSettings(spec)) {
    const v1::Parameter* given = FindPrior(spec, setting.name);
    if (given == nullptr) continue;
    setting.info.name = setting.name;
    EMFOLD_RETURN_IF_ERROR(CheckParameter(setting.info, *given));
    if (!setting.is_value && given->values(0) > kLargestSetting)
      return BadInput(setting.name, " must be at most 1e100");
  }
  return absl::OkStatus();
}

// a log(a / b)
double Surprise(double a, double b) { return a > 0 && b > 0 ? a * std::log(a / b) : 0; }

}  // namespace

std::vector<PriorSetting> PriorSettings(const v1::ModelSpec& spec) {
  const ParameterInfo amount = {.domain = Domain::kNonNegative};
  std::vector<PriorSetting> settings;
  for (const NodeSetting& setting : SettingsOf(FamilyOf(spec), spec)) {
    if (setting.row->type == &value_types::kAmount) {
      settings.push_back({.name = setting.name, .info = amount});
    } else if (setting.row->type == &value_types::kParameterValue && setting.parameter) {
      settings.push_back({.name = setting.name, .info = *setting.parameter, .is_value = true});
    }
  }
  return settings;
}

std::vector<std::string> PriorNames(const v1::ModelSpec& spec) {
  std::vector<std::string> names;
  for (const PriorSetting& setting : PriorSettings(spec)) names.push_back(setting.name);
  return names;
}

const v1::Parameter* FindPrior(const v1::ModelSpec& spec, absl::string_view name) {
  const auto found = std::ranges::find(spec.priors(), name, &v1::Parameter::name);
  return found == spec.priors().end() ? nullptr : &*found;
}

absl::StatusOr<Prior> ReadPrior(const v1::ModelSpec& spec) {
  if (spec.priors().empty()) return Prior();
  EMFOLD_RETURN_IF_ERROR(CheckSettings(spec));
  Prior prior = {.ridge = NumberOr(0, FindPrior(spec, kRidgeSetting))};
  for (const ParameterInfo& info : ParametersOf(spec)) {
    const v1::Parameter* value = FindPrior(spec, ValueName(info));
    const v1::Parameter* weight = FindPrior(spec, WeightName(info));
    if (weight != nullptr && value == nullptr) {
      return BadInput(weight->name(), " needs a value to pull towards; add ", ValueName(info),
                      "=...");
    }
    // A pseudo-count is a prior of equal probabilities, with a row for each outcome.
    const double rows = value == nullptr ? 0 : NumberOr(1, weight);
    const double each =
        info.holds_probabilities() ? NumberOr(0, FindPrior(spec, kPseudoCountSetting)) : 0;
    const double total = rows + (each * (info.domain == Domain::kSimplex ? info.shape.back() : 2));
    prior.weights.push_back(total);
    for (int j = 0; j < info.size(); ++j) {
      const double given = value == nullptr ? 0 : value->values(j);
      prior.values.push_back(each > 0 ? ((rows * given) + each) / total : given);
    }
  }
  return prior;
}

double PenaltyOfProbabilities(const v1::ModelSpec& spec, const double* parameters,
                              const Prior& prior) {
  double penalty = 0;
  int64_t first = 0;
  for (int index = 0; const ParameterInfo& info : ParametersOf(spec)) {
    const double weight = info.holds_probabilities() && !info.is_derived ? prior.Weight(index) : 0;
    for (int64_t j = first; weight > 0 && j < first + info.size(); ++j) {
      const double p = parameters[j];
      if (p == 0 || (p == 1 && info.domain != Domain::kSimplex)) continue;
      penalty += weight * Surprise(prior.values[j], p);
      if (info.domain != Domain::kSimplex) penalty += weight * Surprise(1 - prior.values[j], 1 - p);
    }
    first += info.size();
    ++index;
  }
  return penalty;
}

}  // namespace emfold
