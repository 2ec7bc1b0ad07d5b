// A small process between the command and the service that it starts. No signal to the command, not
// even SIGKILL, can leave the service behind: when the command's end of a pipe closes, the service
// sees its input end and stops, and the guardian makes sure of that and removes its files.
#ifndef EMFOLD_CLIENT_CLI_GUARDIAN_H_
#define EMFOLD_CLIENT_CLI_GUARDIAN_H_

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace emfold {

struct GuardedProgram {
  // The program and its arguments, given the private folder that it may use.
  std::function<std::vector<std::string>(const std::filesystem::path&)> command;
  // The read end of the pipe, which becomes its standard input.
  int lifeline;
  // Becomes its standard output, unless it is -1.
  int output;
};

// The whole life of the guardian, just after the fork. Returns the exit status: 0 if the program
// ended well or was asked to.
int Guard(const GuardedProgram& program);

}  // namespace emfold

#endif  // EMFOLD_CLIENT_CLI_GUARDIAN_H_
