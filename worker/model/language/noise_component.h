// Writes the noise component of mixture(K, m, noise=true). Expand gives it its shape, and a fit
// gives it its ranges. For example, beside
//
//   record(mvn(x, y), poisson(n), zero_inflated(gamma(z)))
//
// the noise is
//
//   record(noise_number(x), noise_number(y), noise_count(n), zero_inflated(noise_number(z)))
//
// A gate gives one value a mass where the others have a density. The noise keeps the gate, with a
// fixed probability of one half, so that its likelihood can be compared with the real components'.
#ifndef EMFOLD_WORKER_MODEL_LANGUAGE_NOISE_COMPONENT_H_
#define EMFOLD_WORKER_MODEL_LANGUAGE_NOISE_COMPONENT_H_

#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "emfold/v1/model.pb.h"

namespace emfold {

// Returns the noise that goes with an expanded real component. It has no ranges yet.
absl::StatusOr<v1::ModelSpec> NoiseBeside(const v1::ModelSpec& real);

struct ColumnRange {
  double least = 0;
  double greatest = 0;
};
// Gives the range of a column's cells, or of those that are not 0.
using RangeSource = absl::FunctionRef<ColumnRange(const std::string& column, bool without_zeros)>;

// Sets each range that the noise components of an expanded spec lack.
void AddNoiseRanges(RangeSource range_of, v1::ModelSpec& spec);

void ClearNoiseRanges(v1::ModelSpec& spec);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_LANGUAGE_NOISE_COMPONENT_H_
