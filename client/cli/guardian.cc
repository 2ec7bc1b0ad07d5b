#include "client/cli/guardian.h"

#include <poll.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <iostream>
#include <system_error>

#include "proto/support/last_error.h"
#include "proto/support/temporary_directory.h"

namespace emfold {
namespace {

// What the program gets to stop by itself, and then after SIGTERM.
constexpr int kGraceMilliseconds = 2500;

[[noreturn]] void Become(std::vector<std::string> command, const GuardedProgram& program,
                         const std::filesystem::path& folder) {
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
  dup2(program.lifeline, STDIN_FILENO);
  if (program.output != -1) dup2(program.output, STDOUT_FILENO);
  // Open MPI keeps its session files there.
  setenv("TMPDIR", folder.c_str(), 1);  // NOLINT(concurrency-mt-unsafe): there is one thread.
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);
  execvp(words[0], words.data());
  std::cerr << "emfold: cannot run " << command[0] << ": " << LastError()
            << "; install it, or put it on the PATH\n";
  std::_Exit(1);
}

int Outlive(pid_t child, int child_signals, int lifeline) {
  // With no events asked for, poll reports only the hang-up, and leaves the input to the child.
  std::array<pollfd, 2> sources = {{{.fd = child_signals, .events = POLLIN}, {.fd = lifeline}}};
  bool asked_to_stop = false;
  int status = 0;
  for (int next_signal = SIGTERM; waitpid(child, &status, WNOHANG) == 0;) {
    const int ready =
        poll(sources.data(), asked_to_stop ? 1 : 2, asked_to_stop ? kGraceMilliseconds : -1);
    if (ready == 0) kill(child, std::exchange(next_signal, SIGKILL));
    signalfd_siginfo signal = {};
    while (read(child_signals, &signal, sizeof(signal)) > 0) continue;
    asked_to_stop = asked_to_stop || sources[1].revents != 0;
  }
  if (asked_to_stop) return 0;
  if (WIFSIGNALED(status))
    std::cerr << "emfold: the service died of signal " << WTERMSIG(status) << '\n';
  return status == 0 ? 0 : 1;
}

}  // namespace

int Guard(const GuardedProgram& program) {
  // Out of the terminal's reach, so that Ctrl-C and a kill of the process group hit the command
  // only.
  setsid();
  // A socket's path, which lies in the folder, holds only about 100 bytes.
  std::error_code error;
  const bool too_long = std::filesystem::temp_directory_path(error).native().size() > 70;
  const auto folder = TemporaryDirectory::Create(too_long ? "/tmp" : "");
  if (!folder.ok()) {
    std::cerr << "emfold: " << folder.status().message() << "; set TMPDIR to a writable folder\n";
    return 1;
  }
  sigset_t child_ended;
  sigemptyset(&child_ended);
  sigaddset(&child_ended, SIGCHLD);
  std::signal(SIGCHLD, SIG_DFL);
  pthread_sigmask(SIG_BLOCK, &child_ended, nullptr);
  const int child_signals = signalfd(-1, &child_ended, SFD_CLOEXEC | SFD_NONBLOCK);

  const std::filesystem::path& path = (*folder)->path();
  const pid_t child = fork();
  if (child == 0) Become(program.command(path), program, path);
  if (program.output != -1) close(program.output);
  return child < 0 ? 1 : Outlive(child, child_signals, program.lifeline);
}

}  // namespace emfold
