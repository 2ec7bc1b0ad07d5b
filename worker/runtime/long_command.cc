#include "worker/runtime/long_command.h"

#include <string>
#include <utility>

#include "worker/comm/collectives.h"
#include "worker/runtime/cluster.h"

namespace emfold {
namespace {

// Before each exchange, rank 0 says whether the slice is over.
class PausingTransport final : public Transport {
 public:
  PausingTransport(Transport& inner, const Stopwatch& slice) : inner_(inner), slice_(slice) {}

  int rank() const override { return inner_.rank(); }
  int ranks() const override { return inner_.ranks(); }
  int64_t bytes_sent() const override { return bytes_sent_; }

  void Send(int to, absl::string_view message) override {
    bytes_sent_ += std::ssize(message);
    inner_.Send(to, message);
  }
  std::string Receive(int from) override { return inner_.Receive(from); }

  void BeforeExchange() override {
    std::string verdict = slice_.Seconds() > kSliceSeconds ? "pause" : "";
    Broadcast(inner_, verdict);
    if (!verdict.empty()) Strand::Pause();
  }

 private:
  Transport& inner_;
  const Stopwatch& slice_;
  int64_t bytes_sent_ = 0;
};

}  // namespace

void LongCommand::StartAlone(std::function<void()> work) { strand_.emplace(std::move(work)); }

void LongCommand::StartTogether(Transport& transport, std::function<void(Transport&)> work) {
  is_together_ = true;
  strand_.emplace([this, &transport, work = std::move(work)] {
    PausingTransport pausing(transport, slice_);
    work(pausing);
  });
}

bool LongCommand::RunSlice() {
  if (!strand_) return true;
  slice_.Lap();
  const bool is_finished =
      is_together_ ? strand_->RunUntilPaused() : strand_->RunFor(kSliceSeconds);
  seconds_ += slice_.Seconds();
  if (is_finished) strand_.reset();
  return is_finished;
}

}  // namespace emfold
