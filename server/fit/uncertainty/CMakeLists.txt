# The stages that find a fitted model's standard errors.
emfold_library(emfold_fit_uncertainty
  USES emfold_model_uncertainty emfold_fit_search)
