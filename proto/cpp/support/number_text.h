// Writes numbers straight into a buffer, for output that has millions of them.
#ifndef EMFOLD_PROTO_CPP_SUPPORT_NUMBER_TEXT_H_
#define EMFOLD_PROTO_CPP_SUPPORT_NUMBER_TEXT_H_

#include <charconv>
#include <cmath>

namespace emfold {

// As in -2.2250738585072014e-308.
inline constexpr int kMaxCharsOfNumber = 24;

// Writes the text of FormatNumber, and returns its end.
inline char* WriteNumber(double value, char* begin) {
  char* const limit = begin + kMaxCharsOfNumber;
  const bool is_whole = std::abs(value) < 1e15 && value == std::trunc(value);
  return is_whole ? std::to_chars(begin, limit, value, std::chars_format::fixed).ptr
                  : std::to_chars(begin, limit, value).ptr;
}

}  // namespace emfold

#endif  // EMFOLD_PROTO_CPP_SUPPORT_NUMBER_TEXT_H_
