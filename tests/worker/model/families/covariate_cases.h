// Models that condition on columns. Their reference formulas read the parameters from a fitted
// spec.
#ifndef EMFOLD_TESTS_WORKER_MODEL_FAMILIES_COVARIATE_CASES_H_
#define EMFOLD_TESTS_WORKER_MODEL_FAMILIES_COVARIATE_CASES_H_

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "emfold/v1/model.pb.h"

namespace emfold {

// One row of the data that every case reads.
struct CovariateRow {
  // A number and a factor with the levels 1, 2 and 3; an exposure, trials and censoring.
  double x, g, e, n, c;
  // A real number, a positive one and a share.
  double y, t, s;
  // A count, one above 0, the successes of n trials, and 0 or 1.
  double k, m, h, b;
};

struct CovariateCase {
  std::string name;
  std::string to_fit;
  int free_parameters;
  // The textbook formula for one observation, written without any of emfold's code.
  std::function<double(const v1::ModelSpec&, std::span<const CovariateRow>)> likelihood;
  // The rows of an observation. With more than one, the columns are lists.
  int steps = 1;
};

std::vector<CovariateCase> CovariateCases();

}  // namespace emfold

#endif  // EMFOLD_TESTS_WORKER_MODEL_FAMILIES_COVARIATE_CASES_H_
