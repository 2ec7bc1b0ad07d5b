// The special functions and one-dimensional solvers that densities and M-steps call. It wraps
// Boost.Math, which is slow to compile and so stays out of the header. Arguments must be positive
// unless a comment says otherwise. An error gives an infinity or a NaN, and never an exception.
#ifndef EMFOLD_WORKER_MODEL_MATH_SPECIAL_FUNCTIONS_H_
#define EMFOLD_WORKER_MODEL_MATH_SPECIAL_FUNCTIONS_H_

#include "absl/functional/function_ref.h"

namespace emfold {

double LogGamma(double x);
double Digamma(double x);
double Trigamma(double x);

// For whole numbers, with 0 <= k <= n.
double LogFactorial(double count);
double LogChoose(double n, double k);

double LogBeta(double a, double b);

// The regularised incomplete functions P(a, x), Q(a, x) and I_x(a, b). `complement` is 1 - x, which
// the caller may know more exactly. tails.h has their logs.
double LowerGamma(double a, double x);
double UpperGamma(double a, double x);
double IncompleteBeta(double a, double b, double x, double complement);

// The z for which a standard normal lies between -z and z with this probability.
double CentralNormalQuantile(double probability);

// x log x - x - log Gamma(x), without the cancellation that large x would bring.
double StirlingGap(double x);

// log(to / from) - 1 + from / to, without cancellation when the two are close.
double Deviance(double from, double to);

// The x for which digamma(x) = y. Here y may be any number.
double InverseDigamma(double y);

// log x - digamma(x), without the cancellation that large x would bring.
double LogMinusDigamma(double x);

// The x for which log x - digamma(x) = y.
double InverseLogMinusDigamma(double y);

// With I the modified Bessel function and v = size / 2 - 1, for a size of 2 or more and x >= 0:
// log(I_v(x) exp(-x) / x^v), and 1 - I_(v+1)(x) / I_v(x).
double LogScaledBessel(int size, double x);
double BesselRatioComplement(int size, double x);

// Finds by bisection the point in [low, high] at which `holds` turns from true to false.
double Bisect(absl::FunctionRef<bool(double)> holds, double low, double high);

// Finds a local maximum in [low, high] by Brent's method. The interval must include 0, which stands
// for no change, and the result is 0 unless the maximum is strictly better.
double MaximiseStep(absl::FunctionRef<double(double)> objective, double low, double high);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_MATH_SPECIAL_FUNCTIONS_H_
