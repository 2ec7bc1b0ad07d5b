emfold_library(emfold_metrics
  SOURCES metrics.cc
  USES emfold_runtime
  PRIVATE prometheus-cpp::pull)
