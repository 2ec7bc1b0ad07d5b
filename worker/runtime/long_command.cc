#include "worker/runtime/long_command.h"

#include <algorithm>
#include <new>
#include <string>
#include <utility>

#include "worker/base/pause.h"
#include "worker/base/time_slice.h"
#include "worker/comm/collectives.h"

namespace emfold {
namespace {

// The ranks vote before each exchange, and all pause if the slice is over on any. A rank whose
// slice ends during local work joins that vote from MayPause, so the others never wait long for it.
class JointPauser final : public Pauser {
 public:
  JointPauser(Transport& transport, const Stopwatch& slice)
      : transport_(transport), slice_(slice) {}

  void PauseIfDue() override {
    if (slice_.Seconds() > kSliceSeconds && Vote(/*wants_pause=*/true)) PausableTask::Pause();
  }
  void PauseWhileAnyIsDue() {
    while (Vote(slice_.Seconds() > kSliceSeconds)) PausableTask::Pause();
  }

 private:
  // Returns whether any rank wants to pause.
  bool Vote(bool wants_pause) {
    std::string verdict = wants_pause ? "pause" : "";
    const auto fold = [&verdict](int /*child*/, const std::string& vote) {
      if (!vote.empty()) verdict = vote;
    };
    Reduce(transport_, fold, [&verdict] { return verdict; });
    Broadcast(transport_, verdict);
    return !verdict.empty();
  }

  Transport& transport_;
  const Stopwatch& slice_;
};

class PausingTransport final : public Transport {
 public:
  PausingTransport(Transport& inner, const Stopwatch& slice)
      : inner_(inner), pauser_(inner, slice) {}

  int rank() const override { return inner_.rank(); }
  int ranks() const override { return inner_.ranks(); }
  int64_t bytes_sent() const override { return bytes_sent_; }

  void Send(int to, absl::string_view message) override {
    bytes_sent_ += std::ssize(message);
    inner_.Send(to, message);
  }
  void Post(int to, absl::string_view message) override {
    bytes_sent_ += std::ssize(message);
    inner_.Post(to, message);
  }
  void Flush() override { inner_.Flush(); }
  std::string Receive(int from) override { return inner_.Receive(from); }

  void BeforeExchange() override { pauser_.PauseWhileAnyIsDue(); }

 private:
  Transport& inner_;
  JointPauser pauser_;
  int64_t bytes_sent_ = 0;
};

}  // namespace

void LongCommand::StartAlone(std::function<void()> work) {
  pausable_task_.emplace(std::move(work));
}

void LongCommand::StartTogether(Transport& transport, std::function<void(Transport&)> work) {
  is_together_ = true;
  pausable_task_.emplace([this, &transport, work = std::move(work)] {
    PausingTransport pausing(transport, slice_);
    work(pausing);
    // Other ranks may still be working, and need this one in their votes.
    pausing.BeforeExchange();
  });
}

bool LongCommand::RunSlice() {
  if (!pausable_task_) return true;
  slice_.Lap();
  const bool is_finished =
      is_together_ ? pausable_task_->RunUntilPaused() : pausable_task_->RunFor(kSliceSeconds);
  seconds_ += slice_.Seconds();
  if (is_finished) pausable_task_.reset();
  return is_finished;
}

}  // namespace emfold
