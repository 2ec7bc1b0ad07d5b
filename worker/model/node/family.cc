#include "worker/model/node/family.h"

#include <algorithm>
#include <limits>
#include <numbers>

#include "absl/strings/numbers.h"
#include "worker/data/cell_text.h"
#include "worker/model/node/noise.h"
#include "worker/model/node/predictors.h"

namespace emfold {

const std::string* FindOption(const v1::ModelSpec& spec, const char* name) {
  const auto found = spec.options().find(name);
  return found == spec.options().end() ? nullptr : &found->second;
}

bool Family::takes(absl::string_view setting) const {
  return std::ranges::find(settings, setting) != settings.end();
}

bool Family::takes_count() const { return kind == Kind::kChoice || takes(kCountSetting); }

int ComponentCount(const v1::ModelSpec& spec) {
  const int real = RealComponentCount(spec);
  // A count may be anything until the model's size has been checked.
  return HasNoise(spec) && real < std::numeric_limits<int>::max() ? real + 1 : real;
}

int CountOf(absl::string_view text) {
  int count = 0;
  return absl::SimpleAtoi(text, &count) ? std::max(count, 0) : 0;
}

int TrialsOf(const v1::ModelSpec& spec) {
  const std::string* trials = FindOption(spec, kTrialsSetting);
  return trials == nullptr ? 1 : CountOf(*trials);
}

std::optional<double> PeriodOf(const v1::ModelSpec& spec) {
  const std::string* period = FindOption(spec, kPeriodSetting);
  if (period == nullptr) return std::nullopt;
  return ParseNumber(*period);
}

double RadiansPerUnit(const v1::ModelSpec& spec) {
  const std::optional<double> period = PeriodOf(spec);
  return period ? 2 * std::numbers::pi / *period : 1;
}

bool IsZeroTruncated(const v1::ModelSpec& spec) {
  const std::string* truncated = FindOption(spec, kZeroTruncatedSetting);
  return truncated != nullptr && *truncated == "true";
}

bool SameOptions(const v1::ModelSpec& left, const v1::ModelSpec& right) {
  const auto right_agrees = [&right](const auto& option) {
    const auto found = right.options().find(option.first);
    return found != right.options().end() && found->second == option.second;
  };
  return left.options_size() == right.options_size() &&
         std::all_of(left.options().begin(), left.options().end(), right_agrees);
}

bool SameShape(const v1::ModelSpec& left, const v1::ModelSpec& right) {
  return left.family() == right.family() &&
         std::ranges::equal(left.columns(), right.columns(), {}, &v1::ColumnSelector::name,
                            &v1::ColumnSelector::name) &&
         SameOptions(left, right) && SamePredictors(left, right) &&
         std::ranges::equal(left.categories(), right.categories()) &&
         std::ranges::equal(left.children(), right.children(), SameShape);
}

}  // namespace emfold
