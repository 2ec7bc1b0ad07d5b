// Rank 0's side of work on strata (see worker/load/strata.h). It deals them to the ranks once, and
// then has their tasks run in batches. Between two batches a job can report and save its progress.
#ifndef EMFOLD_SERVER_FIT_STRATA_STRATA_QUEUE_H_
#define EMFOLD_SERVER_FIT_STRATA_STRATA_QUEUE_H_

#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "server/cluster/resident_dataset.h"

namespace emfold {

// The index of the column of --by, if it can serve as that.
absl::StatusOr<int> FindStrataColumn(const Schema& schema, const std::string& name);

class StrataQueue {
 public:
  struct Task {
    int stratum;
    // Within the stratum.
    Range rows;
  };
  struct Outcome {
    Task task;
    Reply::Stratum reply;
  };
  using AddSpec = absl::FunctionRef<void(Command::ForStrata::Task&)>;

  // `which` has its columns, and of `strata` all but the edges and the shares. There are `count`
  // strata. Each row of a task makes about `bytes_of_results`.
  static absl::StatusOr<std::unique_ptr<StrataQueue>> Open(Cluster& cluster, Resident source,
                                                           Command::Subset which, int count,
                                                           int64_t bytes_of_results);

  int64_t RowsOf(int stratum) const { return rows_[stratum]; }
  void Add(Task task);
  bool is_empty() const;

  // Runs the next batch. `command` has all but its ranks. A task that lacked memory comes back in a
  // later batch, in which it runs alone.
  absl::StatusOr<std::vector<Outcome>> RunBatch(Command::ForStrata command, AddSpec add_spec);

 private:
  using Queues = std::vector<std::deque<Task>>;

  StrataQueue(Cluster& cluster, Resident source, int64_t bytes_of_results);

  void ShareOut(Command::Subset::Strata& strata);
  std::vector<Task> TakeTasks(int rank, bool runs_alone);
  int64_t BytesOfTask(int rank, const std::vector<Task>& tasks, bool runs_alone) const;

  Cluster& cluster_;
  Resident source_;
  Resident strata_;
  int64_t bytes_of_results_;
  std::vector<int64_t> rows_;
  std::vector<int> edges_;
  // By rank.
  Queues waiting_;
  Queues lacking_memory_;
  int64_t tasks_for_thread_ = 1;
  MemoryBudget::Claim memory_;
};

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_STRATA_STRATA_QUEUE_H_
