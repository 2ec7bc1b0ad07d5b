// Operations that every rank enters together, built on point-to-point messages because MPI's own
// reductions change their order, and so their rounding, with the message's length.
#ifndef EMFOLD_WORKER_COMM_COLLECTIVES_H_
#define EMFOLD_WORKER_COMM_COLLECTIVES_H_

#include <string>

#include "absl/functional/function_ref.h"
#include "worker/comm/transport.h"

namespace emfold {

// Copies rank 0's message to every rank, down a binomial tree.
void Broadcast(Transport& transport, std::string& message);

// Up the same tree. A rank folds in what the ranks after it send, in rank order and at most
// ceil(log2(ranks)) times, and then sends its own result on. It ends on rank 0.
void Reduce(Transport& transport, absl::FunctionRef<void(int child, const std::string&)> fold,
            absl::FunctionRef<std::string()> result);

// In that tree. Rank 0 has none.
int ParentOf(const Transport& transport);

// Swaps one message with every rank, itself included, holding only one pair at a time.
void Exchange(Transport& transport, absl::FunctionRef<std::string(int to)> outgoing,
              absl::FunctionRef<void(int from, const std::string&)> incoming);

}  // namespace emfold

#endif  // EMFOLD_WORKER_COMM_COLLECTIVES_H_
