#include "worker/base/thread_pool.h"

namespace emfold {

ThreadPool::ThreadPool(int threads) {
  for (int thread = 1; thread < threads; ++thread) {
    helpers_.emplace_back([this, thread] { Help(thread); });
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
}

void ThreadPool::Help(int thread) {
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
    body(task, thread);
    mutex_.Lock();
    if (++finished_ == tasks_) all_done_.Signal();
  }
}

}  // namespace emfold
