# Small helpers that the service and the command share.
emfold_library(emfold_support
  USES emfold_api absl::str_format
  PRIVATE simdjson::simdjson ${CMAKE_DL_LIBS})
