#include "worker/model/node/predictors.h"

#include <algorithm>
#include <limits>

#include "absl/strings/str_cat.h"
#include "worker/model/node/family.h"
#include "worker/model/node/setting_names.h"

namespace emfold {
namespace {

using Kind = Covariate::Kind;

Covariate AsCovariate(const v1::Predictor& predictor) {
  return {.column = &predictor.column().name(),
          .levels = predictor.is_factor() ? &predictor.levels() : nullptr};
}

std::vector<Covariate> GivenColumns(const v1::ModelSpec& spec) {
  std::vector<Covariate> covariates;
  if (!IsRegression(spec)) {
    for (const v1::Predictor& predictor : spec.given())
      covariates.push_back(AsCovariate(predictor));
    return covariates;
  }
  for (int j = 1; j < spec.columns_size(); ++j) {
    const std::string& name = spec.columns(j).name();
    const v1::Predictor* listed = FindPredictor(spec, name);
    covariates.push_back(listed == nullptr ? Covariate{.column = &name} : AsCovariate(*listed));
  }
  return covariates;
}

}  // namespace

int Covariate::terms() const {
  if (kind != Kind::kPredictor) return 0;
  return levels == nullptr ? 1 : std::max(levels->size() - 1, 0);
}

bool IsRegression(const v1::ModelSpec& spec) { return spec.family() == "regression"; }

std::vector<Covariate> CovariatesOf(const v1::ModelSpec& spec) {
  std::vector<Covariate> covariates = GivenColumns(spec);
  const auto* own_levels = spec.categories().empty() ? nullptr : &spec.categories();
  const int lags = LagsOf(spec);
  for (int lag = 1; lag <= lags; ++lag) {
    for (int j = 0; j < CountDescribedColumns(spec); ++j)
      covariates.push_back({.column = &spec.columns(j).name(), .levels = own_levels, .lag = lag});
  }
  for (const Kind kind : {Kind::kExposure, Kind::kTrials, Kind::kCensoring}) {
    if (const std::string* column = FindCovariate(spec, kind))
      covariates.push_back({.kind = kind, .column = column});
  }
  return covariates;
}

bool HasPredictors(const v1::ModelSpec& spec) {
  return !spec.given().empty() || LagsOf(spec) > 0 || IsRegression(spec);
}

bool HasCovariates(const v1::ModelSpec& spec) {
  return HasPredictors(spec) || !CovariatesOf(spec).empty();
}

int CountDescribedColumns(const v1::ModelSpec& spec) {
  return IsRegression(spec) ? std::min(spec.columns_size(), 1) : spec.columns_size();
}

int CountTerms(const v1::ModelSpec& spec) {
  int64_t terms = 0;
  for (const Covariate& covariate : GivenColumns(spec)) terms += covariate.terms();
  const int64_t of_column = spec.categories().empty() ? 1 : spec.categories_size() - 1;
  terms += of_column * LagsOf(spec) * CountDescribedColumns(spec);
  // The limit on terms is far lower, and is checked with this count.
  return static_cast<int>(std::min<int64_t>(terms, std::numeric_limits<int>::max()));
}

std::vector<std::string> TermNames(const v1::ModelSpec& spec) {
  std::vector<std::string> names;
  for (const Covariate& covariate : CovariatesOf(spec)) {
    std::string name = *covariate.column;
    if (covariate.lag > 0) absl::StrAppend(&name, "[t-", covariate.lag, "]");
    for (int term = 0; term < covariate.terms(); ++term) {
      names.push_back(covariate.levels == nullptr
                          ? name
                          : absl::StrCat(name, "=", covariate.levels->Get(term + 1)));
    }
  }
  return names;
}

const std::string* FindCovariate(const v1::ModelSpec& spec, Covariate::Kind kind) {
  if (kind == Kind::kExposure) return FindOption(spec, kExposureSetting);
  if (kind == Kind::kCensoring) return FindOption(spec, kCensoredSetting);
  const std::string* trials = kind == Kind::kTrials ? FindOption(spec, kTrialsSetting) : nullptr;
  return trials != nullptr && CountOf(*trials) == 0 ? trials : nullptr;
}

const v1::Predictor* FindPredictor(const v1::ModelSpec& spec, const std::string& column) {
  for (const v1::Predictor& predictor : spec.given()) {
    if (predictor.column().name() == column) return &predictor;
  }
  return nullptr;
}

bool HasFactors(const v1::ModelSpec& spec) {
  return std::ranges::any_of(spec.given(), &v1::Predictor::is_factor);
}

bool SamePredictors(const v1::ModelSpec& left, const v1::ModelSpec& right) {
  const auto agree = [](const v1::Predictor& one, const v1::Predictor& other) {
    return one.column().name() == other.column().name() && one.is_factor() == other.is_factor() &&
           std::ranges::equal(one.levels(), other.levels());
  };
  return std::ranges::equal(left.given(), right.given(), agree);
}

int LagsOf(const v1::ModelSpec& spec) {
  const std::string* lags = FindOption(spec, kLagsSetting);
  return lags == nullptr ? 0 : std::min(CountOf(*lags), kMaxLags + 1);
}

bool StartsStationary(const v1::ModelSpec& spec) {
  return FindOption(spec, kInitialSetting) != nullptr;
}

}  // namespace emfold
