// Where the race of structures begins, and the single changes by which it moves on. Each function
// only lists structures, some of which may be the same model or not be affordable.
#ifndef EMFOLD_SERVER_FIT_AUTO_STRUCTURE_MOVES_H_
#define EMFOLD_SERVER_FIT_AUTO_STRUCTURE_MOVES_H_

#include <span>
#include <vector>

#include "server/fit/auto/family_scores.h"
#include "server/fit/auto/structure_space.h"

namespace emfold {

// A few structures that differ widely, all with the first outline.
std::vector<Structure> FirstStructures(const StructureSpace& space);

// With one component more or fewer, which may trade places with the noise.
std::vector<Structure> ChangeCount(const StructureSpace& space, const Structure& from);

// With one letter of the form changed, other factors, other tails, or the noise added or removed.
std::vector<Structure> ChangeShape(const StructureSpace& space, const Structure& from);

// With the families that score best within the components of a fit. `scores` has an entry for each
// place.
std::vector<Structure> ChangeFamilies(const StructureSpace& space, const Structure& from,
                                      std::span<const FamilyScores> scores);

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_AUTO_STRUCTURE_MOVES_H_
