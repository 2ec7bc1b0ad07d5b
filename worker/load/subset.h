// Makes a dataset from some of the observations of another: a subsample, a held-out fraction, a
// mini-batch, or the distinct rows with their counts.
#ifndef EMFOLD_WORKER_LOAD_SUBSET_H_
#define EMFOLD_WORKER_LOAD_SUBSET_H_

#include <vector>

#include "worker/comm/transport.h"
#include "worker/data/shard.h"
#include "worker/protocol/commands.pb.h"

namespace emfold {

// Returns the sorted positions of the columns that `which` names, and of those that group and order
// the rows. If it names none, returns them all.
std::vector<int> ColumnsOfSubset(const Schema& source, const Command::Subset& which);

// Returns this rank's shard of the subset. The random choice is keyed by the observations' numbers,
// so it is the same on any cluster. Every rank must call it together.
Shard TakeSubset(Transport& transport, const Shard& source, const Command::Subset& which);

// About the most that the arrays of TakeSubset take on a rank. An empty request means a whole copy.
int64_t BytesOfSubset(const Shard& source, const Command::Subset& which);

}  // namespace emfold

#endif  // EMFOLD_WORKER_LOAD_SUBSET_H_
