// What the client does while a service is down.
#ifndef EMFOLD_CLIENT_CPP_RETRY_H_
#define EMFOLD_CLIENT_CPP_RETRY_H_

#include <functional>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"

namespace emfold {

// Repeats calls across an outage. Safe for any thread.
class Retrier {
 public:
  struct Attempt {
    absl::Status status;
    // Whether the service itself said anything.
    bool was_answered = false;
    // Whether it got any further, which shows that an earlier outage has ended.
    bool has_advanced = false;
    // False if a second call might do the work twice.
    bool can_repeat = true;
  };

  // Until the service has answered once, its silence is an error at once, unless `expects_service`.
  Retrier(absl::Duration patience, bool expects_service, std::function<void()> on_outage)
      : patience_(patience), on_outage_(std::move(on_outage)), expects_service_(expects_service) {}

  // Repeats the attempt while it is UNAVAILABLE, for as long as the patience lasts.
  absl::Status Run(absl::FunctionRef<Attempt()> attempt);
  // Ends every wait, now and later.
  void Interrupt();

 private:
  const absl::Duration patience_;
  const std::function<void()> on_outage_;
  absl::Mutex mutex_;
  bool expects_service_ ABSL_GUARDED_BY(mutex_);
  bool is_interrupted_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace emfold

#endif  // EMFOLD_CLIENT_CPP_RETRY_H_
