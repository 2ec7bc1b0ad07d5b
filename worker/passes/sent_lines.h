// ResultLines as they travel in a Reply.
#ifndef EMFOLD_WORKER_PASSES_SENT_LINES_H_
#define EMFOLD_WORKER_PASSES_SENT_LINES_H_

#include <utility>

#include "worker/model/results/result_lines.h"
#include "worker/protocol/commands.pb.h"

namespace emfold {

inline void AddLines(ResultLines results, google::protobuf::RepeatedPtrField<Reply::Lines>& all) {
  if (results.positions.empty()) return;
  Reply::Lines& sent = *all.Add();
  sent.mutable_positions()->Add(results.positions.begin(), results.positions.end());
  sent.mutable_starts()->Add(results.lines.starts.begin(), results.lines.starts.end());
  sent.set_text(std::move(results.lines.bytes));
  sent.set_cells_left_missing(results.cells_left_missing);
}

inline ResultLines TakeLines(Reply::Lines& sent) {
  return {.positions = {sent.positions().begin(), sent.positions().end()},
          .lines = {.starts = {sent.starts().begin(), sent.starts().end()},
                    .bytes = std::move(*sent.mutable_text())},
          .cells_left_missing = sent.cells_left_missing()};
}

}  // namespace emfold

#endif  // EMFOLD_WORKER_PASSES_SENT_LINES_H_
