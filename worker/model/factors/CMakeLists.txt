# Factor analysers: normal distributions whose covariance is a few factors plus noise.
emfold_library(emfold_model_factors
  USES emfold_model_predictors)
