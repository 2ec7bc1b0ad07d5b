// A model's values together with their standard errors and intervals, and their text. An error is
// written to two significant digits, and its value and interval to the same decimal place (JCGM
// 100:2008, "Guide to the expression of uncertainty in measurement", 7.2.6).
#ifndef EMFOLD_SERVER_FIT_SUMMARIES_ESTIMATES_H_
#define EMFOLD_SERVER_FIT_SUMMARIES_ESTIMATES_H_

#include <cmath>
#include <map>
#include <string>

#include "emfold/v1/model.pb.h"

namespace emfold {

struct ValueWithError {
  double value = 0;
  // These three are NaN for a value that has no error.
  double error = NAN;
  double lower = NAN;
  double upper = NAN;

  bool has_error() const { return error > 0 && std::isfinite(error); }
  bool has_interval() const { return has_error() && std::isfinite(lower) && std::isfinite(upper); }
};

// Requires has_error().
std::string ValueText(const ValueWithError& estimate);
// These two are empty if it has none. An interval reads "[0.305, 0.419]".
std::string ErrorText(const ValueWithError& estimate);
std::string IntervalText(const ValueWithError& estimate);

// Finds the errors of a parameter from its place in the model's spec.
class Estimates {
 public:
  // `uncertainty` may be null. Both must outlive this.
  Estimates(const v1::ModelSpec& model, const v1::Uncertainty* uncertainty);

  bool has_errors() const { return uncertainty_ != nullptr; }
  // `parameter` must be the model's own, and not a copy.
  ValueWithError Of(const v1::Parameter& parameter, int index) const;

  // These two require has_errors(). The first is such as "95% interval".
  std::string NameOfInterval() const;
  // A sentence on where the errors come from, and on the values that have none.
  std::string MethodInWords() const;

 private:
  struct Errors {
    const v1::Parameter* standard_errors;
    const v1::Parameter* lower;
    const v1::Parameter* upper;
  };

  void AddNode(const v1::ModelSpec& node, const v1::ModelSpec& errors, const v1::ModelSpec& lower,
               const v1::ModelSpec& upper);

  const v1::Uncertainty* uncertainty_;
  std::map<const v1::Parameter*, Errors> errors_;
};

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_SUMMARIES_ESTIMATES_H_
