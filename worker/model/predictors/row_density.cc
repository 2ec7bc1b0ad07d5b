#include "worker/model/predictors/row_density.h"

#include <algorithm>
#include <cmath>

#include "worker/model/family_parts/supports.h"

namespace emfold {
namespace {

double LogAboveZero(double x) { return std::log(AboveZero(x)); }

double Logit(double p) { return LogAboveZero(p) - LogAboveZero(1 - p); }

// It stays off 0 and 1, which would be structural.
double InverseLogit(double x) {
  return std::min(AboveZero(1 / (1 + std::exp(-x))), std::nextafter(1.0, 0.0));
}

}  // namespace

double RowDensity::Link::ToCoordinate(double value) const {
  switch (function) {
    case Function::kIdentity:
      break;
    case Function::kLog:
      return LogAboveZero(value);
    case Function::kMinusLog:
      return -LogAboveZero(value);
    case Function::kLogit:
      return Logit(value);
    case Function::kMinusLogit:
      return -Logit(value);
  }
  return value;
}

double RowDensity::Link::ToValue(double at) const {
  switch (function) {
    case Function::kIdentity:
      break;
    case Function::kLog:
      return AboveZero(std::exp(at));
    case Function::kMinusLog:
      return AboveZero(std::exp(-at));
    case Function::kLogit:
      return InverseLogit(at);
    case Function::kMinusLogit:
      return InverseLogit(-at);
  }
  return at;
}

double RowDensity::Link::Slope(double value) const {
  if (function == Function::kIdentity) return 1;
  const bool is_logit = function == Function::kLogit || function == Function::kMinusLogit;
  const double inverse = is_logit ? value * (1 - value) : value;
  if (inverse == 0) return 0;
  return (function == Function::kLog || function == Function::kLogit ? 1 : -1) / inverse;
}

}  // namespace emfold
