# What a fitted model gives: scores, imputed cells, forecasts and samples.
emfold_library(emfold_model_results
  USES emfold_model_forecast)
