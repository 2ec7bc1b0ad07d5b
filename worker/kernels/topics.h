// The inner loop of a topic model, over one document.
#ifndef EMFOLD_WORKER_KERNELS_TOPICS_H_
#define EMFOLD_WORKER_KERNELS_TOPICS_H_

#include "worker/kernels/tile.h"

namespace emfold::kernels {

// Stands for a word that no topic in use can yield.
inline constexpr double kTinyProbability = 1e-300;

// shares[k] = exp(digamma(x[k])), to twelve digits and up to one factor that keeps the greatest
// from underflowing. Each x is between 1e-300 and 1e30, and both arrays have room for
// PadRows(count).
void ExpDigamma(const double* x, int count, double* shares);

// Each has a value for each distinct word. `rows` is a multiple of kRowGroup.
struct WordLines {
  int rows;
  const double* counts;
  double* mixed;
  double* ratios;
};

// mixed[i] = sum_k shares[k] topics[k][i]; ratios[i] = counts[i] / max(mixed[i], kTinyProbability).
void ExplainWords(ConstTile topics, const double* shares, const WordLines& words);

}  // namespace emfold::kernels

#endif  // EMFOLD_WORKER_KERNELS_TOPICS_H_
