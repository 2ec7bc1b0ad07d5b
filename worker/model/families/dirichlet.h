// The `dirichlet` family: positive shares that add up to 1. With a_j the concentrations and A their
// sum:
//
//   Density      Gamma(A) product over j of x_j^(a_j - 1) / Gamma(a_j)
//   Statistics   sum w, and sum w log x_j for each j
//   M-step       solves digamma(a_j) = digamma(A) + sum w log x_j / sum w, by bisection on A
//
// See Minka, "Estimating a Dirichlet distribution". `lda` uses the last three functions too.
//
// combinators/registry.cc lists it, and node/node.h defines the weights w.
#ifndef EMFOLD_WORKER_MODEL_FAMILIES_DIRICHLET_H_
#define EMFOLD_WORKER_MODEL_FAMILIES_DIRICHLET_H_

#include <span>

#include "worker/model/node/family.h"

namespace emfold {

Family DirichletFamily();

// `beta` is the same for the two shares x and 1 - x.
Family BetaFamily();

// The M-step, from the mean log of each share. A concentration whose mean log is NaN keeps its
// value. Returns whether their total reached its upper limit.
bool FitConcentrations(std::span<const double> mean_logs, std::span<double> concentrations);

// Given a weight in sums[0], sets sums[1 + j] to that weight times the expected log of share j.
void ExpectLogShares(std::span<const double> concentrations, double* sums);

// The gradient of the log-likelihood, from sums that are laid out in the same way.
void ConcentrationGradient(std::span<const double> concentrations, const double* sums,
                           double* gradient);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_FAMILIES_DIRICHLET_H_
