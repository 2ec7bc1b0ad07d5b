#include "worker/comm/mpi_transport.h"

#include <mpi.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>
#include <thread>

#include "worker/base/stopwatch.h"

namespace emfold {
namespace {

// MPI counts are ints, so a message travels in pieces. The tag says whether more follow.
constexpr size_t kPieceBytes = size_t{16} << 20U;
constexpr int kLastPiece = 0;
constexpr int kMorePieces = 1;

// Polls, because MPI's blocking calls keep a core busy. It spins through the short gaps between
// rounds, and then sleeps for 1/32 of the time already waited, up to a cap. A late message is
// therefore delayed little, and an idle rank wakes only 125 times a second.
template <typename Poll>
void WaitUntil(Poll is_done) {
  constexpr double kSpinSeconds = 0.002;
  constexpr double kLongestSleepSeconds = 0.008;
  const Stopwatch waited;
  while (!is_done()) {
    const double seconds = waited.Seconds();
    if (seconds < kSpinSeconds) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(
          std::chrono::duration<double>(std::min(seconds / 32, kLongestSleepSeconds)));
    }
  }
}

void Complete(MPI_Request& request) {
  WaitUntil([&request] {
    int done = 0;
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    return done != 0;
  });
}

// NOLINTBEGIN(concurrency-mt-unsafe): no other thread exists yet.
bool PrepareToRunAlone() {
  for (const char* set_by_launcher : {"OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "PMI_RANK"}) {
    if (std::getenv(set_by_launcher) != nullptr) return false;
  }
  // With these, Open MPI starts no daemon, needs no ssh and opens no port.
  setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
  setenv("OMPI_MCA_pml", "ob1", 0);
  setenv("OMPI_MCA_btl", "self", 0);
  return true;
}
// NOLINTEND(concurrency-mt-unsafe)

std::vector<std::string> GatherHosts(int ranks) {
  using Name = std::array<char, MPI_MAX_PROCESSOR_NAME>;
  Name own = {};
  int length = 0;
  MPI_Get_processor_name(own.data(), &length);
  std::vector<Name> names(ranks);
  MPI_Allgather(own.data(), sizeof(Name), MPI_CHAR, names.data(), sizeof(Name), MPI_CHAR,
                MPI_COMM_WORLD);
  std::vector<std::string> hosts;
  hosts.reserve(ranks);
  for (const Name& name : names) hosts.emplace_back(name.data());
  return hosts;
}

}  // namespace

struct MpiTransport::Posted {
  int to;
  MPI_Request request;
};

MpiTransport::MpiTransport() {
  // The watchdog talks to the other ranks from a thread of its own.
  const int wanted = PrepareToRunAlone() ? MPI_THREAD_SERIALIZED : MPI_THREAD_MULTIPLE;
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, wanted, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks_);
  MPI_Comm host = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
  MPI_Comm_size(host, &ranks_on_this_host_);
  MPI_Comm_free(&host);
  hosts_ = GatherHosts(ranks_);
}

MpiTransport::~MpiTransport() { MPI_Finalize(); }

void MpiTransport::Send(int to, absl::string_view message) {
  Post(to, message);
  Flush();
}

void MpiTransport::Post(int to, absl::string_view message) {
  bytes_sent_ += std::ssize(message);
  for (bool more = true; more;) {
    const size_t size = std::min(message.size(), kPieceBytes);
    more = size < message.size();
    MPI_Isend(message.data(), static_cast<int>(size), MPI_BYTE, to, more ? kMorePieces : kLastPiece,
              MPI_COMM_WORLD, &posted_.emplace_back(to, MPI_REQUEST_NULL).request);
    message.remove_prefix(size);
  }
}

void MpiTransport::Flush() {
  for (Posted& posted : posted_) {
    peer_ = posted.to;
    Complete(posted.request);
  }
  posted_.clear();
}

std::string MpiTransport::Receive(int from) {
  peer_ = from;
  std::string message;
  for (bool more = true; more;) {
    MPI_Status envelope;
    WaitUntil([&] {
      // MPI_Iprobe checks before it makes progress, so a second probe saves a whole sleep.
      int arrived = 0;
      for (int tries = 0; tries < 2 && arrived == 0; ++tries) {
        MPI_Iprobe(from, MPI_ANY_TAG, MPI_COMM_WORLD, &arrived, &envelope);
      }
      return arrived != 0;
    });
    int size = 0;
    MPI_Get_count(&envelope, MPI_BYTE, &size);
    const size_t received = message.size();
    message.resize(received + size);
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Irecv(message.data() + received, size, MPI_BYTE, from, envelope.MPI_TAG, MPI_COMM_WORLD,
              &request);
    Complete(request);
    more = envelope.MPI_TAG == kMorePieces;
  }
  return message;
}

}  // namespace emfold
