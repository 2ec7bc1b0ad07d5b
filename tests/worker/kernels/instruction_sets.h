#ifndef EMFOLD_TESTS_WORKER_KERNELS_INSTRUCTION_SETS_H_
#define EMFOLD_TESTS_WORKER_KERNELS_INSTRUCTION_SETS_H_

#include <cstdint>
#include <vector>

#include "worker/kernels/instruction_set.h"

namespace emfold::kernels {

// Each one that this CPU has.
inline std::vector<int64_t> InstructionSets() {
  std::vector<int64_t> sets;
  for (auto rest = static_cast<uint64_t>(AvailableInstructionSets()); rest != 0; rest &= rest - 1) {
    sets.push_back(static_cast<int64_t>(rest & ~(rest - 1)));
  }
  return sets;
}

}  // namespace emfold::kernels

#endif  // EMFOLD_TESTS_WORKER_KERNELS_INSTRUCTION_SETS_H_
