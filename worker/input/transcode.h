#ifndef EMFOLD_WORKER_INPUT_TRANSCODE_H_
#define EMFOLD_WORKER_INPUT_TRANSCODE_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "worker/input/filter.h"

namespace emfold {

// Gives UTF-8. It takes any name that iconv knows.
absl::StatusOr<std::unique_ptr<Filter>> MakeTranscoder(const std::string& encoding);

bool NamesUtf8(absl::string_view encoding);

// Reads each line that is not UTF-8 as Windows-1252, if it can be that. The choice is made line by
// line so that it does not depend on where a file is cut. Returns the first such line, from 0.
std::optional<int64_t> RepairLegacyLines(std::string& text);

}  // namespace emfold

#endif  // EMFOLD_WORKER_INPUT_TRANSCODE_H_
