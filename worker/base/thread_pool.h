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

// Runs loops on a fixed set of threads, of which the caller is one.
class ThreadPool {
 public:
  // `thread` is below threads(), and no two calls that overlap in time share one.
  using Body = absl::FunctionRef<void(int task, int thread)>;

  explicit ThreadPool(int threads);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  int threads() const { return static_cast<int>(helpers_.size()) + 1; }

  // Calls `body` for each task in [0, tasks), and returns when all are done. One caller at a time.
  // If a call throws, as when memory runs out, so does this.
  void ParallelFor(int tasks, Body body);

 private:
  void Help(int thread);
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

// Calls `body` on parts of [0, count): on the pool's threads, if there is a pool and the work
// covers enough values to pay for waking them.
void ForEachPart(ThreadPool* pool, int64_t count, int64_t values,
                 absl::FunctionRef<void(Range)> body);

}  // namespace emfold

#endif  // EMFOLD_WORKER_BASE_THREAD_POOL_H_
