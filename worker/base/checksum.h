#ifndef EMFOLD_WORKER_BASE_CHECKSUM_H_
#define EMFOLD_WORKER_BASE_CHECKSUM_H_

#include <cstdint>
#include <memory>

#include "absl/strings/string_view.h"

struct XXH3_state_s;

namespace emfold {

// Returns the 64-bit XXH3 hash, which is the same in every process. It detects accidental damage,
// not forgery. Stored files contain its values, so the function must not change.
uint64_t Checksum(absl::string_view bytes, uint64_t seed = 0);

// The same for bytes that come in pieces.
class RunningChecksum {
 public:
  explicit RunningChecksum(uint64_t seed);

  void Add(absl::string_view bytes);
  uint64_t value() const;

 private:
  struct Free {
    void operator()(XXH3_state_s* state) const;
  };

  std::unique_ptr<XXH3_state_s, Free> state_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_BASE_CHECKSUM_H_
