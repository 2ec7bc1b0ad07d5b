// The Pass behind robust standard errors. It sums the outer products of the observations' scores,
//
//   B = sum over observations i of w_i s_i s_i',   s_ij = (l_i(point j) - l_i(point 0)) / step_j,
//
// where l_i is the log-density. Under sampling weights, w_i is the square of the weight.
// Differences keep the work in the kernels that score, and need nothing from any family.
#ifndef EMFOLD_WORKER_PASSES_SCORE_PRODUCTS_PASS_H_
#define EMFOLD_WORKER_PASSES_SCORE_PRODUCTS_PASS_H_

#include <memory>

#include "worker/passes/open_model.h"
#include "worker/passes/pass.h"
#include "worker/protocol/commands.pb.h"

namespace emfold {

// The result is the lower triangle of B, row by row. The arguments must outlive the pass.
std::unique_ptr<Pass> MakeScoreProductsPass(OpenModel& open, const Command::ScoreProducts& command);

}  // namespace emfold

#endif  // EMFOLD_WORKER_PASSES_SCORE_PRODUCTS_PASS_H_
