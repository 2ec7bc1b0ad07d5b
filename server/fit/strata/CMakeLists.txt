# A model for each value of a column: `fit --by`, and scoring with its result.
emfold_library(emfold_fit_strata
  USES emfold_fit_driver emfold_store_files emfold_scoring)
