#ifndef EMFOLD_WORKER_LOAD_COLUMNAR_FINGERPRINT_H_
#define EMFOLD_WORKER_LOAD_COLUMNAR_FINGERPRINT_H_

#include <cstdint>
#include <map>
#include <optional>
#include <span>

#include "absl/strings/string_view.h"
#include "worker/base/checksum.h"
#include "worker/base/range.h"

namespace emfold {

// The fingerprint of some ranges of a columnar file, taken from the bytes as its decoder reads
// them. It is the sum of the checksums of each range's blocks.
class ColumnarFingerprint {
 public:
  ColumnarFingerprint(std::span<const Range> ranges, int file_number);

  // Takes any bytes of the file, and uses those that continue a range.
  void Observe(int64_t offset, absl::string_view bytes);
  // The next bytes that it still lacks, at most a block of them. Empty once the value is whole.
  Range NextLacking() const;
  // The bytes that it lacks before this offset, in the same range. Observe needs those first.
  Range LackingBefore(int64_t offset) const;
  uint64_t value() const { return sum_; }

 private:
  struct Rest {
    int64_t end;
    // These are for the block that has begun, if one has.
    int64_t end_of_block = 0;
    std::optional<RunningChecksum> block;
  };

  // Takes bytes of the rest of a range, which begins at `begin`, and returns where it then begins.
  int64_t Continue(int64_t begin, absl::string_view bytes, Rest& rest);

  uint64_t salt_;
  uint64_t sum_ = 0;
  // By where each begins.
  std::multimap<int64_t, Rest> rests_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_LOAD_COLUMNAR_FINGERPRINT_H_
