#include "server/stop_request.h"

#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <array>
#include <csignal>

namespace emfold {
namespace {

sigset_t StopSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGTERM, SIGINT, SIGHUP, SIGUSR1}) {
    // A blocked signal is kept even if it is ignored, which would undo nohup.
    struct sigaction current = {};
    sigaction(number, nullptr, &current);
    if (number != SIGHUP || current.sa_handler != SIG_IGN) sigaddset(&signals, number);
  }
  return signals;
}

bool StandardInputEnded() {
  std::array<char, 256> discarded{};
  return read(STDIN_FILENO, discarded.data(), discarded.size()) <= 0;
}

}  // namespace

void BlockStopSignals() {
  sigset_t signals = StopSignals();
  // Whoever reads the log may go first.
  sigaddset(&signals, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

void AwaitStopRequest(bool watch_standard_input) {
  const sigset_t signals = StopSignals();
  std::array<pollfd, 2> sources = {
      {{.fd = signalfd(-1, &signals, SFD_CLOEXEC), .events = POLLIN},
       {.fd = watch_standard_input ? STDIN_FILENO : -1, .events = POLLIN}}};
  for (bool asked = false; !asked;) {
    if (poll(sources.data(), sources.size(), -1) <= 0) continue;
    asked = sources[0].revents != 0 || StandardInputEnded();
  }
  close(sources[0].fd);
}

}  // namespace emfold
