#include "worker/base/thread_pool.h"

#include <optional>

#include "worker/base/pausable_task.h"

namespace emfold {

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

}  // namespace emfold
