#ifndef EMFOLD_WORKER_RUNTIME_ANSWER_H_
#define EMFOLD_WORKER_RUNTIME_ANSWER_H_

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "worker/comm/piecewise_sum.h"
#include "worker/passes/pass.h"
#include "worker/protocol/commands.pb.h"

namespace emfold {

// A command's result on its way up the reduction tree. Worker::Execute fills it with one rank's
// reply and partial sums. Reduce then merges in the answers of that rank's children, and sends the
// result to its parent, so that rank 0 ends up with the answer of all the ranks.
class Answer {
 public:
  // See Command.has_long_sums.
  explicit Answer(bool has_long_sums = false) : has_long_sums_(has_long_sums) {}

  Reply& reply() { return reply_; }
  absl::Status status() const;

  // Records the status, unless an error is already recorded.
  void Note(const absl::Status& status);

  // Adds a pass for RunPasses to run over the shard, which must outlive that call.
  void AddPass(std::unique_ptr<Pass> pass, const Shard& shard);
  absl::Status RunPasses(ThreadPool& pool, int64_t memory_limit);
  bool is_sum() const { return !sums_.empty(); }

  // Whether the sums are too long to go up the tree within one time slice.
  bool needs_slices() const;
  // Sends the next part of the long sums up the tree, and returns whether all have gone. Every rank
  // must call it together, before Reduce. The first call sends nothing, so that any rank's error
  // can reach rank 0, and if there is one, no further call may follow.
  bool AddUpSlice(Transport& transport);

  // Merges in the answers of this rank's children, and sends the result to its parent. The reply
  // must already hold this rank's RankReport.
  void Reduce(Transport& transport);

  // Returns the total of each pass. Call it on rank 0, after a Reduce without errors.
  std::vector<AlignedVector<double>> Totals();

 private:
  // Merges in the answer of one child.
  void Fold(const std::string& message);
  std::string Serialise();
  void AddUpLongSums(Transport& transport);

  bool has_long_sums_;
  Reply reply_;
  std::vector<std::unique_ptr<Pass>> passes_;
  std::vector<const Shard*> shards_;
  std::vector<TreeSum> sums_;
  // The sizes of the long sums that have yet to be added up, by their positions in `sums_`.
  std::map<int, int64_t> long_sums_;
  // How many values of the first long sum AddUpSlice has sent. Absent before its first call.
  std::optional<int64_t> added_up_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_RUNTIME_ANSWER_H_
