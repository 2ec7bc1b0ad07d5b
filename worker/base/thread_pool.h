#ifndef EMFOLD_WORKER_BASE_THREAD_POOL_H_
#define EMFOLD_WORKER_BASE_THREAD_POOL_H_

#include <exception>
#include <thread>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/functional/function_ref.h"
#include "absl/synchronization/mutex.h"
#include "worker/base/range.h"

namespace emfold {

// Runs parallel loops on a fixed set of threads, of which the caller is one. Each rank has a pool
// for parsing and for passes over its rows.
class ThreadPool {
 public:
  // `thread` is less than threads(), and concurrent calls get different values, so it can index
  // per-thread working memory.
  using Body = absl::FunctionRef<void(int task, int thread)>;

  explicit ThreadPool(int threads);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  int threads() const { return static_cast<int>(helpers_.size()) + 1; }

  // Calls `body` for each task in [0, tasks), and returns when all are done. Only one thread at a
  // time may call it. If a task throws, as when memory runs out, the exception is rethrown here.
  void ParallelFor(int tasks, Body body);

 private:
  void HelperLoop(int thread);
  void RunTasks(int thread) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  absl::Mutex mutex_;
  absl::CondVar has_work_;
  absl::CondVar all_done_;
  const Body* body_ ABSL_GUARDED_BY(mutex_) = nullptr;
  int tasks_ ABSL_GUARDED_BY(mutex_) = 0;
  int started_ ABSL_GUARDED_BY(mutex_) = 0;
  int finished_ ABSL_GUARDED_BY(mutex_) = 0;
  std::exception_ptr thrown_ ABSL_GUARDED_BY(mutex_);
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  std::vector<std::jthread> helpers_;
};

// Calls `body` on ranges that together cover [0, count). `values` says how many numbers the whole
// loop touches. The calls run in parallel if `pool` is not null and that is enough work to pay for
// waking its threads.
void ForEachPart(ThreadPool* pool, int64_t count, int64_t values,
                 absl::FunctionRef<void(Range)> body);

// Like ForEachPart, for items of which one may be most of the work. That one then runs by itself,
// and may share its own work out through ForEachInnerPart.
void ForEachItem(ThreadPool* pool, int64_t count,
                 absl::FunctionRef<int64_t(int64_t item)> values_of,
                 absl::FunctionRef<void(int64_t item)> body);
// ForEachPart on the pool that an enclosing ForEachItem has left free, if there is one.
void ForEachInnerPart(int64_t count, int64_t values, absl::FunctionRef<void(Range)> body);

}  // namespace emfold

#endif  // EMFOLD_WORKER_BASE_THREAD_POOL_H_
