// Gives a node's Sample the values of its covariates for the row that is being drawn. A node with
// covariates keeps one, made from its spec. For example, a Poisson regression does
//
//   double eta = intercept;
//   for (const auto [term, value] : reader_.Terms(place(), means, variances, draw))
//     eta += coefficients[term] * value;
//   eta += std::log(reader_.Other(Covariate::Kind::kExposure, place(), mean_exposure, draw));
//   if (!std::isnan(eta)) draw.Set(Input(), {.number = ...});
//
// A predictor that nobody else supplies is drawn here and written to the Draw, so it is a column of
// the sample. A number is normal with its fitted mean and variance, and a level has its fitted
// share of the rows.
//
// A lag that reaches before the sequence repeats the sequence's first cell. At the first step it is
// drawn like a predictor, but not written. So an hmm or a sequence draws every step, including its
// first Placement::lags. An hmm draws a state from `initial` at step 0, and first moves at step
// lags + 1. It calls Terms at every step, so that no predictor's cell is left empty.
#ifndef EMFOLD_WORKER_MODEL_NODE_COVARIATE_READER_H_
#define EMFOLD_WORKER_MODEL_NODE_COVARIATE_READER_H_

#include <string>
#include <vector>

#include "emfold/v1/model.pb.h"
#include "worker/model/node/block.h"
#include "worker/model/node/draw.h"
#include "worker/model/node/placement.h"
#include "worker/model/node/predictors.h"

namespace emfold {

// One term of a linear predictor, in the user's units.
struct TermValue {
  int term;
  double value;
};

// The position of a cell among some labels, or -1 if it is missing or not among them.
int IndexOfLabel(const google::protobuf::RepeatedPtrField<std::string>& labels, DrawnCell cell);

class CovariateReader {
 public:
  // The spec must outlive it.
  explicit CovariateReader(const v1::ModelSpec& spec) : covariates_(CovariatesOf(spec)) {}

  // Returns each number's term, and for each factor the term of its level with the value 1. A first
  // level has no term. A predictor that stays missing, or has an unknown level, gives the value
  // NaN; the node then leaves its own cells missing. `means` and `variances` are the copy's
  // predictor_mean and predictor_variance.
  std::vector<TermValue> Terms(const Placement& place, const double* means, const double* variances,
                               Draw& draw) const;
  // The same for a row of data, which must have all its lags before it.
  std::vector<TermValue> Terms(const Placement& place, const Block& block, int row) const;

  // Returns the exposure, the trials or the censoring. If nobody else supplies the cell, it becomes
  // `usual`. A node without that kind of covariate also gets `usual`.
  double Other(Covariate::Kind kind, const Placement& place, double usual, Draw& draw) const;

  const std::vector<Covariate>& covariates() const { return covariates_; }
  // The input of the first covariate.
  int FirstInput(const Placement& place) const {
    return place.end_input - static_cast<int>(covariates_.size());
  }

 private:
  std::vector<Covariate> covariates_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_NODE_COVARIATE_READER_H_
