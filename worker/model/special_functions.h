// Boost.Math is slow to compile, so it stays behind this. Arguments must be positive.
#ifndef EMFOLD_WORKER_MODEL_SPECIAL_FUNCTIONS_H_
#define EMFOLD_WORKER_MODEL_SPECIAL_FUNCTIONS_H_

namespace emfold {

double LogGamma(double x);

// x log x - x - log Gamma(x), without the cancellation that large x would bring.
double StirlingGap(double x);

// log(to / from) - 1 + from / to, which is exact even when the two are close.
double Deviance(double from, double to);

// The x for which digamma(x) = y. Here y may be any number.
double InverseDigamma(double y);

// The x for which log x - digamma(x) = y.
double InverseLogMinusDigamma(double y);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_SPECIAL_FUNCTIONS_H_
