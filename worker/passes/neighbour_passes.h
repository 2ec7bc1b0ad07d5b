// The two passes by which the fit of one model, the neighbour, starts another model.
#ifndef EMFOLD_WORKER_PASSES_NEIGHBOUR_PASSES_H_
#define EMFOLD_WORKER_PASSES_NEIGHBOUR_PASSES_H_

#include <cstdint>
#include <memory>

#include "worker/passes/open_model.h"
#include "worker/passes/pass.h"
#include "worker/protocol/commands.pb.h"

namespace emfold {

// An hmm is decoded from its last step, and started from its first, so the pass of a start keeps
// two states for each step of a block, of one byte each.
inline constexpr int64_t kBytesOfDecodedStep = 2;
inline constexpr int kMaxStatesOfNeighbour = 256;

// Gives the sample of a ComponentSurvey. The arguments must outlive the pass.
std::unique_ptr<Pass> MakeSurveyPass(OpenModel& neighbour,
                                     const Command::SurveyComponents& command);

// Gives each start's statistics, which still need Model::Deinterleave. Both models must be open on
// one shard.
std::unique_ptr<Pass> MakeNeighbourPass(OpenModel& open, OpenModel& neighbour,
                                        const Command::AssignByNeighbour& command);

}  // namespace emfold

#endif  // EMFOLD_WORKER_PASSES_NEIGHBOUR_PASSES_H_
