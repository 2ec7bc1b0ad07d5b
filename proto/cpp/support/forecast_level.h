// The default of ForecastOptions::level, which the service applies and the report states.
#ifndef EMFOLD_PROTO_CPP_SUPPORT_FORECAST_LEVEL_H_
#define EMFOLD_PROTO_CPP_SUPPORT_FORECAST_LEVEL_H_

namespace emfold {

inline constexpr double kDefaultForecastLevel = 0.95;

}  // namespace emfold

#endif  // EMFOLD_PROTO_CPP_SUPPORT_FORECAST_LEVEL_H_
