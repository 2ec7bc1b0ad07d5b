# The interface to Parquet and Arrow files, which loads their reader on first use.
emfold_library(emfold_input_columnar
  USES emfold_input_bytes emfold_input_table)
