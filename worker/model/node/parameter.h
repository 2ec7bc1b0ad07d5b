// A family's description of one parameter: its name, shape, role and domain.
//
// Only a family knows the order of its own parameters. Checking, counting, model.json,
// acceleration, the floors on a variance and the search's moves all follow from these descriptions,
// and find a parameter by its role.
#ifndef EMFOLD_WORKER_MODEL_NODE_PARAMETER_H_
#define EMFOLD_WORKER_MODEL_NODE_PARAMETER_H_

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "emfold/v1/model.pb.h"
#include "worker/model/node/manifold.h"

namespace emfold {

// How code outside a family may use a parameter. The role need not match the name. A family may
// have several of kSpread, kShape and kProbabilities, and at most one of any other role.
enum class ParameterRole : uint8_t {
  // Where it lies: a mean, an intercept or a direction.
  kLocation,
  // Exactly the parameters that Continuous::RaiseSpread may change, whatever their textbook names.
  // A gamma widens at a constant mean, so both its shape and its rate are kSpread. A Weibull widens
  // through its shape alone. The guards against collapse leave a component to the user who has
  // fixed one of these.
  kSpread,
  // It sets the size of the values, but RaiseSpread leaves it alone, as with a Weibull's scale.
  kScale,
  // The degrees of freedom of a t distribution.
  kDegreesOfFreedom,
  // Any other feature of its form that RaiseSpread leaves alone, such as a negative binomial's
  // dispersion.
  kShape,

  // The probabilities of outcomes, such as labels or successes.
  kProbabilities,
  // The mixing weights of a mixture, or the probability of a gate.
  kWeights,
  // The probabilities of the first hidden state, and of each next one.
  kInitial,
  kTransitions,

  // The linear predictor where every predictor is 0, for a node whose weights or transitions have
  // predictors. A family's intercept is its kLocation.
  kIntercept,
  // How far the linear predictor moves with each term. Its first axis runs over the terms, and the
  // rest has the shape of the intercept.
  kSlopes,
  // These two only describe the predictors. They need no value, and count as no parameters.
  kPredictorMean,
  kPredictorVariance,
};

struct ParameterInfo {
  absl::string_view name;
  // Empty for a number.
  std::vector<int> shape;
  ParameterRole role = ParameterRole::kShape;
  Domain domain;
  // False if it can be tied only together with all the family's other parameters.
  bool ties_alone = true;
  // Whether splitting a component moves its two halves apart mainly along this parameter. Locations
  // and probabilities always count as such.
  bool leads_split = false;

  // Whether it accepts a conjugate prior. Probabilities accept one even if this is false.
  bool takes_prior = false;
  // Whether it only reports what follows from the other parameters and the data, as the average
  // weights of a mixture with predictors do. It needs no value, and counts as no parameters.
  bool is_derived = false;
  // How many of its first axes run over the components, and of its last over the categories. The
  // axis of terms in kSlopes comes before them all.
  int component_axes = 0;
  int category_axes = 0;

  int64_t size() const;
  // The length of its last axis, or 1.
  int width() const { return shape.empty() ? 1 : shape.back(); }
  const Manifold& manifold() const { return Manifold::Of(domain); }
  bool is_summary() const {
    return is_derived || role == ParameterRole::kPredictorMean ||
           role == ParameterRole::kPredictorVariance;
  }
  bool holds_probabilities() const { return domain == Domain::kSimplex || IsProbability(domain); }
};

// Whether `given` has the right shape, and lies in the domain.
absl::Status CheckParameter(const ParameterInfo& info, const v1::Parameter& given);

// The number of free values, for information criteria. `given` is the starting value, or null. A
// probability that starts at 0 or 1 stays there, and so is not counted.
int64_t DegreesOfFreedom(const ParameterInfo& info, const v1::Parameter* given);

// Null if the node gives no value for it.
const v1::Parameter* FindParameter(const v1::ModelSpec& spec, absl::string_view name);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_NODE_PARAMETER_H_
