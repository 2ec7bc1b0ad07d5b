# What a model expects of a cell that it cannot see, where one leaf alone cannot say.
emfold_library(emfold_model_imputing
  USES emfold_model_estep)
