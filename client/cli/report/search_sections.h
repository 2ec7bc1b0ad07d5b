// The parts of a report that tell how a fit went.
#ifndef EMFOLD_CLIENT_CLI_REPORT_SEARCH_SECTIONS_H_
#define EMFOLD_CLIENT_CLI_REPORT_SEARCH_SECTIONS_H_

#include <vector>

#include "client/cli/report/html.h"
#include "emfold/v1/job.pb.h"

namespace emfold {

// Each may give nothing.
Html Convergence(const std::vector<v1::FitProgress>& history);
Html ChoiceOfCount(const v1::FitResult& fit);
Html TimeByPhase(const v1::Job& job);

}  // namespace emfold

#endif  // EMFOLD_CLIENT_CLI_REPORT_SEARCH_SECTIONS_H_
