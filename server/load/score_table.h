// Scores rows that arrive in a request, as in the RPC ScoreRows. All the work is on the calling
// thread, so it needs neither the cluster nor a turn.
#ifndef EMFOLD_SERVER_LOAD_SCORE_TABLE_H_
#define EMFOLD_SERVER_LOAD_SCORE_TABLE_H_

#include <functional>

#include "absl/status/statusor.h"
#include "emfold/v1/model.pb.h"
#include "worker/model/compiled/distribution.h"

namespace emfold {

// Returns each row's results under the distribution. Before each stage, `make_room` is told the
// total memory that the call will then take, up to the sending of its response.
absl::StatusOr<v1::ScoreRowsResponse> ScoreTable(
    const Distribution& distribution, const v1::Table& table, const v1::ReadOptions& read_options,
    const v1::ScoreOptions& options,
    const std::function<absl::Status(int64_t bytes)>& make_room = nullptr);

}  // namespace emfold

#endif  // EMFOLD_SERVER_LOAD_SCORE_TABLE_H_
