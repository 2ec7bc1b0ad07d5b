#include "worker/base/thread_pool.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "worker/base/pausable_task.h"

namespace emfold {

namespace {

// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables): see FreePool.
thread_local ThreadPool* free_pool = nullptr;

// Sets the calling thread's pool for inner loops, for as long as it lives.
class FreePool {
 public:
  explicit FreePool(ThreadPool* pool) : before_(std::exchange(free_pool, pool)) {}
  FreePool(const FreePool&) = delete;
  FreePool& operator=(const FreePool&) = delete;
  ~FreePool() { free_pool = before_; }

 private:
  ThreadPool* before_;
};

}  // namespace

ThreadPool::ThreadPool(int threads) {
  try {
    for (int thread = 1; thread < threads; ++thread) {
      helpers_.emplace_back([this, thread, pausable_task = PausableTask::Current()] {
        PausableTask::Join(pausable_task);
        HelperLoop(thread);
      });
    }
  } catch (...) {
    // The system refused a thread. The others are joined next, without a call of ~ThreadPool.
    const absl::MutexLock lock(&mutex_);
    stopping_ = true;
    has_work_.SignalAll();
    throw;
  }
}

ThreadPool::~ThreadPool() {
  const absl::MutexLock lock(&mutex_);
  stopping_ = true;
  has_work_.SignalAll();
}

void ThreadPool::ParallelFor(int tasks, Body body) {
  const absl::MutexLock lock(&mutex_);
  body_ = &body;
  tasks_ = tasks;
  started_ = finished_ = 0;
  if (tasks > 1) has_work_.SignalAll();
  RunTasks(0);
  while (finished_ < tasks_) all_done_.Wait(&mutex_);
  body_ = nullptr;
  if (thrown_) std::rethrow_exception(std::exchange(thrown_, nullptr));
}

void ThreadPool::HelperLoop(int thread) {
  const absl::MutexLock lock(&mutex_);
  while (!stopping_) {
    if (started_ < tasks_) {
      RunTasks(thread);
    } else {
      has_work_.Wait(&mutex_);
    }
  }
}

void ThreadPool::RunTasks(int thread) {
  while (started_ < tasks_) {
    const int task = started_++;
    const Body body = *body_;
    mutex_.Unlock();
    std::exception_ptr thrown;
    try {
      body(task, thread);
    } catch (...) {
      thrown = std::current_exception();
    }
    mutex_.Lock();
    if (thrown) thrown_ = thrown;
    if (++finished_ == tasks_) all_done_.Signal();
  }
}

void ForEachPart(ThreadPool* pool, int64_t count, int64_t values,
                 absl::FunctionRef<void(Range)> body) {
  constexpr int64_t kValuesInPart = 20'000;
  const Range all = {.begin = 0, .end = count};
  const int64_t parts =
      pool == nullptr ? 1 : std::min({count, values / kValuesInPart, int64_t{8} * pool->threads()});
  if (parts <= 1) {
    body(all);
    return;
  }
  // A pausable task may block in the middle of `body` while other jobs need the shared pool, so it
  // gets a pool of its own.
  std::optional<ThreadPool> own;
  if (PausableTask::Current() != nullptr)
    pool = &own.emplace(static_cast<int>(std::min<int64_t>(parts, pool->threads())));
  pool->ParallelFor(static_cast<int>(parts),
                    [&](int part, int /*thread*/) { body(all.Part(part, parts)); });
}

void ForEachItem(ThreadPool* pool, int64_t count,
                 absl::FunctionRef<int64_t(int64_t item)> values_of,
                 absl::FunctionRef<void(int64_t item)> body) {
  int64_t total = 0;
  int64_t largest = 0;
  int64_t of_largest = 0;
  for (int64_t item = 0; item < count && pool != nullptr && pool->threads() > 1; ++item) {
    const int64_t values = values_of(item);
    total += values;
    if (values > of_largest) largest = item;
    of_largest = std::max(of_largest, values);
  }
  const bool dominates = 4 * of_largest > 3 * total;
  if (dominates) {
    const FreePool lent(pool);
    body(largest);
  }
  ForEachPart(pool, count, total - (dominates ? of_largest : 0), [&](Range part) {
    for (int64_t item = part.begin; item < part.end; ++item) {
      if (!dominates || item != largest) body(item);
    }
  });
}

void ForEachInnerPart(int64_t count, int64_t values, absl::FunctionRef<void(Range)> body) {
  ThreadPool* const pool = free_pool;
  // A loop of one part leaves the pool to the loops inside it.
  const FreePool in_use(count == 1 ? pool : nullptr);
  ForEachPart(pool, count, values, body);
}

}  // namespace emfold
