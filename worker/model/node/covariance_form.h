// A CovarianceForm is the value of `form=`: which parts of a covariance the components share.
//
//   covariance = volume * D diag(shape) D',   with D orthogonal and the product of `shape` 1
//
// Its code has a letter each for the volume, the shape and the orientation D: Equal across the
// components, Variable, or the Identity (Celeux and Govaert, "Gaussian parsimonious clustering
// models", 1995). The parts are not parameters. Each component keeps its whole covariance, as one
// number, a variance for each column or a matrix, and mstep/form_step.h ties them together.
#ifndef EMFOLD_WORKER_MODEL_NODE_COVARIANCE_FORM_H_
#define EMFOLD_WORKER_MODEL_NODE_COVARIANCE_FORM_H_

#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"
#include "emfold/v1/model.pb.h"
#include "worker/model/node/parameter.h"

namespace emfold {

struct CovarianceForm {
  enum Part : char { kEqual = 'E', kVariable = 'V', kIdentity = 'I' };

  // A node that takes no form, or gives none, has VVV.
  static CovarianceForm Of(const v1::ModelSpec& spec);

  bool is_spherical() const { return shape == kIdentity; }
  // A spherical form is diagonal too.
  bool is_diagonal() const { return orientation == kIdentity; }
  bool shares_part() const { return volume == kEqual || shape == kEqual || orientation == kEqual; }
  // How many free parameters the Equal parts have.
  int64_t SharedDimension(int64_t columns) const;
  // The parameter that holds one component's covariance.
  ParameterInfo Parameter(absl::string_view name, int columns) const;
  bool operator==(const CovarianceForm&) const = default;

  Part volume = kVariable;
  Part shape = kVariable;
  Part orientation = kVariable;
};

// VII for `spherical`, VVI for `diagonal` and VVV for `full`. Any other word stays as it is.
std::string CodeOfForm(absl::string_view word);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_NODE_COVARIANCE_FORM_H_
