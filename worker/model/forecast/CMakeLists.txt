# The future of each sequence: exact means and simulated intervals.
emfold_library(emfold_model_forecast
  USES emfold_model_imputing emfold_input_csv)
