// The leaves of a noise component (Banfield and Raftery, 1993). Each is uniform over one column, in
// the same measure as the family that the real components give that column:
//
//   noise_number   the density 1 / (upper - lower)
//   noise_count    the mass 1 / (upper - lower + 1), for a whole number
//   noise_binary   the mass 1 / 2
//   noise_angle    the density 1 / period
//   noise_label    the mass 1 / the number of categories
//
// A cell outside the range scores the same as one inside, since it is noise most of all. The ranges
// are options and not parameters, because EM never moves them.
//
// language/noise_component.h writes these leaves. The registry finds them by name, but does not
// list them among the families that users write.
#ifndef EMFOLD_WORKER_MODEL_FAMILIES_UNIFORM_H_
#define EMFOLD_WORKER_MODEL_FAMILIES_UNIFORM_H_

#include <span>

#include "worker/model/node/family.h"

namespace emfold {

std::span<const Family> UniformFamilies();

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_FAMILIES_UNIFORM_H_
