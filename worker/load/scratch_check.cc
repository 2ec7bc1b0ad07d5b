#include "worker/load/scratch_check.h"

#include <unistd.h>

#include <array>
#include <climits>
#include <vector>

#include "worker/base/checksum.h"
#include "worker/base/scratch_space.h"
#include "worker/load/shuffle_plan.h"

namespace emfold {

bool AllHaveScratchFor(Transport& transport, int64_t bytes) {
  std::array<char, HOST_NAME_MAX + 1> name = {};
  gethostname(name.data(), HOST_NAME_MAX);
  const auto host = static_cast<int64_t>(Checksum(name.data()));
  int64_t of_host = 0;
  for (const std::vector<int64_t>& other : GatherOnAll(transport, std::array{host, bytes}))
    of_host += other[0] == host ? other[1] : 0;
  return SumOverRanks(transport, ScratchSpace::Current()->HasRoomFor(of_host) ? 0 : 1).total == 0;
}

}  // namespace emfold
