# Starts that come from the fit of another model.
emfold_library(emfold_fit_neighbours
  USES emfold_fit_plan)
