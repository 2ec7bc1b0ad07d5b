// The Pass that finds the rows with the lowest log-densities, which the fit checks for outliers.
// Under a top-level hmm it scores each step given the earlier ones. Any other model of sequences
// scores whole sequences, and reports their first rows.
#ifndef EMFOLD_WORKER_PASSES_LEAST_LIKELY_PASS_H_
#define EMFOLD_WORKER_PASSES_LEAST_LIKELY_PASS_H_

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "worker/passes/open_model.h"
#include "worker/passes/pass.h"
#include "worker/protocol/commands.pb.h"

namespace emfold {

struct UnlikelyRow {
  double log_density;
  // The position in the file, from 0.
  int64_t row;

  auto operator<=>(const UnlikelyRow&) const = default;
};

// `command` must outlive the pass.
std::unique_ptr<Pass> MakeLeastLikelyPass(OpenModel& open, const Command::Round::Part& part);

// Decodes the pass's result, with the least likely row first.
std::vector<UnlikelyRow> ReadUnlikelyRows(std::span<const double> result);

}  // namespace emfold

#endif  // EMFOLD_WORKER_PASSES_LEAST_LIKELY_PASS_H_
