#ifndef EMFOLD_TESTS_FUZZ_LOAD_TWICE_H_
#define EMFOLD_TESTS_FUZZ_LOAD_TWICE_H_

#include <string>

#include "emfold/v1/dataset.pb.h"

namespace emfold {
// Loads a file as one piece, and as several on two lanes, and requires the same dataset.
void LoadTwice(const std::string& bytes, const v1::ReadOptions& options);

}  // namespace emfold

#endif  // EMFOLD_TESTS_FUZZ_LOAD_TWICE_H_
