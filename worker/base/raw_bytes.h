// Numbers and plain structs as the bytes that they have in memory, for compact logs, stored files
// and messages between ranks. Every rank and every reader is little-endian, so nothing is swapped.
#ifndef EMFOLD_WORKER_BASE_RAW_BYTES_H_
#define EMFOLD_WORKER_BASE_RAW_BYTES_H_

#include <bit>
#include <cstring>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace emfold {

static_assert(std::endian::native == std::endian::little, "stored numbers are little-endian");

// A view of the bytes of `count` values.
template <typename T>
absl::string_view RawBytes(const T* values, size_t count = 1) {
  return {reinterpret_cast<const char*>(values), count * sizeof(T)};
}

// A copy of the values that RawBytes gave these bytes for.
template <typename T>
std::vector<T> FromRawBytes(absl::string_view bytes) {
  std::vector<T> values(bytes.size() / sizeof(T));
  bytes.copy(reinterpret_cast<char*>(values.data()), values.size() * sizeof(T));
  return values;
}

template <typename T>
void AppendRaw(T value, auto& bytes) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof(T));
}

// Removes one value from the front of `bytes`, which must be long enough, and returns it.
template <typename T>
T ConsumeRaw(absl::string_view& bytes) {
  T value;
  std::memcpy(&value, bytes.data(), sizeof(T));
  bytes.remove_prefix(sizeof(T));
  return value;
}

}  // namespace emfold

#endif  // EMFOLD_WORKER_BASE_RAW_BYTES_H_
