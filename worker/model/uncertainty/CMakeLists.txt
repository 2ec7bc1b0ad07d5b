# The statistics of standard errors and intervals.
emfold_library(emfold_model_uncertainty
  USES emfold_model_mstep)
