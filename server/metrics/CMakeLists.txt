emfold_library(emfold_metrics
  SOURCES metrics.cc series.cc
  USES emfold_runtime
  PRIVATE prometheus-cpp::pull)
