// The page of `emfold report` and of `fit --report`. The service decides what is on it, and this
// folder turns each kind of block in summary.proto into HTML.
#ifndef EMFOLD_CLIENT_CLI_REPORT_REPORT_H_
#define EMFOLD_CLIENT_CLI_REPORT_REPORT_H_

#include <string>

#include "absl/status/status.h"
#include "client/cpp/client.h"
#include "emfold/v1/job.pb.h"
#include "emfold/v1/summary.pb.h"

namespace emfold {

// Writes one self-contained page about a fit that has succeeded.
absl::Status WriteReport(Client& client, const v1::Job& job, const std::string& path);

// Writes any summary as such a page, with a remark under its title.
absl::Status WritePage(const v1::Summary& summary, const std::string& remark,
                       const std::string& path);

}  // namespace emfold

#endif  // EMFOLD_CLIENT_CLI_REPORT_REPORT_H_
