# The service's datasets and models, as jobs and calls take them in and use them.
emfold_library(emfold_backend
  USES emfold_settings emfold_store_catalog emfold_metrics emfold_server_load emfold_fit_summaries
  PRIVATE absl::cleanup)
