# The distributions, one to a pair of files.
emfold_library(emfold_model_families
  USES emfold_model_densities emfold_model_factors)
