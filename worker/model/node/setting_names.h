// The names of the settings that code refers to. The rows of setting_table.cc, Family::settings and
// whatever reads a setting all use these, so a misspelt name does not compile.
#ifndef EMFOLD_WORKER_MODEL_NODE_SETTING_NAMES_H_
#define EMFOLD_WORKER_MODEL_NODE_SETTING_NAMES_H_

namespace emfold {

inline constexpr const char* kCensoredSetting = "censored";
inline constexpr const char* kCountSetting = "count";
inline constexpr const char* kExposureSetting = "exposure";
inline constexpr const char* kFactorsSetting = "factors";
inline constexpr const char* kFormSetting = "form";
inline constexpr const char* kGivenSetting = "given";
inline constexpr const char* kInitialSetting = "initial";
inline constexpr const char* kLagsSetting = "lags";
inline constexpr const char* kLengthSetting = "length";
inline constexpr const char* kLowerSetting = "lower";
inline constexpr const char* kNoiseSetting = "noise";
inline constexpr const char* kPeriodSetting = "period";
inline constexpr const char* kPseudoCountSetting = "pseudo_count";
inline constexpr const char* kRidgeSetting = "ridge";
inline constexpr const char* kTrialsSetting = "trials";
inline constexpr const char* kUpperSetting = "upper";
inline constexpr const char* kZeroTruncatedSetting = "zero_truncated";

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_NODE_SETTING_NAMES_H_
