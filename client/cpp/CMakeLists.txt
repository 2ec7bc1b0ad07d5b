emfold_library(emfold_client
  SOURCES client.cc
  USES emfold_support
  PRIVATE emfold_service absl::synchronization)
