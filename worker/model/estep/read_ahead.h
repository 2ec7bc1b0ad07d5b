#ifndef EMFOLD_WORKER_MODEL_ESTEP_READ_AHEAD_H_
#define EMFOLD_WORKER_MODEL_ESTEP_READ_AHEAD_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "worker/base/scratch_space.h"
#include "worker/model/estep/bound_model.h"

namespace emfold {

// Streams the columns that a model reads from the ScratchSpace, for one thread of a pass. The rows
// are taken a window at a time: the disk reads the next while the thread works on this one, and the
// one before is let go.
class ReadAhead {
 public:
  explicit ReadAhead(const BoundModel& bound);

  // Call it before reading a block. Positions count from the shard's first observation.
  void Reach(int64_t observation) {
    if (!arrays_.empty() && (observation < window_.begin || observation >= window_.end))
      MoveTo(observation);
  }

 private:
  struct Array {
    const ColumnView* view;
    const char* first;
    size_t bytes_of_cell;
  };

  void MoveTo(int64_t observation);
  void Advise(Range observations, ScratchSpace::Need need) const;

  // Only those that are on the disk.
  std::vector<Array> arrays_;
  Range all_;
  int64_t observations_in_window_ = 0;
  size_t max_bytes_of_array_ = 0;
  Range window_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_ESTEP_READ_AHEAD_H_
