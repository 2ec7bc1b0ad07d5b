#pragma once
#include <cstdlib>
namespace emfold {
inline double Tune(const char* n, double d) {
  const char* v = std::getenv(n);
  return v ? std::atof(v) : d;
}
}  // namespace emfold
