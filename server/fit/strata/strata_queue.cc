#include "server/fit/strata/strata_queue.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "proto/cpp/api/status.h"
#include "proto/cpp/support/text.h"

namespace emfold {
namespace {

// Threads idle at the end of a batch, and a crash loses the batch, so it is to take about this
// long.
constexpr double kSecondsOfBatch = 2;
constexpr int64_t kLeastTasksForThread = 4;
constexpr int64_t kMaxGrowth = 16;

// What a task gets at first: this, and some copies of its rows.
constexpr int64_t kBytesOfTask = int64_t{64} << 20U;
constexpr int64_t kCopiesOfRows = 8;
// Divisors of the memory limit: for the tasks that run at once, and for a batch's results.
constexpr int64_t kShareOfTasks = 4;
constexpr int64_t kShareOfResults = 32;
// Results are held as lines, as a message and as its bytes.
constexpr int64_t kCopiesOfResults = 3;

bool AreEmpty(const std::vector<std::deque<StrataQueue::Task>>& queues) {
  return std::ranges::all_of(queues, [](const auto& queue) { return queue.empty(); });
}

}  // namespace

absl::StatusOr<int> FindStrataColumn(const Schema& schema, const std::string& name) {
  const absl::StatusOr<int> index = schema.Find(name);
  EMFOLD_RETURN_IF_ERROR(InContext("--by", index.status()));
  const v1::Column& column = schema[*index].column();
  if (column.has_list())
    return BadInput("--by: column ", Quoted(name),
                    " holds lists; name one with a value in each row");
  if (!column.has_category_count()) {
    return BadInput("--by: column ", Quoted(name), " has too many values: the limit is ",
                    kMaxCategories, ", or ", kMaxFractionalCategories,
                    " that are fractions; take the groups in several files");
  }
  return *index;
}

StrataQueue::StrataQueue(Cluster& cluster, Resident source, int64_t bytes_of_results)
    : cluster_(cluster),
      source_(std::move(source)),
      bytes_of_results_(bytes_of_results),
      waiting_(cluster.ranks()),
      lacking_memory_(cluster.ranks()),
      memory_(cluster.memory()) {}

absl::StatusOr<std::unique_ptr<StrataQueue>> StrataQueue::Open(Cluster& cluster, Resident source,
                                                               Command::Subset which, int count,
                                                               int64_t bytes_of_results) {
  std::unique_ptr<StrataQueue> queue(new StrataQueue(cluster, std::move(source), bytes_of_results));
  Command::Subset::Strata& strata = *which.mutable_strata();
  const ColumnInfo& info = queue->source_->schema()->InfoOf(strata.column());
  queue->rows_.resize(count);
  for (int code = 0; const int stratum : strata.stratum_of_code()) {
    if (stratum >= 0)
      queue->rows_[stratum] +=
          code == 0 ? info.column().missing_cells() : info.label_counts(code - 1);
    ++code;
  }
  queue->ShareOut(strata);
  EMFOLD_ASSIGN_OR_RETURN(queue->strata_, MakeSubset(cluster, *queue->source_, std::move(which)));
  return queue;
}

// Each rank gets a run of the strata, with work in proportion to its threads.
void StrataQueue::ShareOut(Command::Subset::Strata& strata) {
  // A fit of no rows would cost about as much as this many rows do.
  constexpr int64_t kRowsOfOverhead = 500;
  const int64_t total =
      std::reduce(rows_.begin(), rows_.end()) + (kRowsOfOverhead * std::ssize(rows_));
  edges_ = {0};
  int64_t work = 0;
  for (int threads = 0; const int own : cluster_.threads_of_ranks()) {
    threads += own;
    const int64_t due = total * threads / cluster_.threads();
    int end = edges_.back();
    int64_t rows = 0;
    for (; end < std::ssize(rows_) && work + ((rows_[end] + kRowsOfOverhead) / 2) <= due; ++end) {
      work += rows_[end] + kRowsOfOverhead;
      rows += rows_[end];
    }
    edges_.push_back(end);
    strata.add_shares(static_cast<double>(rows) / static_cast<double>(source_->schema()->rows()));
  }
  strata.mutable_edges()->Assign(edges_.begin(), edges_.end());
}

void StrataQueue::Add(Task task) {
  waiting_[std::ranges::upper_bound(edges_, task.stratum) - edges_.begin() - 1].push_back(task);
}

bool StrataQueue::is_empty() const { return AreEmpty(waiting_) && AreEmpty(lacking_memory_); }

std::vector<StrataQueue::Task> StrataQueue::TakeTasks(int rank, bool runs_alone) {
  std::deque<Task>& queue = (runs_alone ? lacking_memory_ : waiting_)[rank];
  const int64_t most = runs_alone ? 1 : tasks_for_thread_ * cluster_.threads_of_ranks()[rank];
  int64_t room = cluster_.memory().limits()[0] / kShareOfResults / cluster_.ranks();
  std::vector<Task> tasks;
  for (; !queue.empty() && std::ssize(tasks) < most && room > 0; queue.pop_front()) {
    tasks.push_back(queue.front());
    room -= bytes_of_results_ * queue.front().rows.size();
  }
  return tasks;
}

int64_t StrataQueue::BytesOfTask(int rank, const std::vector<Task>& tasks, bool runs_alone) const {
  const int64_t limit = cluster_.memory().limits()[rank];
  if (tasks.empty()) return 0;
  if (runs_alone)
    return (limit - source_->ClaimedBytesOn(rank) - strata_->ClaimedBytesOn(rank)) / 4 * 3;
  int64_t rows = 0;
  for (const Task& task : tasks) rows = std::max(rows, task.rows.size());
  const v1::ShardSize& shard = strata_->shards()[rank];
  const int64_t at_once = std::min<int64_t>(cluster_.threads_of_ranks()[rank], std::ssize(tasks));
  return std::min(limit / kShareOfTasks / at_once,
                  kBytesOfTask + (kCopiesOfRows * rows * (shard.bytes() / shard.rows())));
}

absl::StatusOr<std::vector<StrataQueue::Outcome>> StrataQueue::RunBatch(Command::ForStrata command,
                                                                        AddSpec add_spec) {
  const bool runs_alone = AreEmpty(waiting_);
  std::vector<std::pair<int, Task>> batch;
  RankBytes bytes;
  int64_t of_results = 0;
  for (int rank = 0; rank < cluster_.ranks(); ++rank) {
    const std::vector<Task> tasks = TakeTasks(rank, runs_alone);
    Command::ForStrata::Rank& own = *command.add_ranks();
    own.set_at_once(std::min(cluster_.threads_of_ranks()[rank], static_cast<int>(tasks.size())));
    own.set_memory_bytes(BytesOfTask(rank, tasks, runs_alone));
    bytes.push_back(own.at_once() * own.memory_bytes());
    for (const Task& task : tasks) {
      Command::ForStrata::Task& sent = *own.add_tasks();
      sent.set_stratum(task.stratum);
      sent.set_begin(task.rows.begin);
      sent.set_end(task.rows.end);
      add_spec(sent);
      batch.emplace_back(rank, task);
      of_results += kCopiesOfResults * bytes_of_results_ * task.rows.size();
    }
  }
  const auto of_command = static_cast<int64_t>(2 * command.SpaceUsedLong());
  for (int64_t& own : bytes) own += of_results + of_command;
  EMFOLD_RETURN_IF_ERROR(memory_.GrowTo(std::move(bytes), "the work on the groups"));
  Command whole;
  whole.set_dataset(strata_->handle());
  whole.set_is_long(true);
  *whole.mutable_for_strata() = std::move(command);
  EMFOLD_ASSIGN_OR_RETURN(Cluster::Result result, cluster_.Run(std::move(whole)));
  const double growth = std::min<double>(kSecondsOfBatch / result.seconds.total(), kMaxGrowth);
  tasks_for_thread_ =
      std::clamp<int64_t>(static_cast<int64_t>(growth * static_cast<double>(tasks_for_thread_)),
                          kLeastTasksForThread, kMaxCategories);
  std::vector<Outcome> outcomes;
  for (int i = 0; Reply::Stratum & reply : *result.reply.mutable_strata()) {
    const auto& [rank, task] = batch[i++];
    if (reply.lacks_memory() && !runs_alone) {
      lacking_memory_[rank].push_back(task);
    } else {
      outcomes.push_back({.task = task, .reply = std::move(reply)});
    }
  }
  return outcomes;
}

}  // namespace emfold
