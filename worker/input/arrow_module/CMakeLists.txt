# The server's module that turns Parquet and Arrow files into a dataset's columns.
emfold_arrow_module(emfold_arrow_reader
  USES emfold_record_batches
  BORROWS emfold_input_columnar)
add_dependencies(emfold_arrow_reader emfold_input_messages)
target_include_directories(emfold_arrow_reader SYSTEM PRIVATE ${BOOST_INCLUDE_DIR})
