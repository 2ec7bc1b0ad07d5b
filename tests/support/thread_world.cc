#include "tests/support/thread_world.h"

#include <deque>
#include <string>
#include <thread>
#include <vector>

#include "absl/synchronization/mutex.h"

namespace emfold {
namespace {

// As strict as MPI may be: a message is read from the sender's memory, and only when it is
// received.
class Channel {
 public:
  void Post(absl::string_view message) {
    const absl::MutexLock lock(&mutex_);
    posted_.push_back(message);
  }

  void AwaitReceipt() {
    const absl::MutexLock lock(&mutex_, absl::Condition(this, &Channel::IsEmpty));
  }

  std::string Receive() {
    const absl::MutexLock lock(&mutex_, absl::Condition(this, &Channel::HasMessage));
    std::string message(posted_.front());
    posted_.pop_front();
    return message;
  }

 private:
  bool IsEmpty() const { return posted_.empty(); }
  bool HasMessage() const { return !posted_.empty(); }

  absl::Mutex mutex_;
  std::deque<absl::string_view> posted_;
};

class ThreadTransport final : public Transport {
 public:
  ThreadTransport(int rank, int ranks, std::vector<Channel>& channels)
      : rank_(rank), ranks_(ranks), channels_(channels) {}

  int rank() const override { return rank_; }
  int ranks() const override { return ranks_; }
  int64_t bytes_sent() const override { return bytes_sent_; }

  void Send(int to, absl::string_view message) override {
    Post(to, message);
    Flush();
  }
  void Post(int to, absl::string_view message) override {
    bytes_sent_ += std::ssize(message);
    channels_[(rank_ * ranks_) + to].Post(message);
  }
  void Flush() override {
    for (int to = 0; to < ranks_; ++to) channels_[(rank_ * ranks_) + to].AwaitReceipt();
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
