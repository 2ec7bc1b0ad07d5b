// What a factor analyser knows of its rows' scatter S = sum w r r' / sum w, which is too large to
// form: its diagonal, and its product with the probes B. Those give Nystrom's decomposition
//
//   S = F F' + R,   where F F' = S B inverse(B' S B) B' S.
//
// The remainder R is positive semidefinite, with R B = 0, and only its diagonal is known.
#ifndef EMFOLD_WORKER_MODEL_FACTORS_SCATTER_SKETCH_H_
#define EMFOLD_WORKER_MODEL_FACTORS_SCATTER_SKETCH_H_

#include <vector>

#include "worker/model/math/thin_matrix.h"

namespace emfold {

// Sums over the rows: of w, of the diagonal of w r r', and of w r r' B.
struct ScatterSums {
  double weight;
  std::vector<double> squares;
  ThinMatrix probed;
};

class ScatterSketch {
 public:
  // The sums must have a positive weight.
  ScatterSketch(const ScatterSums& sums, const ThinMatrix& probes);

  double weight() const { return weight_; }
  // F.
  const ThinMatrix& root() const { return root_; }
  // The diagonals of S and of R.
  double Variance(int column) const { return root_.SquaredNorm(column) + remainders_[column]; }
  double Remainder(int column) const { return remainders_[column]; }

  // Estimates the sums under other probes, for online EM. It takes R to be what independent noise
  // would leave, of about the right size in each column. `noise` gives its rough proportions.
  ScatterSums Reprobe(const double* noise, const ThinMatrix& probes) const;

 private:
  // The diagonal of P D P', for the projection P = I - F Q' and a diagonal matrix D.
  std::vector<double> ProjectVariances(const std::vector<double>& variances) const;

  double weight_;
  // Q: the probes, combined so that Q' S Q = I. Then F = S Q.
  ThinMatrix whitened_probes_;
  ThinMatrix root_;
  std::vector<double> remainders_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_FACTORS_SCATTER_SKETCH_H_
