// Loads the modules that hold all the code that uses Arrow, for the command and the server.
//
// Arrow takes longer to load than most commands take to run, so only a process that meets such a
// file pays for it. Its libraries also export their own copy of OpenSSL, which would replace gRPC's
// if a program linked them. A module's symbols, and those of its libraries, stay local to it.
#ifndef EMFOLD_PROTO_CPP_SUPPORT_MODULE_H_
#define EMFOLD_PROTO_CPP_SUPPORT_MODULE_H_

#include <string>

#include "absl/status/statusor.h"

namespace emfold {

// Returns the address of a symbol of lib/emfold/MODULE.so, in the installation that holds this
// program. The module stays loaded. Any thread may call this.
absl::StatusOr<void*> LoadSymbol(const std::string& module, const char* symbol);

// Like LoadSymbol, for an extern "C" function of this type.
template <typename Function>
absl::StatusOr<Function*> LoadFromModule(const std::string& module, const char* function) {
  const absl::StatusOr<void*> address = LoadSymbol(module, function);
  if (!address.ok()) return address.status();
  return reinterpret_cast<Function*>(*address);
}

}  // namespace emfold

#endif  // EMFOLD_PROTO_CPP_SUPPORT_MODULE_H_
