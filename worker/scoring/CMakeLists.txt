# Scores a table in one process, with no cluster.
emfold_library(emfold_scoring
  USES emfold_worker_load emfold_passes)
