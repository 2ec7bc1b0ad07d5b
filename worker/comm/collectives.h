// Collective operations: every rank must make the same call at the same point. They are built on
// point-to-point messages, because MPI's own reductions change their order, and so their rounding,
// with the message's length.
#ifndef EMFOLD_WORKER_COMM_COLLECTIVES_H_
#define EMFOLD_WORKER_COMM_COLLECTIVES_H_

#include <string>

#include "absl/functional/function_ref.h"
#include "worker/comm/transport.h"

namespace emfold {

// Copies rank 0's message to every rank, down a binomial tree. A long message flows down a binary
// tree in pieces instead, so that its time hardly grows with the number of ranks.
void Broadcast(Transport& transport, std::string& message);

// Combines the ranks' results up the same tree, ending on rank 0. Each rank calls `fold` on its
// children's messages, in rank order and at most ceil(log2(ranks)) times. Every rank but 0 then
// sends `result()` to its parent.
void Reduce(Transport& transport, absl::FunctionRef<void(int child, const std::string&)> fold,
            absl::FunctionRef<std::string()> result);

// All-to-all: sends one message to every rank, this one included, and receives one from each. It
// holds the messages of up to kPartnersAtOnce. It skips the ranks that are no `is_partner`, on
// which the two of each pair must agree.
inline constexpr int kPartnersAtOnce = 8;
void Exchange(
    Transport& transport, absl::FunctionRef<std::string(int to)> outgoing,
    absl::FunctionRef<void(int from, const std::string&)> incoming,
    absl::FunctionRef<bool(int rank)> is_partner = [](int /*rank*/) { return true; });

}  // namespace emfold

#endif  // EMFOLD_WORKER_COMM_COLLECTIVES_H_
