#ifndef EMFOLD_PROTO_SUPPORT_FILE_PATTERN_H_
#define EMFOLD_PROTO_SUPPORT_FILE_PATTERN_H_

#include <string>
#include <vector>

namespace emfold {
// The paths under `folder` that match a pattern with *, ? and [], in byte order. A path that exists
// as written matches only itself, and so does one without those characters.
std::vector<std::string> ExpandPattern(const std::string& pattern, const std::string& folder = "");

}  // namespace emfold

#endif  // EMFOLD_PROTO_SUPPORT_FILE_PATTERN_H_
