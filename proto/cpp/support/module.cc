#include "proto/cpp/support/module.h"

#include <dlfcn.h>

#include <filesystem>
#include <system_error>

#include "absl/strings/str_cat.h"

namespace emfold {

absl::StatusOr<void*> LoadSymbol(const std::string& module, const char* symbol) {
  std::error_code error;
  const std::filesystem::path path = std::filesystem::read_symlink("/proc/self/exe", error)
                                         .replace_filename("../lib/emfold/" + module + ".so")
                                         .lexically_normal();
  void* const handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  // NOLINTNEXTLINE(misc-const-correctness): the caller gets it as it is.
  void* const address = handle == nullptr ? nullptr : dlsym(handle, symbol);
  if (address != nullptr) return address;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps the message for each thread.
  const char* const reason = dlerror();
  return absl::FailedPreconditionError(absl::StrCat(
      "cannot load the support for Parquet and Arrow (", reason, "); install emfold whole"));
}

}  // namespace emfold
