// The page of `forecast --report`. It has a fan chart for each numeric column of the first few
// sequences: its last steps, and then the mean at each step ahead, inside the band of its interval.
#ifndef EMFOLD_CLIENT_CLI_REPORT_FAN_CHARTS_H_
#define EMFOLD_CLIENT_CLI_REPORT_FAN_CHARTS_H_

#include <string>

#include "absl/status/status.h"
#include "client/cpp/client.h"
#include "emfold/v1/job.pb.h"
#include "emfold/v1/model.pb.h"

namespace emfold {

// `job` is a score job that has succeeded with these options.
absl::Status WriteFanCharts(Client& client, const v1::Job& job, const v1::ForecastOptions& options,
                            const std::string& path);

}  // namespace emfold

#endif  // EMFOLD_CLIENT_CLI_REPORT_FAN_CHARTS_H_
