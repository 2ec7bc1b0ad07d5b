#include "worker/base/scratch_space.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <iterator>
#include <string>
#include <system_error>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "worker/base/memory.h"
#include "worker/base/stopwatch.h"

namespace emfold {
namespace {

// A smaller block always stays in memory.
constexpr size_t kLeastBytes = 32'768;
// Blocks start and end at multiples of this, which no page is larger than.
constexpr size_t kAlignment = 65'536;
// At a few gigabytes a second, the threads map some megabytes between two looks.
constexpr absl::Duration kTimeBetweenLooks = absl::Milliseconds(1);
constexpr double kSecondsOfQuietToRest = 1;
// From <linux/magic.h>.
constexpr int64_t kTmpfs = 0x01021994;

size_t RoundUp(size_t bytes) { return (bytes + kAlignment - 1) / kAlignment * kAlignment; }

absl::Status Unusable(const std::filesystem::path& folder, absl::string_view why) {
  return absl::InvalidArgumentError(absl::StrCat("--scratch-dir ", folder.string(), ": ", why,
                                                 "; name a folder on each host's own disk"));
}

}  // namespace

absl::StatusOr<std::unique_ptr<ScratchSpace>> ScratchSpace::Open(
    const std::filesystem::path& folder, int64_t memory_limit, int threads) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) return Unusable(folder, error.message());
  // A file with no name goes with the process, however that ends.
  const int file = open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (file < 0) return Unusable(folder, std::generic_category().message(errno));
  const auto refuse = [&](const std::string& why) {
    close(file);
    return Unusable(folder, why);
  };
  struct statfs disk = {};
  if (fstatfs(file, &disk) != 0 ||
      fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, kAlignment) != 0)
    return refuse(std::generic_category().message(errno));
  if (disk.f_type == kTmpfs) return refuse("it is a tmpfs, which is memory too");
  // Gaps make the file longer than what it holds.
  const size_t length = RoundUp(2 * disk.f_blocks * disk.f_bsize);
  void* const base = mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (base == MAP_FAILED) return refuse(std::generic_category().message(errno));
  madvise(base, length, MADV_DONTDUMP);
  return std::unique_ptr<ScratchSpace>(
      new ScratchSpace(file, static_cast<char*>(base), length, memory_limit, threads));
}

ScratchSpace::ScratchSpace(int file, char* base, size_t length, int64_t memory_limit, int threads)
    : file_(file),
      base_(base),
      length_(length),
      memory_limit_(memory_limit),
      share_(memory_limit / 4),
      threads_(threads),
      watcher_([this] { KeepWithinShare(); }) {
  current = this;
}

ScratchSpace::~ScratchSpace() {
  current = nullptr;
  {
    const absl::MutexLock lock(&mutex_);
    is_closing_ = true;
  }
  watcher_.join();
  munmap(base_, length_);
  close(file_);
}

void* ScratchSpace::Allocate(size_t bytes) {
  const auto size = static_cast<int64_t>(bytes);
  if (in_memory_.fetch_add(size) + size <= share_ || bytes < kLeastBytes) return nullptr;
  in_memory_ -= size;
  const size_t length = RoundUp(bytes);
  const size_t offset = TakeOffset(length);
  // Without its blocks set aside now, a write to the mapping could end the process.
  int error = offset + length <= length_ ? EINTR : ENOSPC;
  while (error == EINTR)
    error = posix_fallocate(file_, static_cast<off_t>(offset), static_cast<off_t>(length));
  if (error == 0) return base_ + offset;
  ReturnOffset(offset, length);
  throw ScratchFull();
}

bool ScratchSpace::Free(void* start, size_t bytes) {
  if (!Holds(start)) {
    in_memory_ -= static_cast<int64_t>(bytes);
    return false;
  }
  ReturnOffset(static_cast<char*>(start) - base_, RoundUp(bytes));
  return true;
}

bool ScratchSpace::Holds(const void* start) const {
  return reinterpret_cast<uintptr_t>(start) - reinterpret_cast<uintptr_t>(base_) < length_;
}

bool ScratchSpace::HasRoomFor(int64_t bytes) const {
  struct statfs disk = {};
  fstatfs(file_, &disk);
  return bytes <= share_ - in_memory_ || std::cmp_less_equal(bytes, disk.f_bavail * disk.f_bsize);
}

size_t ScratchSpace::TakeOffset(size_t length) {
  const absl::MutexLock lock(&mutex_);
  has_work_ = true;
  const auto gap =
      std::ranges::find_if(gaps_, [length](const auto& each) { return each.second >= length; });
  if (gap == gaps_.end()) return std::exchange(end_, end_ + length);
  const auto [offset, room] = *gap;
  gaps_.erase(gap);
  if (room > length) gaps_[offset + length] = room - length;
  return offset;
}

void ScratchSpace::ReturnOffset(size_t offset, size_t length) {
  fallocate(file_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(offset),
            static_cast<off_t>(length));
  const absl::MutexLock lock(&mutex_);
  if (const auto next = gaps_.extract(offset + length)) length += next.mapped();
  if (const auto after = gaps_.lower_bound(offset); after != gaps_.begin()) {
    if (const auto [begin, room] = *std::prev(after); begin + room == offset) {
      gaps_.erase(begin);
      offset = begin;
      length += room;
    }
  }
  if (offset + length == end_) {
    end_ = offset;
  } else {
    gaps_[offset] = length;
  }
}

void ScratchSpace::Advise(const void* start, size_t bytes, Need need) {
  static const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  const size_t before = reinterpret_cast<uintptr_t>(start) % page;
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): no advice here changes the bytes.
  char* const first = const_cast<char*>(static_cast<const char*>(start)) - before;
  if (need == Need::kSoon) madvise(first, before + bytes, MADV_WILLNEED);
  if (need == Need::kNow) madvise(first, before + bytes, MADV_POPULATE_READ);
  if (need == Need::kOver) madvise(first, before + bytes, MADV_DONTNEED);
}

void ScratchSpace::Watch() {
  const absl::MutexLock lock(&mutex_);
  has_work_ = end_ > 0;
}

// Unmapping a page of a shared file loses nothing, so it is safe beside any other work.
void ScratchSpace::KeepWithinShare() {
  const auto is_wanted = [this]() ABSL_SHARED_LOCKS_REQUIRED(mutex_) {
    return has_work_ || is_closing_;
  };
  int64_t of_other_files = MappedFileMemory();
  int64_t last = 0;
  for (Stopwatch since_change;; absl::SleepFor(kTimeBetweenLooks)) {
    size_t end = 0;
    {
      const absl::MutexLock lock(&mutex_);
      if (since_change.Seconds() > kSecondsOfQuietToRest) mutex_.Await(absl::Condition(&is_wanted));
      if (is_closing_) return;
      if (std::exchange(has_work_, false)) since_change.Lap();
      end = std::min(end_, length_);
    }
    const int64_t mapped = MappedFileMemory();
    if (std::exchange(last, mapped) != mapped) since_change.Lap();
    if (mapped - of_other_files < share_ / 2) continue;
    madvise(base_, end, MADV_DONTNEED);
    // The other threads go on mapping pages meanwhile, so the estimate rises only slowly.
    of_other_files = std::min(MappedFileMemory(), of_other_files + (share_ / 64));
  }
}

}  // namespace emfold
