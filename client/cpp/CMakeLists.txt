emfold_library(emfold_client
  SOURCES client.cc retry.cc transport.cc
  USES emfold_messages absl::statusor absl::time
  PRIVATE emfold_loopback emfold_service absl::str_format absl::synchronization)
target_compile_features(emfold_client PUBLIC cxx_std_17)
