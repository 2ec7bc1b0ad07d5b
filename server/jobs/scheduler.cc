#include "server/jobs/scheduler.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/time/clock.h"

namespace emfold {
namespace {

constexpr absl::Duration kShortestWait = absl::Milliseconds(250);
constexpr absl::Duration kLongestWait = absl::Seconds(15);

}  // namespace

void Scheduler::Submit(Ticket ticket) {
  const absl::MutexLock lock(&mutex_);
  entries_.push_back({.ticket = std::move(ticket)});
  Admit();
}

void Scheduler::Poll() {
  const absl::MutexLock lock(&mutex_);
  Admit();
}

Scheduler::Entry* Scheduler::NextToRun() {
  const absl::Time now = absl::Now();
  absl::flat_hash_set<absl::string_view> taken_chains;
  Entry* next = nullptr;
  for (Entry& entry : entries_) {
    const std::vector<std::string>& chains = entry.ticket.chains;
    const bool is_free = std::ranges::none_of(
        chains, [&](const std::string& chain) { return taken_chains.contains(chain); });
    taken_chains.insert(chains.begin(), chains.end());
    if (is_free && entry.share == nullptr && entry.not_before <= now &&
        (next == nullptr || entry.ticket.priority > next->ticket.priority))
      next = &entry;
  }
  return next;
}

void Scheduler::Admit() {
  while (!draining_ && running_ < most_running_) {
    Entry* const entry = NextToRun();
    if (entry == nullptr) return;
    ++running_;
    entry->share = std::make_unique<Share>(
        turns_, Share::Options{.name = entry->ticket.job, .priority = entry->ticket.priority});
    entry->thread = std::jthread([this, entry, &share = *entry->share] { Run(*entry, share); });
  }
}

void Scheduler::Run(Entry& entry, Share& share) {
  const bool had_room = runner_(entry.ticket.job, share, draining_);
  std::jthread earlier;
  const absl::MutexLock lock(&mutex_);
  earlier = std::exchange(spent_, std::move(entry.thread));
  const bool was_withdrawn = absl::IsCancelled(share.interruption());
  entry.share = nullptr;
  --running_;
  if (was_withdrawn || (had_room && !draining_)) {
    entries_.remove_if([&entry](const Entry& each) { return &each == &entry; });
  } else {
    entry.wait_for_memory = std::clamp(2 * entry.wait_for_memory, kShortestWait, kLongestWait);
    entry.not_before = absl::Now() + entry.wait_for_memory;
  }
  Admit();
}

void Scheduler::Withdraw(const std::string& job) {
  const absl::MutexLock lock(&mutex_);
  const auto found = std::ranges::find_if(
      entries_, [&job](const Entry& entry) { return entry.ticket.job == job; });
  if (found == entries_.end()) return;
  if (found->share != nullptr) {
    found->share->Interrupt(absl::CancelledError());
  } else {
    entries_.erase(found);
    Admit();
  }
}

std::vector<std::string> Scheduler::Overdue() const {
  const absl::Time now = absl::Now();
  std::vector<std::string> jobs;
  const absl::MutexLock lock(&mutex_);
  for (const Entry& entry : entries_) {
    if (entry.ticket.deadline < now) jobs.push_back(entry.ticket.job);
  }
  return jobs;
}

Scheduler::Counts Scheduler::counts() const {
  const absl::MutexLock lock(&mutex_);
  return {.queued = static_cast<int>(entries_.size()) - running_, .running = running_};
}

std::vector<std::string> Scheduler::Drain(absl::Duration grace) {
  draining_ = true;
  std::jthread last;
  const absl::MutexLock lock(&mutex_);
  const absl::Condition is_idle(this, &Scheduler::IsIdle);
  mutex_.AwaitWithTimeout(is_idle, grace);
  for (const Entry& entry : entries_) {
    if (entry.share != nullptr) entry.share->Interrupt(Stopping());
  }
  mutex_.Await(is_idle);
  last = std::move(spent_);
  std::vector<std::string> jobs;
  for (const Entry& entry : entries_) jobs.push_back(entry.ticket.job);
  return jobs;
}

}  // namespace emfold
