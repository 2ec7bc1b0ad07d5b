#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/load_twice.h"

namespace emfold {
void Fuzz(const std::string& input) {
  v1::ReadOptions options;
  options.set_format(input.starts_with('[') ? v1::ReadOptions::FORMAT_JSON_ARRAY
                                            : v1::ReadOptions::FORMAT_JSON_LINES);
  if (input.size() % 4 == 0) options.set_group_by("id");
  LoadTwice(input, options);
}

}  // namespace emfold
