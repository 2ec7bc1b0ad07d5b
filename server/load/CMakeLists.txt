# Rank 0's direction of a load.
emfold_library(emfold_server_load
  USES emfold_cluster emfold_scoring)
