// A Manifold is the set of values that a parameter may take, with a map to unconstrained ("free")
// coordinates, in which any step leads to valid values. The acceleration of EM and the
// split-and-merge moves step in those coordinates. The idea is that of Ceres Solver's Manifold.
//
//   Domain                       Free coordinates
//   real numbers                 x
//   positive or non-negative     log x
//   probabilities                log(x / (1 - x))
//   shares that add up to 1      log x, and the way back divides by the sum
//   multinomial logits           x, and the way back subtracts the first
//   unit vectors                 x, and the way back divides by the length
//   covariance matrices          the Cholesky factor, with the log of its diagonal
//   factor loadings              x, and the way back rotates them to their principal axes
//
// The coordinates are laid out like the values, so there may be more of them than Dimension counts.
#ifndef EMFOLD_WORKER_MODEL_NODE_MANIFOLD_H_
#define EMFOLD_WORKER_MODEL_NODE_MANIFOLD_H_

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/status.h"

namespace emfold {

enum class Domain : uint8_t {
  kReal,
  kPositive,
  kNonNegative,
  kProbability,
  kPositiveProbability,
  // Probabilities that add up to 1 along the last axis.
  kSimplex,
  // Multinomial logits: real numbers, of which the first along the last axis is always 0.
  kLogits,
  kUnitVector,
  kCovariance,
  // A matrix L that counts only through L L', with a row for each column of the data.
  kLoadings,
};

// Whether each value is a probability by itself, and not part of a simplex.
constexpr bool IsProbability(Domain domain) {
  return domain == Domain::kProbability || domain == Domain::kPositiveProbability;
}

// Subtracts from each run of `width` logits its first, which leaves their probabilities as they
// are.
constexpr void SubtractFirstLogits(std::span<double> logits, size_t width) {
  for (size_t first = 0; first < logits.size(); first += width) {
    const double reference = logits[first];
    for (double& logit : logits.subspan(first, width)) logit -= reference;
  }
}

// Each call takes all the values of one parameter. `width` is the length of its last axis, or 1.
//
// A value on the edge of its domain, such as a probability of 0, is structural: EM never moves it.
// Its coordinate is 0, and no step changes it.
class Manifold {
 public:
  // The range of one value. Either end may be infinite.
  struct Bounds {
    double low;
    double high;
  };

  // A probability this close to 0 or 1 is on the edge, for all that any data could show.
  static constexpr double kNegligibleProbability = 1e-13;

  static const Manifold& Of(Domain domain);

  virtual ~Manifold() = default;

  // An error's message follows the parameter's name, as in "must be above 0".
  virtual absl::Status Check(std::span<const double> values, int width) const = 0;

  // How many free parameters `size` values amount to. Those that are structural in `start`, which
  // may be empty, do not count.
  virtual int64_t Dimension(int64_t size, int width, std::span<const double> start) const = 0;

  // Whether the coordinates are logs or log-odds, and so have no units.
  virtual bool is_logarithmic() const = 0;

  virtual void ToFree(std::span<const double> values, int width, std::span<double> free) const = 0;
  // `values` must start as any valid ones. The structural ones among them are kept.
  virtual void FromFree(std::span<const double> free, int width,
                        std::span<double> values) const = 0;

  // The positions of just enough coordinates to reach all the values near these, while the other
  // coordinates stay as they are. A value on the edge of its domain has none.
  virtual std::vector<int64_t> MinimalEntries(std::span<const double> values, int width) const = 0;
  // The chain rule through FromFree, which gave `values` for `free`. It replaces a derivative by
  // the values with that by the coordinates.
  virtual void GradientToFree(std::span<const double> free, std::span<const double> values,
                              int width, std::span<double> gradient) const = 0;
  virtual Bounds BoundsOf(int64_t entry, int width) const = 0;

  // About how far a change of 1 in each coordinate moves the distribution, in standard
  // deviations. It is 0 if the domain alone cannot tell.
  virtual void Sensitivities(std::span<const double> values, int width,
                             std::span<double> out) const = 0;

  // Moves values away from an edge that EM could reach and never leave, so that each is at least
  // `share` as far from it as the same entry of `pooled`. A domain with no such edge leaves them.
  virtual void Soften(std::span<const double> /*pooled*/, double /*share*/, int /*width*/,
                      std::span<double> /*values*/) const {}
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_NODE_MANIFOLD_H_
