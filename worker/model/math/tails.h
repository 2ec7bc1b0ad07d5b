// The logs of the tails of distributions, for censored rows. They stay accurate where the tails
// themselves underflow, because a continued fraction then takes over (NIST's Digital Library of
// Mathematical Functions, sections 7.9, 8.9 and 8.17).
#ifndef EMFOLD_WORKER_MODEL_MATH_TAILS_H_
#define EMFOLD_WORKER_MODEL_MATH_TAILS_H_

namespace emfold {

// For a standard normal Z: log p(z), and log P(Z > z).
double NormalLogDensity(double z);
double NormalLogTail(double z);

// The hazard p(z) / P(Z > z), minus z. The two would cancel for a large z.
double NormalHazardExcess(double z);

// The logs of the functions in special_functions.h.
double LogLowerGamma(double a, double x);
double LogUpperGamma(double a, double x);
double LogIncompleteBeta(double a, double b, double x, double complement);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_MATH_TAILS_H_
