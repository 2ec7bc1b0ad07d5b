# The search for the best optimum of one model, as a race between starts.
emfold_library(emfold_fit_search
  USES emfold_fit_neighbours emfold_fit_online)
