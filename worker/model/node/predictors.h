// What a node's spec says about the columns that it conditions on: given=, lags=, exposure=,
// trials=COL and censored=. The language, the compiler, the nodes and the summaries all read those
// settings through these functions.
//
// A "term" is one coefficient of the linear predictor. A number has one term, and a factor has one
// for each level after its first.
#ifndef EMFOLD_WORKER_MODEL_NODE_PREDICTORS_H_
#define EMFOLD_WORKER_MODEL_NODE_PREDICTORS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "emfold/v1/model.pb.h"

namespace emfold {

// One column that a node reads without describing it. It points into the spec.
struct Covariate {
  enum class Kind : uint8_t { kPredictor, kExposure, kTrials, kCensoring };

  Kind kind = Kind::kPredictor;
  const std::string* column = nullptr;
  // A factor's labels, or null for a number.
  const google::protobuf::RepeatedPtrField<std::string>* levels = nullptr;
  // How many steps earlier its cell is read.
  int lag = 0;

  // How many terms it has. Only a predictor has any.
  int terms() const;
};

// Whether the node is a regression(y, x1, x2), which has its predictors among its `columns`.
bool IsRegression(const v1::ModelSpec& spec);

// A node's covariates, in the order of its inputs: those of given=, then its own columns at lag 1,
// at lag 2 and so on, and then any exposure, trials and censoring. These inputs are the node's
// last, after those of its own columns or of its children.
std::vector<Covariate> CovariatesOf(const v1::ModelSpec& spec);

// Whether the node has given= or lags=, or is a regression. Its parameters are then
//
//   intercept            in place of the parameter that the predictors drive, and of its shape
//   coefficients         the same shape, after a first axis of terms
//   ...                  the rest of the family's parameters
//   predictor_mean       for each term; for a level, its share of the rows
//   predictor_variance   for each term
bool HasPredictors(const v1::ModelSpec& spec);

// Whether the node reads any column that it does not describe.
bool HasCovariates(const v1::ModelSpec& spec);

// How many of the spec's `columns` the node describes. They come first, and are all but the
// predictors of a regression.
int CountDescribedColumns(const v1::ModelSpec& spec);

int CountTerms(const v1::ModelSpec& spec);

// Such as "price", "zone=north" and "rate[t-1]".
std::vector<std::string> TermNames(const v1::ModelSpec& spec);

// The column of exposure=, trials=COL or censored=. Null if the node has none.
const std::string* FindCovariate(const v1::ModelSpec& spec, Covariate::Kind kind);

// The entry of `given` for a column, or null.
const v1::Predictor* FindPredictor(const v1::ModelSpec& spec, const std::string& column);

bool HasFactors(const v1::ModelSpec& spec);

// Whether two nodes have the same given=, with the same levels.
bool SamePredictors(const v1::ModelSpec& left, const v1::ModelSpec& right);

inline constexpr int kMaxLags = 1000;

// The value of lags=, or 0. It stops just past kMaxLags, so that a spec is small enough to look at
// before it has been checked.
int LagsOf(const v1::ModelSpec& spec);

// Whether an hmm has initial=stationary.
bool StartsStationary(const v1::ModelSpec& spec);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_NODE_PREDICTORS_H_
