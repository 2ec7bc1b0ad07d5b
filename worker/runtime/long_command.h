#ifndef EMFOLD_WORKER_RUNTIME_LONG_COMMAND_H_
#define EMFOLD_WORKER_RUNTIME_LONG_COMMAND_H_

#include <functional>
#include <memory>
#include <optional>

#include "worker/base/pausable_task.h"
#include "worker/base/stopwatch.h"
#include "worker/base/thread_pool.h"
#include "worker/comm/transport.h"
#include "worker/runtime/answer.h"

namespace emfold {

// One rank's part in a command that takes longer than a time slice. The work runs as a
// PausableTask, one slice for each call of RunSlice, so that the Worker can run other jobs'
// commands in between.
class LongCommand {
 public:
  explicit LongCommand(std::shared_ptr<const Command> command)
      : command_(std::move(command)), answer_(command_->has_long_sums()) {}

  const Command& command() const { return *command_; }
  Answer& answer() { return answer_; }
  // The time spent in all its slices.
  double seconds() const { return seconds_; }

  // Starts work that each rank does alone, and that can pause at any PausableTask::PausePoint.
  void StartAlone(std::function<void()> work);
  // Starts work that the ranks do together, which must use the transport that it is passed. All the
  // ranks pause at once, each before an exchange or in a call to MayPause.
  void StartTogether(Transport& transport, std::function<void(Transport&)> work);

  // Runs the work for one time slice, and returns whether it has finished.
  bool RunSlice();

 private:
  std::shared_ptr<const Command> command_;
  Answer answer_;
  bool is_together_ = false;
  Stopwatch slice_;
  double seconds_ = 0;
  std::optional<PausableTask> pausable_task_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_RUNTIME_LONG_COMMAND_H_
