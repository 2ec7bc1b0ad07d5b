// Numbers with an exponent of their own, as the kernels of kernels/extended_chain.h hold them.
#ifndef EMFOLD_WORKER_MODEL_HIDDEN_EXTENDED_H_
#define EMFOLD_WORKER_MODEL_HIDDEN_EXTENDED_H_

#include <algorithm>
#include <cmath>
#include <numbers>

#include "worker/kernels/extended_chain.h"
#include "worker/model/hidden/chain.h"

namespace emfold {

// mantissa * 2^exponent.
struct Extended {
  double mantissa = 1;
  double exponent = 0;

  static Extended Of(double value) {
    int exponent = 0;
    const double mantissa = std::frexp(value, &exponent);
    return {.mantissa = mantissa, .exponent = value > 0 ? exponent : kernels::kExponentOfZero};
  }

  static Extended Exp(double log) {
    if (!(log > kImpossible)) return Of(0);
    const double exponent = std::round(log * std::numbers::log2e);
    // So large a log has no digits left for a mantissa.
    if (exponent < kernels::kLeastExactExponent) return {.exponent = exponent};
    return {.mantissa = std::exp(std::fma(-exponent, std::numbers::ln2, log)),
            .exponent = exponent};
  }
  double Log() const {
    return exponent < kernels::kExponentOfZero / 2
               ? kImpossible
               : std::log(mantissa) + (exponent * std::numbers::ln2);
  }

  Extended operator/(Extended other) const {
    return {.mantissa = mantissa / other.mantissa, .exponent = exponent - other.exponent};
  }
  Extended operator*(Extended other) const {
    return {.mantissa = mantissa * other.mantissa, .exponent = exponent + other.exponent};
  }
  double Value() const {
    return exponent < kSmallestExponent * std::numbers::log2e
               ? 0
               : std::ldexp(mantissa, static_cast<int>(exponent));
  }
};

template <typename Term>
Extended SumOf(int count, Term term) {
  Extended top = {.exponent = term(0).exponent};
  for (int j = 1; j < count; ++j) top.exponent = std::max(top.exponent, term(j).exponent);
  double sum = 0;
  for (int j = 0; j < count; ++j) sum += (term(j) / top).Value();
  return {.mantissa = sum, .exponent = top.exponent};
}

inline kernels::ExtendedPage ForKernels(const ForwardPage& page) {
  return {.mantissas = static_cast<const kernels::Page&>(page), .exponents = page.exponents};
}

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_HIDDEN_EXTENDED_H_
