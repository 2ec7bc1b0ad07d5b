emfold_proto_library(emfold_data_messages
  ROOT ${PROJECT_SOURCE_DIR}
  PROTOS worker/data/schema_info.proto
  USES emfold_messages)

emfold_library(emfold_data
  SOURCES cell_text.cc column_builder.cc csv_reader.cc json_columns.cc json_reader.cc schema.cc
          shard.cc splitter.cc table_builder.cc
  USES absl::time emfold_base emfold_data_messages emfold_kernels
  PRIVATE simdjson::simdjson)
target_include_directories(emfold_data SYSTEM PRIVATE ${FAST_FLOAT_INCLUDE_DIR})
