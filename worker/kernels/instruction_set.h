// Which vector instructions the kernels use. Sums round differently at different widths, so all
// the ranks of a world must use the same ones.
#ifndef EMFOLD_WORKER_KERNELS_INSTRUCTION_SET_H_
#define EMFOLD_WORKER_KERNELS_INSTRUCTION_SET_H_

#include <cstdint>
#include <string>

namespace emfold::kernels {

// One bit for each set that this CPU has and this build holds kernels for.
int64_t AvailableInstructionSets();

// From now on, uses the best of these. No kernel may be running.
void UseInstructionSets(int64_t sets);

// Such as "AVX2".
std::string InstructionSetInUse();

}  // namespace emfold::kernels

#endif  // EMFOLD_WORKER_KERNELS_INSTRUCTION_SET_H_
