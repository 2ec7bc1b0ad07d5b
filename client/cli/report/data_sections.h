// The parts of a report that come from a fit's histograms.
#ifndef EMFOLD_CLIENT_CLI_REPORT_DATA_SECTIONS_H_
#define EMFOLD_CLIENT_CLI_REPORT_DATA_SECTIONS_H_

#include <string>
#include <vector>

#include "client/cli/report/html.h"
#include "emfold/v1/histogram.pb.h"

namespace emfold {

// `names` has one for each component. Either may give nothing.
Html WhatSetsApart(const v1::Histograms& histograms, const std::vector<std::string>& names);
Html FitAgainstData(const v1::Histograms& histograms, const std::vector<std::string>& names);

}  // namespace emfold

#endif  // EMFOLD_CLIENT_CLI_REPORT_DATA_SECTIONS_H_
