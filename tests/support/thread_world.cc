#include "tests/support/thread_world.h"

#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "absl/synchronization/mutex.h"

namespace emfold {
namespace {

class Channel {
 public:
  void Send(absl::string_view message) {
    const absl::MutexLock lock(&mutex_);
    message_ = std::string(message);
    taken_ = false;
    offered_ = true;
    mutex_.Await(absl::Condition(&taken_));
  }

  std::string Receive() {
    const absl::MutexLock lock(&mutex_, absl::Condition(&offered_));
    offered_ = false;
    taken_ = true;
    return std::move(message_);
  }

 private:
  absl::Mutex mutex_;
  std::string message_;
  bool offered_ = false;
  bool taken_ = false;
};

class ThreadTransport final : public Transport {
 public:
  ThreadTransport(int rank, int ranks, std::vector<Channel>& channels)
      : rank_(rank), ranks_(ranks), channels_(channels) {}

  int rank() const override { return rank_; }
  int ranks() const override { return ranks_; }
  int64_t bytes_sent() const override { return bytes_sent_; }

  void Send(int to, absl::string_view message) override {
    bytes_sent_ += std::ssize(message);
    channels_[(rank_ * ranks_) + to].Send(message);
  }
  std::string Receive(int from) override { return channels_[(from * ranks_) + rank_].Receive(); }

 private:
  int rank_;
  int ranks_;
  std::vector<Channel>& channels_;
  int64_t bytes_sent_ = 0;
};

}  // namespace

void RunWorld(int ranks, const std::function<void(Transport&)>& rank_main) {
  std::vector<Channel> channels(static_cast<size_t>(ranks) * ranks);
  std::vector<std::jthread> threads;
  threads.reserve(ranks);
  for (int rank = 0; rank < ranks; ++rank) {
    threads.emplace_back([&, rank] {
      ThreadTransport transport(rank, ranks, channels);
      rank_main(transport);
    });
  }
}

}  // namespace emfold
