// The M-step for probabilities that add up to 1 (a simplex): mixing weights, transitions and the
// probabilities of labels. The Update of each such node calls it. With n_j the expected count of
// outcome j, and m the weight of a prior whose mode is q:
//
//   p_j = (n_j + m q_j) / sum over k of (n_k + m q_k).
//
// A zero in the starting values is "structural": it stays zero, and is left out of the sum.
#ifndef EMFOLD_WORKER_MODEL_NODE_SIMPLEX_H_
#define EMFOLD_WORKER_MODEL_NODE_SIMPLEX_H_

#include <cstdint>
#include <span>

#include "worker/base/random.h"
#include "worker/model/node/update_group.h"

namespace emfold {

// EM never revives a probability of 0, so a discrete family's start mixes in up to this share of
// the distribution of all the rows.
inline constexpr double kDiscreteSmoothing = 0.05;

// The floor on an estimated probability. It is too small to affect a result, and keeps an estimate
// distinct from a structural zero.
inline constexpr double kSmallestEstimate = 1e-100;

// Where one simplex lies among a copy's parameters, and where its counts lie among the statistics.
struct SimplexLayout {
  // The parameter's index in the family's list.
  int parameter;
  // The offset of the first probability.
  int64_t position = 0;
  int size;
  // The offset of the first count.
  int64_t first_count;
  int64_t count_stride = 1;
};

// Sets the probabilities in proportion to their counts and the prior's.
void UpdateSimplex(const UpdateGroup& group, const SimplexLayout& layout);

// A Markov chain. A copy's parameters are a table with a row of initial probabilities, and then a
// row of transitions from each state. Its counts are a table of the same shape.
struct ChainLayout {
  // The two parameters' indices in the family's list.
  int initial;
  int transitions;
  int states;
  // The offset of the first count.
  int64_t first_count;
};

// UpdateSimplex for each row of the table.
void UpdateChain(const UpdateGroup& group, const ChainLayout& layout);

// For Estimable::Gradient: gradient_j = count_j / p_j, or 0 at a structural zero.
void SimplexGradient(const double* probabilities, int size, const double* counts, double* gradient,
                     int64_t count_stride = 1);
// The same for a chain's whole table.
void ChainGradient(const double* probabilities, int states, const double* counts, double* gradient);
// The derivative of successes log p + failures log(1 - p), or 0 if p is 0 or 1.
double ProbabilityGradient(double probability, double successes, double failures);

// Replaces counts with their expected values under the probabilities, keeping their total.
void ExpectCounts(const double* probabilities, int size, double* counts, int64_t count_stride = 1);
// The same for a chain, row by row.
void ExpectChainCounts(const double* probabilities, int states, double* counts);

// Where a single probability lies. The members mean the same as in SimplexLayout.
struct ProbabilityLayout {
  int parameter;
  int64_t position = 0;
};

// Sets the probability to part / whole, with the prior's rows added. A starting value of 0 or 1 is
// structural.
void UpdateProbability(Members sharing, ProbabilityLayout layout, double part, double whole);

// Scales each run of `size` values to a sum of 1. Zeros stay zero.
void NormaliseRows(std::span<double> values, size_t size);

// Draws an index with these probabilities.
int DrawIndex(std::span<const double> probabilities, KeyedRandom& random);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_NODE_SIMPLEX_H_
