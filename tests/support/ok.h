#ifndef EMFOLD_TESTS_SUPPORT_OK_H_
#define EMFOLD_TESTS_SUPPORT_OK_H_

#include <cstdlib>
#include <iostream>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "gmock/gmock.h"

namespace emfold {

// The value. An error ends the test program, which runs one test at a time.
template <typename T>
T Ok(absl::StatusOr<T> result) {
  if (!result.ok()) {
    std::cerr << "unexpected error: " << result.status() << '\n';
    std::abort();
  }
  return *std::move(result);
}

inline void ExpectBadInput(const absl::Status& status, const std::string& part_of_message) {
  EXPECT_EQ(status.code(), absl::StatusCode::kInvalidArgument) << part_of_message;
  EXPECT_THAT(std::string(status.message()), testing::HasSubstr(part_of_message));
}

}  // namespace emfold

#endif  // EMFOLD_TESTS_SUPPORT_OK_H_
