// Turns the leaderboard of `auto` into the `candidates` of a FitResult.
#ifndef EMFOLD_SERVER_FIT_AUTO_CANDIDATE_TABLE_H_
#define EMFOLD_SERVER_FIT_AUTO_CANDIDATE_TABLE_H_

#include <string>

#include "absl/status/statusor.h"
#include "emfold/v1/fit.pb.h"
#include "server/fit/auto/heat.h"

namespace emfold {

// Lists the best models and the best of each number of components, the smallest numbers first.
// Their figures are those of `whole`, on which they are scored if the heat had other rows. Returns
// the passes that this took.
absl::StatusOr<double> TabulateCandidates(Cluster& cluster, const Heat& heat,
                                          const ResidentDataset& whole, const std::string& weights,
                                          google::protobuf::RepeatedPtrField<v1::Candidate>& table);

// Adds the race's report to the result of fitting its choice, whose figures replace the race's.
void AddReportOfRace(const v1::FitResult& report, v1::FitResult& result);

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_AUTO_CANDIDATE_TABLE_H_
