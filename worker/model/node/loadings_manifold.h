// The Manifold of Domain::kLoadings. Loadings L count only through L L', so every rotation of them
// is the same model. One rotation stands for all, that to the principal axes: the columns are
// orthogonal, the longest comes first, and each adds up to 0 or more.
//
// The free coordinates are the loadings in any rotation, and the way back rotates them.
#ifndef EMFOLD_WORKER_MODEL_NODE_LOADINGS_MANIFOLD_H_
#define EMFOLD_WORKER_MODEL_NODE_LOADINGS_MANIFOLD_H_

#include "worker/model/math/thin_matrix.h"
#include "worker/model/node/manifold.h"

namespace emfold {

const Manifold& LoadingsManifold();

ThinMatrix RotateToPrincipalAxes(const ThinMatrix& loadings);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_NODE_LOADINGS_MANIFOLD_H_
