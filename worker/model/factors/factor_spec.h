// What `factors=` means in the spec of an mvn: its limits, its parameters and its equations.
#ifndef EMFOLD_WORKER_MODEL_FACTORS_FACTOR_SPEC_H_
#define EMFOLD_WORKER_MODEL_FACTORS_FACTOR_SPEC_H_

#include <vector>

#include "absl/status/status.h"
#include "emfold/v1/model.pb.h"
#include "worker/model/node/family.h"

namespace emfold {

// The value of factors=, or 0. For a range it is the least.
int FactorsOf(const v1::ModelSpec& spec);

// The most factors that the columns' covariances can determine: the greatest q with
// (columns - q)^2 >= columns + q (Ledermann, 1937). It is 0 for fewer than three columns.
int MaxFactors(int columns);

// These three are members of the Family. The first accepts any spec without factors.
absl::Status CheckFactors(const v1::ModelSpec& spec);
std::vector<ParameterInfo> FactorParameters(const v1::ModelSpec& spec);
std::vector<LinearEquation> FactorEquations(const v1::ModelSpec& spec, const double* parameters);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_FACTORS_FACTOR_SPEC_H_
