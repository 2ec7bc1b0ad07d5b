emfold_proto_library(emfold_input_messages
  ROOT ${PROJECT_SOURCE_DIR}
  PROTOS worker/input/input.proto
  USES emfold_data_messages)

emfold_library(emfold_input
  SOURCES batch_rows.cc byte_decoder.cc clues.cc column_builder.cc csv_layout.cc csv_reader.cc
          csv_rows.cc csv_sample.cc data_root.cc decompress.cc file_kind.cc json_array.cc
          json_columns.cc json_reader.cc json_rows.cc layout.cc notation.cc ordering.cc
          piece_parser.cc read_options.cc record_scanner.cc splitter.cc table_builder.cc transcode.cc
  USES emfold_data emfold_input_messages
  PRIVATE PkgConfig::zstd simdjson::simdjson ZLIB::ZLIB)
