// Treats one component of a mixture, or one state of an hmm, as a whole, although its parameters
// are spread over several units. The tests for empty and spurious components use it, and so does
// the search for outliers.
#ifndef EMFOLD_WORKER_MODEL_COMPILED_COMPONENT_H_
#define EMFOLD_WORKER_MODEL_COMPILED_COMPONENT_H_

#include <optional>
#include <span>
#include <vector>

#include "worker/model/compiled/model.h"

namespace emfold {

struct Component {
  // The node whose component number `index` this is.
  const Unit* parent;
  int index;

  // The expected number of its rows, or of a state's steps: the weighted sum of its posteriors.
  double Weight(std::span<const double> statistics) const {
    return parent->ComponentWeights(statistics)[index];
  }
  double WeightWithSiblings(std::span<const double> statistics) const;

  // Whether no weight or transition leads to it. EM never estimates an exact 0, so this is the
  // user's choice or the work of SwitchOff.
  bool IsSwitchedOff(std::span<const double> parameters) const;
  // Sets its weight, or the transitions into it, to 0, and rescales those of its siblings.
  void SwitchOff(std::span<double> parameters) const;

  bool operator==(const Component&) const = default;
};

// Whether it is one distribution with every value fixed. It then has nothing to learn from its
// rows, however few they are.
bool IsFixed(const Model& model, Component component);

// The components of every mixture and hmm that has at least two. Topics are left out, since they
// share tokens and not rows, and so is the noise.
std::vector<Component> ListComponents(const Model& model);

// For each of Model::units, the innermost such component that contains it.
std::vector<std::optional<Component>> EnclosingComponents(const Model& model);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_COMPILED_COMPONENT_H_
