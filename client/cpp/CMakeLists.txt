emfold_library(emfold_client
  SOURCES client.cc retry.cc transport.cc
  USES emfold_support absl::time
  PRIVATE emfold_service absl::synchronization)
