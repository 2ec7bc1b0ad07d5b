# The state directory and the formats of its files.
emfold_proto_library(emfold_records
  ROOT ${PROJECT_SOURCE_DIR}
  PROTOS server/store/files/records.proto
  USES emfold_data_messages)

emfold_library(emfold_store_files
  USES emfold_model_file emfold_model_results emfold_records absl::time)
