#include "worker/model/starts/neighbour_assigner.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace emfold {

bool NeighbourAssigner::Assign(const Node& node, int copy, const Frame& frame,
                               const double* weights, Tile shares) {
  if (&node != &root_) return below_root_.Assign(node, copy, frame, weights, shares);
  for (int k = 0; k < shares.lines; ++k) std::fill_n(shares[k], frame.block.rows, 0.0);
  const ConstTile posteriors = source_.posteriors_of(frame.block);
  for (int i = 0; i < frame.block.real_rows; ++i) ShareRow(posteriors, i, shares);
  if (change_.cut) ApplyCut(*change_.cut, frame.block, shares);
  return true;
}

void NeighbourAssigner::ShareRow(ConstTile posteriors, int row, Tile shares) const {
  const int components = source_.root.real_components();
  if (source_.root.has_noise() && posteriors[components][row] > 0.5) {
    // A row that gets no share goes to the noise.
    if (root_.has_noise()) return;
    if (root_.real_components() > components && !change_.cut) {
      shares[components][row] = 1;
      return;
    }
  }
  // Keeps the sum above 0, so that a row which no component wants is shared evenly.
  constexpr double kTinyShare = 1e-280;
  double sum = 0;
  int lines = 0;
  for (int k = 0; k < components; ++k) {
    if (k == change_.dropped) continue;
    sum += shares[lines++][row] = std::fmax(posteriors[k][row], kTinyShare);
  }
  for (int k = 0; k < lines; ++k) {
    // Products of anything smaller could be subnormal, and slow.
    constexpr double kNegligibleShare = 1e-100;
    shares[k][row] = shares[k][row] > kNegligibleShare * sum ? shares[k][row] / sum : 0;
  }
}

void NeighbourAssigner::ApplyCut(const Cut& cut, Block block, Tile shares) const {
  block.inputs = source_.inputs;
  const Coordinates points = source_.coordinates.Of(block);
  std::vector<double> point(source_.coordinates.width());
  for (int i = 0; i < block.real_rows; ++i) {
    if (shares[cut.component][i] == 0) continue;
    points.CopyRow(i, point.data());
    if (source_.coordinates.IsAbove(cut, point))
      std::swap(shares[cut.component][i], shares[shares.lines - 1][i]);
  }
}

}  // namespace emfold
