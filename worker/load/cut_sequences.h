// Makes a copy of a grouped dataset in which each segment of a long sequence is an observation. The
// segments then fall into chunks as any observations do, and so spread over the ranks and threads.
#ifndef EMFOLD_WORKER_LOAD_CUT_SEQUENCES_H_
#define EMFOLD_WORKER_LOAD_CUT_SEQUENCES_H_

#include <span>

#include "worker/comm/transport.h"
#include "worker/data/shard.h"
#include "worker/protocol/commands.pb.h"

namespace emfold {

// Returns this rank's shard of the copy. Every rank must call it together.
Shard CutSequences(Transport& transport, const Shard& source, std::span<const int> columns,
                   const Command::Subset::Cut& cut);

}  // namespace emfold

#endif  // EMFOLD_WORKER_LOAD_CUT_SEQUENCES_H_
