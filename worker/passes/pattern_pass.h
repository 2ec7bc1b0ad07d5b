// The Pass that counts response patterns, for a latent class model's goodness of fit. A
// PatternCounts with the command's fields reads its result.
#ifndef EMFOLD_WORKER_PASSES_PATTERN_PASS_H_
#define EMFOLD_WORKER_PASSES_PATTERN_PASS_H_

#include <memory>

#include "worker/passes/open_model.h"
#include "worker/passes/pass.h"
#include "worker/protocol/commands.pb.h"

namespace emfold {

std::unique_ptr<Pass> MakePatternPass(const OpenModel& open, const Command::CountPatterns& command);

}  // namespace emfold

#endif  // EMFOLD_WORKER_PASSES_PATTERN_PASS_H_
