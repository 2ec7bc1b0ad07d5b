emfold_library(emfold_model
  SOURCES assigners.cc bound_model.cc collapse.cc distribution.cc estimator.cc evaluator.cc
          family.cc linear_algebra.cc model.cc parameter.cc registry.cc row_scores.cc
          row_weights.cc seeds.cc simplex.cc special_functions.cc
          combinators/gates.cc combinators/mixture.cc combinators/record.cc
          families/binomial.cc families/categorical.cc families/covariance_floor.cc
          families/dirichlet.cc families/ellipsoid_block.cc families/elliptical_node.cc
          families/exponential.cc families/feature_node.cc families/gamma.cc families/gaussian.cc
          families/geometric.cc families/independent_gaussians.cc families/inverse_gaussian.cc
          families/lognormal.cc families/mvn.cc families/negative_binomial.cc families/poisson.cc
          families/student_t.cc families/von_mises_fisher.cc families/weibull.cc
          language/categories.cc language/columns.cc language/expand.cc language/init_from.cc
          language/keys.cc language/order.cc language/parser.cc language/summary.cc
          language/tokens.cc language/well_formed.cc
  USES emfold_data
  PRIVATE Eigen3::Eigen)
