# What the command prints, and the files that it reads and writes.
emfold_library(emfold_cli_output
  USES emfold_support nlohmann_json::nlohmann_json)
