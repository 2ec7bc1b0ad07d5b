# Each family's distribution in the form that takes predictors, an exposure or censoring.
emfold_library(emfold_model_densities
  USES emfold_model_predictors)
