#include "worker/base/cores.h"

#include <sched.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <optional>
#include <thread>

namespace emfold {
namespace {

// No quota reads as "max" in cgroup v2 and as -1 in v1.
std::optional<double> QuotaInCores(const std::filesystem::path& root) {
  double quota = 0;
  double period = 0;
  if (std::ifstream version_2(root / "cpu.max"); version_2) {
    version_2 >> quota >> period;
  } else {
    std::ifstream(root / "cpu/cpu.cfs_quota_us") >> quota;
    std::ifstream(root / "cpu/cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return quota / period;
}

}  // namespace

int UsableCores(const std::filesystem::path& cgroup_root) {
  cpu_set_t mask;
  int cores = sched_getaffinity(0, sizeof(mask), &mask) == 0
                  ? CPU_COUNT(&mask)
                  : static_cast<int>(std::thread::hardware_concurrency());
  if (const std::optional<double> quota = QuotaInCores(cgroup_root)) {
    cores = std::min(cores, static_cast<int>(std::ceil(*quota)));
  }
  return std::max(cores, 1);
}

}  // namespace emfold
