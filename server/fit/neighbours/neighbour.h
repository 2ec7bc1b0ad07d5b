// A neighbour is another model's fit to the same rows, whose posteriors give a Search some starts.
// Its families, forms and columns may differ. Both roots must be mixtures, or both HMMs. Apart from
// any noise, the neighbour must have as many components, one fewer or one more.
#ifndef EMFOLD_SERVER_FIT_NEIGHBOURS_NEIGHBOUR_H_
#define EMFOLD_SERVER_FIT_NEIGHBOURS_NEIGHBOUR_H_

#include <memory>

#include "worker/model/compiled/distribution.h"

namespace emfold {

struct Neighbour {
  std::shared_ptr<const Distribution> distribution;
  // How many of its components to try splitting or dropping, the most promising first.
  int max_starts = 2;
};

// Whether a fit of `neighbour` can start a search for `target`.
bool CanStartFrom(const Model& neighbour, const Model& target);

// Whether the two are the same model, so that `target` can take over a fit's parameters.
bool CanTakeOver(const Model& neighbour, const Model& target);

// How many more components `target` has, apart from any noise.
inline int ExtraComponents(const Model& neighbour, const Model& target) {
  return target.root().real_components() - neighbour.root().real_components();
}

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_NEIGHBOURS_NEIGHBOUR_H_
