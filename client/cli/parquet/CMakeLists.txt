# The command's module that writes Parquet.
emfold_arrow_module(emfold_parquet_writer
  USES emfold_record_batches nlohmann_json::nlohmann_json
  BORROWS emfold_cli_output)
set_target_properties(emfold PROPERTIES ENABLE_EXPORTS ON)
add_dependencies(emfold emfold_parquet_writer)
