// Chooses the rows that a fit keeps for its report: a random sample to draw behind the curves of a
// regression, and the first steps of an hmm to draw its states along. Other models keep no rows.
// The report of a forecast draws the last steps of each history.
#ifndef EMFOLD_SERVER_FIT_SUMMARIES_SCORED_SAMPLES_H_
#define EMFOLD_SERVER_FIT_SUMMARIES_SCORED_SAMPLES_H_

#include <string>

#include "absl/status/status.h"
#include "emfold/v1/histogram.pb.h"
#include "server/cluster/model_session.h"
#include "server/cluster/resident_dataset.h"
#include "worker/model/compiled/distribution.h"

namespace emfold {

// Sets `random_rows` and `first_steps` in one round. `weights` names a column, or is empty.
absl::Status AddScoredSamples(Cluster& cluster, const ResidentDataset& dataset,
                              const Distribution& distribution, const std::string& weights,
                              v1::Histograms& histograms);

// Adds a pass that fills in ScoreResult.history, unless the model's steps have no numbers.
void SampleHistory(ModelSession& session, Round& round, const Distribution& distribution,
                   v1::ScoredSample& history);

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_SUMMARIES_SCORED_SAMPLES_H_
