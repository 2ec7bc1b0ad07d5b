# Reads Arrow's record batches from Parquet and IPC files. Only modules may link it.
emfold_library(emfold_record_batches
  USES emfold_arrow_libraries
  BORROWS emfold_base)
