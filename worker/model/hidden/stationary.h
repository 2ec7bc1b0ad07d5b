// A chain that starts in its stationary distribution pi, for an `hmm` with initial=stationary. With
// A the transitions, n their expected counts and m those of the first states, its M-step raises
//
//   Q(A) = sum of n_ij log A_ij + sum of m_k log pi_k(A),   where pi A = pi.
//
// The derivative of the second sum by A_ij is pi_i h_j, where h solves Poisson's equation
// h - A h = m / pi - sum(m) (Schweitzer, 1968). Both pi and h come from eliminating the states one
// by one (Grassmann, Taksar and Heyman, 1985), which stays accurate for a chain that rarely moves.
//
// Matrices are row-major. A "table" is a copy's parameters or counts, as in ChainLayout.
#ifndef EMFOLD_WORKER_MODEL_HIDDEN_STATIONARY_H_
#define EMFOLD_WORKER_MODEL_HIDDEN_STATIONARY_H_

#include <vector>

#include "worker/model/node/simplex.h"
#include "worker/model/node/update_group.h"

namespace emfold {

// Whether every state can reach every other. The functions below require it.
bool IsIrreducible(int states, const double* transitions);

// No probability is under kSmallestEstimate.
std::vector<double> StationaryDistribution(int states, const double* transitions);

// Raises Q until it stops rising, and sets the initial probabilities to pi. Structural zeros stay.
void UpdateStationaryChain(const UpdateGroup& group, const ChainLayout& layout);

// Writes the derivative of Q to the transitions' rows of a table.
void StationaryChainGradient(const double* table, int states, const double* counts,
                             double* gradient);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_HIDDEN_STATIONARY_H_
