#include "worker/model/family_parts/supports.h"

#include <numeric>

namespace emfold {

// In logs, because a small concentration's gamma variate underflows.
std::vector<double> DrawShares(std::span<const double> concentrations, KeyedRandom& random) {
  std::vector<double> shares;
  for (const double concentration : concentrations) {
    const double lifted = std::gamma_distribution(concentration + 1)(random);
    shares.push_back(std::log(lifted) + (std::log(random.Uniform()) / concentration));
  }
  const double top = std::ranges::max(shares);
  for (double& share : shares) share = std::exp(share - top);
  const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
  for (double& share : shares) share = std::min(AboveZero(share / total), std::nextafter(1.0, 0.0));
  return shares;
}

}  // namespace emfold
