# The model `auto`: which columns it describes, their families, and the race between structures.
emfold_library(emfold_fit_auto
  USES emfold_fit_summaries)
