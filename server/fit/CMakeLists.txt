emfold_library(emfold_fit
  SOURCES climb.cc data_checks.cc driver.cc plan.cc starter.cc
  USES emfold_metrics)
