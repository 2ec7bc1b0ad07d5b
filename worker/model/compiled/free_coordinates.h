// Maps a whole model's parameters to and from the unconstrained coordinates of their manifolds (see
// node/manifold.h). Extrapolation and SplitMerge step in these coordinates, because any step there
// gives valid parameters. The coordinates are laid out like the parameters.
#ifndef EMFOLD_WORKER_MODEL_COMPILED_FREE_COORDINATES_H_
#define EMFOLD_WORKER_MODEL_COMPILED_FREE_COORDINATES_H_

#include <span>
#include <vector>

#include "worker/model/compiled/model.h"

namespace emfold {

// Converts one block. `values` must start as valid values, and any structural zeros among them are
// kept.
void FromFree(const ParameterBlock& block, std::span<const double> free, std::span<double> values);

std::vector<double> ToFree(const Model& model, std::span<const double> parameters);

// For each coordinate, about how far a change of 1 moves its distribution, in standard deviations.
// Its square stands in for the diagonal of the Fisher information. It is 0 where the family gives
// no scale.
std::vector<double> Sensitivities(const Model& model, std::span<const double> parameters);

// Coordinates in which to compare components, and how many standard deviations a change of 1 in
// each is. Probabilities are compared by their square roots, as in the Hellinger distance.
struct Positions {
  std::vector<double> coordinates;
  std::vector<double> scales;
};
Positions PositionsOf(const Model& model, std::span<const double> parameters);

// The parameters that lie this share of the way from `from` to `to`, in free coordinates.
std::vector<double> Interpolate(const Model& model, std::span<const double> from,
                                std::span<const double> to, double share);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_COMPILED_FREE_COORDINATES_H_
