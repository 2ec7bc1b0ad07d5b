# What makes any family, or any weights, depend on predictors; and censoring.
emfold_library(emfold_model_predictors
  USES emfold_model_family_parts)
