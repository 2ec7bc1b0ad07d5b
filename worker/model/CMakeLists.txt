emfold_library(emfold_model
  SOURCES assigners.cc bound_model.cc collapse.cc distribution.cc estimator.cc evaluator.cc
          family.cc linear_algebra.cc model.cc parameter.cc registry.cc row_scores.cc
          row_weights.cc seeds.cc simplex.cc special_functions.cc
          combinators/mixture.cc combinators/record.cc
          families/categorical.cc families/covariance_floor.cc families/gamma.cc
          families/gaussian.cc families/mvn.cc families/poisson.cc
          language/categories.cc language/columns.cc language/expand.cc language/init_from.cc
          language/keys.cc language/order.cc language/parser.cc language/summary.cc
          language/tokens.cc language/well_formed.cc
  USES emfold_data
  PRIVATE Eigen3::Eigen)
