// The weighted alternatives over which a RowIntegral sums. Each is one choice of components and
// slices for a row, under which its missing cells are jointly normal.
#ifndef EMFOLD_WORKER_MODEL_IMPUTING_HYPOTHESES_H_
#define EMFOLD_WORKER_MODEL_IMPUTING_HYPOTHESES_H_

#include <vector>

#include "worker/model/compiled/model.h"
#include "worker/model/imputing/joint_normal.h"
#include "worker/model/imputing/slices.h"

namespace emfold {

struct Hypothesis {
  // A missing cell. They are in the order of `values`.
  struct Unknown {
    // The input that describes the cell.
    int input;
    // The slice that it lies in, if its family is not normal.
    const NormalSlice* slice = nullptr;
  };

  // The log of the joint density of the choices and of the observed cells.
  double log_probability = 0;
  std::vector<Unknown> unknowns;
  JointNormal values;
  // The chosen units that read no missing predictor, and so score and impute as usual.
  std::vector<const Unit*> independent;
  // The chosen units that were scored at the means of `values`.
  std::vector<const Unit*> evaluated;
};

using Hypotheses = std::vector<Hypothesis>;

// Multiplies each by the probability. Returns none if that is 0.
Hypotheses Weighted(Hypotheses hypotheses, double probability);

void Append(Hypotheses from, Hypotheses& to);

// The log of the sum of their probabilities.
double LogTotal(const Hypotheses& hypotheses);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_IMPUTING_HYPOTHESES_H_
