#include "client/cpp/retry.h"

#include <algorithm>

#include "absl/time/clock.h"

namespace emfold {

absl::Status Retrier::Run(absl::FunctionRef<Attempt()> attempt) {
  constexpr absl::Duration kShortestPause = absl::Milliseconds(25);
  constexpr absl::Duration kLongestPause = absl::Milliseconds(500);
  absl::Time deadline = absl::InfiniteFuture();
  for (absl::Duration pause = kShortestPause;; pause = std::min(2 * pause, kLongestPause)) {
    const Attempt outcome = attempt();
    const bool is_new_outage = outcome.has_advanced || deadline == absl::InfiniteFuture();
    if (is_new_outage) {
      deadline = absl::Now() + patience_;
      pause = kShortestPause;
    }
    {
      const absl::MutexLock lock(&mutex_);
      expects_service_ = expects_service_ || outcome.was_answered;
      if (!absl::IsUnavailable(outcome.status) || !outcome.can_repeat || !expects_service_ ||
          absl::Now() >= deadline)
        return outcome.status;
      if (mutex_.AwaitWithTimeout(absl::Condition(&is_interrupted_), pause))
        return absl::CancelledError("interrupted");
    }
    if (is_new_outage && on_outage_) on_outage_();
  }
}

void Retrier::Interrupt() {
  const absl::MutexLock lock(&mutex_);
  is_interrupted_ = true;
}

}  // namespace emfold
