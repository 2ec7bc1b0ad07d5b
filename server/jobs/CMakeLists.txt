# The jobs' lifecycle, their scheduler and their tasks.
emfold_library(emfold_jobs
  USES emfold_fit_strata emfold_backend)
