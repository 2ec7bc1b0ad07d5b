// The last part of the race of structures on large data, which takes the best models of a sample to
// many more rows. Those rows may justify more parameters, and show a group too rare for the sample.
#ifndef EMFOLD_SERVER_FIT_AUTO_FINAL_HEAT_H_
#define EMFOLD_SERVER_FIT_AUTO_FINAL_HEAT_H_

#include <vector>

#include "server/fit/auto/heat.h"

namespace emfold {

// The first proposals for `final`, which start from the fits of `sampled`.
std::vector<Proposal> ChooseFinalists(const StructureSpace& space, const Heat& sampled,
                                      const Heat& final);

// The next ones: the leaders with one more component. None at the end.
std::vector<Proposal> ChangeCountsOfLeaders(const StructureSpace& space, const Heat& final);

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_AUTO_FINAL_HEAT_H_
