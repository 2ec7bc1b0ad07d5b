# Reads and writes model.json.
emfold_library(emfold_model_file
  USES emfold_model_mstep
  PRIVATE nlohmann_json::nlohmann_json)
