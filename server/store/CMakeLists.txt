emfold_library(emfold_store
  SOURCES memory_catalog.cc model_file.cc score_file.cc stamps.cc
  USES emfold_runtime absl::time
  PRIVATE nlohmann_json::nlohmann_json)
