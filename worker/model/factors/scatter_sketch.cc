#include "worker/model/factors/scatter_sketch.h"

#include <algorithm>

namespace emfold {

ScatterSketch::ScatterSketch(const ScatterSums& sums, const ThinMatrix& probes)
    : weight_(sums.weight),
      whitened_probes_(probes.rows(), probes.width()),
      root_(probes.rows(), probes.width()),
      remainders_(probes.rows()) {
  root_.Add(1 / weight_, sums.probed);
  const ThinMatrix whitener = InverseRoot(CrossProduct(probes, root_));
  whitened_probes_ = Product(probes, whitener);
  root_ = Product(root_, whitener);
  for (int j = 0; j < root_.rows(); ++j)
    remainders_[j] = std::max((sums.squares[j] / weight_) - root_.SquaredNorm(j), 0.0);
}

std::vector<double> ScatterSketch::ProjectVariances(const std::vector<double>& variances) const {
  const ThinMatrix scaled = ScaleRows(variances, whitened_probes_);
  const ThinMatrix inner = Product(root_, CrossProduct(whitened_probes_, scaled));
  std::vector<double> projected(variances.size());
  for (int j = 0; j < root_.rows(); ++j) {
    projected[j] =
        std::max(variances[j] - (2 * root_.Dot(j, scaled[j])) + root_.Dot(j, inner[j]), 0.0);
  }
  return projected;
}

// R = P D P', so S = F F' + P D P'.
ScatterSums ScatterSketch::Reprobe(const double* noise, const ThinMatrix& probes) const {
  std::vector<double> variances(noise, noise + root_.rows());
  const std::vector<double> expected = ProjectVariances(variances);
  for (int j = 0; j < root_.rows(); ++j) {
    if (expected[j] > 0) variances[j] *= remainders_[j] / expected[j];
  }
  const ThinMatrix along = CrossProduct(root_, probes);
  ThinMatrix rest = probes;
  rest.Add(-1, Product(whitened_probes_, along));
  rest = ScaleRows(variances, rest);

  ScatterSums sums = {.weight = weight_,
                      .squares = ProjectVariances(variances),
                      .probed = {probes.rows(), probes.width()}};
  sums.probed.Add(weight_, Product(root_, along));
  sums.probed.Add(weight_, rest);
  sums.probed.Add(-weight_, Product(root_, CrossProduct(whitened_probes_, rest)));
  for (int j = 0; j < root_.rows(); ++j)
    sums.squares[j] = weight_ * (sums.squares[j] + root_.SquaredNorm(j));
  return sums;
}

}  // namespace emfold
