// Reads the intercept and the coefficients of a fitted node, for the tables and the pictures.
//
// An "output" is one linear predictor, and so one value of the intercept. A scalar family has one
// output. An mvn has one for each column, a categorical for each label, a mixture for each
// component, and an hmm for each transition.
#ifndef EMFOLD_SERVER_FIT_SUMMARIES_LINEAR_PREDICTORS_H_
#define EMFOLD_SERVER_FIT_SUMMARIES_LINEAR_PREDICTORS_H_

#include <string>
#include <vector>

#include "emfold/v1/model.pb.h"
#include "server/fit/summaries/roles.h"

namespace emfold {

class LinearPredictors {
 public:
  struct Term {
    std::string name;
    // Its position among the terms of its factor, and their number. A number has no factor.
    int position = 0;
    int terms_of_factor = 0;
  };

  // The node must have predictors, and must outlive this.
  explicit LinearPredictors(const v1::ModelSpec& node);

  const Roles& roles() const { return roles_; }
  const std::vector<Term>& terms() const { return terms_; }
  int outputs() const { return roles_.intercept->values_size(); }

  double Coefficient(int term, int output) const {
    return roles_.slopes->values((term * outputs()) + output);
  }

  // Over the node's rows. A hand-written model may not say, and then they are 0 and 1.
  double MeanOf(int term) const;
  double DeviationOf(int term) const;

  // Every output, where one term has this value and the others have their means.
  std::vector<double> At(int term, double value) const;

 private:
  Roles roles_;
  std::vector<Term> terms_;
  std::vector<double> at_means_;
};

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_SUMMARIES_LINEAR_PREDICTORS_H_
