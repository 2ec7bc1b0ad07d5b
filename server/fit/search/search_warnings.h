// The warnings that Search adds to the fit that it has chosen.
#ifndef EMFOLD_SERVER_FIT_SEARCH_SEARCH_WARNINGS_H_
#define EMFOLD_SERVER_FIT_SEARCH_SEARCH_WARNINGS_H_

#include <string>
#include <vector>

#include "server/fit/plan/data_checks.h"
#include "server/fit/plan/plan.h"
#include "server/fit/search/race.h"

namespace emfold {

// For a result that has not collapsed: warns of a variance at its floor, and of a collapsed start
// that scored better. A component on only a row or two is left to the warning about outliers.
std::vector<std::string> WarnOfThinComponents(const CheckedFit& fit, const Point& point,
                                              const BestOptima& optima);

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_SEARCH_SEARCH_WARNINGS_H_
