// Takes the likely noise out of a sample of rows before k-means sees it, so that no seed goes to an
// outlier. ChooseSeeds calls it for a mixture with noise=true.
//
// Noise is sparse, so a row is judged by the distance to its k-th nearest neighbour (Byers and
// Raftery, 1998).
#ifndef EMFOLD_WORKER_MODEL_STARTS_TRIMMING_H_
#define EMFOLD_WORKER_MODEL_STARTS_TRIMMING_H_

#include <vector>

#include "worker/kernels/tile.h"
#include "worker/model/starts/coordinates.h"
#include "worker/model/starts/point_set.h"
#include "worker/model/starts/row_sample.h"

namespace emfold {

// Removes the sparsest rows, up to `share` of the total weight. The rest keep their order.
std::vector<RowSample::Row> WithoutSparsest(const std::vector<Coordinates::Axis>& axes,
                                            const std::vector<RowSample::Row>& rows, double share);

// The greatest squared distance from a point to its nearest seed.
double ReachOf(ConstTile seeds, PointSet& points);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_STARTS_TRIMMING_H_
