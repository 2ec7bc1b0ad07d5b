#include "proto/support/file_pattern.h"

#include <glob.h>

#include <algorithm>
#include <filesystem>

#include "absl/strings/str_replace.h"

namespace emfold {
std::vector<std::string> ExpandPattern(const std::string& pattern, const std::string& folder) {
  const std::string prefix = folder.empty() || folder.ends_with('/') ? folder : folder + "/";
  std::error_code error;
  if (pattern.find_first_of("*?[") == std::string::npos ||
      std::filesystem::exists(prefix + pattern, error))
    return {prefix + pattern};
  const std::string escaped =
      absl::StrReplaceAll(prefix, {{"\\", "\\\\"}, {"*", "\\*"}, {"?", "\\?"}, {"[", "\\["}});
  glob_t found = {};
  std::vector<std::string> paths;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): only GLOB_TILDE would touch shared state.
  if (glob((escaped + pattern).c_str(), GLOB_NOSORT, nullptr, &found) == 0)
    paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  std::ranges::sort(paths);
  return paths;
}

}  // namespace emfold
