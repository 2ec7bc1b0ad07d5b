// Chooses which of the best optima go on to the final stage of a Search.
#ifndef EMFOLD_SERVER_FIT_SEARCH_FINALISTS_H_
#define EMFOLD_SERVER_FIT_SEARCH_FINALISTS_H_

#include <vector>

#include "server/fit/search/race.h"

namespace emfold {

// Parameters from a subsample are softened by this share, since it may lack rare labels.
inline constexpr double kShareAfterSubsample = 0.002;

// Takes the leaders out of `optima`, and returns the runs to continue under `full`. Those that
// already meet its rules for stopping go back.
std::vector<CandidateRun> ResumeLeaders(BestOptima& optima, const EmContext& full);

// For leaders that ran on a subsample: empties `optima`, and returns new runs from those that are
// close to the best.
std::vector<CandidateRun> RestartLeaders(BestOptima& optima, const EmContext& sample);

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_SEARCH_FINALISTS_H_
