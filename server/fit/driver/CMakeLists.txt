# A whole fit, as a state machine that can be saved between rounds.
emfold_library(emfold_fit_driver
  USES emfold_metrics emfold_fit_auto emfold_fit_uncertainty)
