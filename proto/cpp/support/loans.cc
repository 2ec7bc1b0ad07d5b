#include "proto/cpp/support/loans.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/vfs.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>
#include <random>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace emfold {
namespace {

constexpr int kMaxWaiting = 64;

// An abstract address, which has no file and goes with its socket. The prefix keeps a service from
// directing its caller to another program's socket.
class Address {
 public:
  explicit Address(absl::string_view desk) {
    const size_t length = absl::StrCat("emfold-loans-", desk)
                              .copy(&address_.sun_path[1], sizeof(address_.sun_path) - 1);
    size_ = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + length);
  }

  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&address_); }
  socklen_t size() const { return size_; }

 private:
  sockaddr_un address_ = {.sun_family = AF_UNIX};
  socklen_t size_ = 0;
};

// A ticket, with room for the descriptors that go beside it.
class Message {
 public:
  Message(absl::string_view ticket, size_t files) : ticket_(ticket) {
    header_.msg_controllen = CMSG_SPACE(files * sizeof(int));
  }
  Message(const Message&) = delete;
  Message& operator=(const Message&) = delete;
  ~Message() = default;

  msghdr* header() { return &header_; }

 private:
  std::string ticket_;
  iovec text_ = {.iov_base = ticket_.data(), .iov_len = ticket_.size()};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(kMaxFilesInLoan * sizeof(int))> control_ = {};
  msghdr header_ = {.msg_iov = &text_, .msg_iovlen = 1, .msg_control = control_.data()};
};

Descriptor NewSocket() {
  return Descriptor(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
}

bool LeadsToOwnUserOrRoot(const Descriptor& connection) {
  ucred peer = {};
  socklen_t size = sizeof(peer);
  return getsockopt(connection.number(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
         (peer.uid == 0 || peer.uid == geteuid());
}

bool HasHungUp(const Descriptor& connection) {
  pollfd state = {.fd = connection.number()};
  return poll(&state, 1, /*timeout=*/0) > 0;
}

bool HoldsTicket(const Descriptor& connection, absl::string_view ticket) {
  std::string held(ticket.size(), '\0');
  // With MSG_TRUNC, the result is the message's whole length.
  return recv(connection.number(), held.data(), held.size(), MSG_PEEK | MSG_DONTWAIT | MSG_TRUNC) ==
             std::ssize(ticket) &&
         held == ticket;
}

// The ranks open the file again with the service's rights, so the descriptor must prove that the
// caller may read it. O_PATH needs no permission at all, and the kernel's own files may show more
// to a privileged reader.
bool ProvesReadAccess(const Descriptor& file) {
  const auto flags = static_cast<unsigned>(fcntl(file.number(), F_GETFL));
  struct stat metadata = {};
  struct statfs disk = {};
  return (flags & static_cast<unsigned>(O_PATH | O_ACCMODE)) == O_RDONLY &&
         fstat(file.number(), &metadata) == 0 && S_ISREG(metadata.st_mode) &&
         fstatfs(file.number(), &disk) == 0 && disk.f_type != PROC_SUPER_MAGIC &&
         disk.f_type != SYSFS_MAGIC;
}

// A new descriptor has the lowest free number, so a high one means that few are left.
bool LeavesRoom(const Descriptor& file) {
  rlimit limit = {};
  return getrlimit(RLIMIT_NOFILE, &limit) == 0 && std::cmp_less(file.number(), limit.rlim_cur / 2);
}

std::vector<Descriptor> ReceiveFiles(const Descriptor& connection, absl::string_view ticket) {
  Message message(ticket, kMaxFilesInLoan);
  if (recvmsg(connection.number(), message.header(), MSG_DONTWAIT | MSG_CMSG_CLOEXEC) < 0)
    return {};
  const cmsghdr* const part = CMSG_FIRSTHDR(message.header());
  if (part == nullptr || part->cmsg_level != SOL_SOCKET || part->cmsg_type != SCM_RIGHTS) return {};
  std::vector<int> numbers((part->cmsg_len - CMSG_LEN(0)) / sizeof(int));
  std::memcpy(numbers.data(), CMSG_DATA(part), numbers.size() * sizeof(int));
  std::vector<Descriptor> files(numbers.begin(), numbers.end());
  return files;
}

}  // namespace

Descriptor Lend(absl::string_view desk, absl::string_view ticket,
                std::span<const Descriptor> files) {
  Descriptor connection = NewSocket();
  const Address address(desk);
  if (desk.empty() || files.size() > kMaxFilesInLoan ||
      connect(connection.number(), address.get(), address.size()) != 0 ||
      !LeadsToOwnUserOrRoot(connection))
    return Descriptor();
  std::vector<int> numbers(files.size());
  std::ranges::transform(files, numbers.begin(), &Descriptor::number);
  Message message(ticket, files.size());
  cmsghdr* const part = CMSG_FIRSTHDR(message.header());
  part->cmsg_len = CMSG_LEN(numbers.size() * sizeof(int));
  part->cmsg_level = SOL_SOCKET;
  part->cmsg_type = SCM_RIGHTS;
  std::memcpy(CMSG_DATA(part), numbers.data(), numbers.size() * sizeof(int));
  if (sendmsg(connection.number(), message.header(), MSG_NOSIGNAL) < 0) return Descriptor();
  return connection;
}

std::unique_ptr<LoanDesk> LoanDesk::Open() {
  std::random_device entropy;
  std::string name = absl::StrFormat("%08x%08x%08x", entropy(), entropy(), entropy());
  Descriptor listener = NewSocket();
  const Address address(name);
  if (bind(listener.number(), address.get(), address.size()) != 0 ||
      listen(listener.number(), kMaxWaiting) != 0)
    return nullptr;
  return std::unique_ptr<LoanDesk>(new LoanDesk(std::move(name), std::move(listener)));
}

absl::StatusOr<std::vector<Descriptor>> LoanDesk::Collect(absl::string_view ticket) {
  std::vector<Descriptor> files = ReceiveFiles(TakeConnection(ticket), ticket);
  if (files.empty())
    return absl::FailedPreconditionError("no files were lent under this request_id; upload them");
  if (!std::ranges::all_of(files, ProvesReadAccess)) {
    return absl::FailedPreconditionError(
        "only ordinary files that are opened with O_RDONLY can be lent; upload the others");
  }
  if (!LeavesRoom(files.back()))
    return absl::FailedPreconditionError("the service has too many open files; upload these");
  return files;
}

void LoanDesk::Tidy() {
  const std::scoped_lock lock(mutex_);
  for (int i = 0; i <= kMaxWaiting; ++i) {
    Descriptor connection(accept4(listener_.number(), nullptr, nullptr, SOCK_CLOEXEC));
    if (!connection.is_open()) break;
    waiting_.push_back(std::move(connection));
  }
  std::erase_if(waiting_, HasHungUp);
  while (std::ssize(waiting_) > kMaxWaiting) waiting_.pop_front();
}

Descriptor LoanDesk::TakeConnection(absl::string_view ticket) {
  Tidy();
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find_if(
      waiting_, [ticket](const Descriptor& each) { return HoldsTicket(each, ticket); });
  if (found == waiting_.end()) return Descriptor();
  Descriptor taken = std::move(*found);
  waiting_.erase(found);
  return taken;
}

}  // namespace emfold
