// Decides what every client shows of a model and of its job, for the call GetSummary. summary.cc
// lists the sections of each view, and the files beside it make their blocks. To show something
// new, add a section there: the command and Python draw whatever they are sent.
//
// The model is read in place, and every table and chart has a limit on its size.
#ifndef EMFOLD_SERVER_FIT_SUMMARIES_SUMMARY_H_
#define EMFOLD_SERVER_FIT_SUMMARIES_SUMMARY_H_

#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "emfold/v1/job.pb.h"
#include "emfold/v1/summary.pb.h"

namespace emfold {

// What the service has of the things that a request names. Any part may be absent.
struct SummarySources {
  // A model's catalog entry, and its tree with every value.
  v1::Model model;
  const v1::ModelSpec* spec = nullptr;
  const v1::Uncertainty* uncertainty = nullptr;
  // A fit or an update that has succeeded, and what a fit recorded.
  v1::Job job;
  std::vector<v1::FitProgress> history;
  std::optional<v1::Histograms> histograms;
};

absl::StatusOr<v1::Summary> MakeSummary(const v1::GetSummaryRequest& request,
                                        const SummarySources& sources);

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_SUMMARIES_SUMMARY_H_
