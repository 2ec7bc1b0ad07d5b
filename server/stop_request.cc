#include "server/stop_request.h"

#include <poll.h>
#include <unistd.h>

#include <array>

#include "proto/support/stop_signals.h"

namespace emfold {
namespace {

bool StandardInputEnded() {
  std::array<char, 256> discarded{};
  return read(STDIN_FILENO, discarded.data(), discarded.size()) <= 0;
}

}  // namespace

void AwaitStopRequest(bool watch_standard_input) {
  std::array<pollfd, 2> sources = {
      {{.fd = OpenStopSignals(), .events = POLLIN},
       {.fd = watch_standard_input ? STDIN_FILENO : -1, .events = POLLIN}}};
  for (bool asked = false; !asked;) {
    if (poll(sources.data(), sources.size(), -1) <= 0) continue;
    asked = sources[0].revents != 0 || StandardInputEnded();
  }
  close(sources[0].fd);
}

}  // namespace emfold
