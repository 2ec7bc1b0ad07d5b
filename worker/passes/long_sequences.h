// How a pass shares one long sequence of an hmm among threads and ranks, and stays exact:
//
//   1. PlanCut asks for a copy of the dataset in which long sequences are cut into segments.
//   2. For each set of parameters, every rank finds its segments' transfer matrices
//   (CrossSegments).
//   3. Rank 0 joins those into the segments' seams (JoinSegments), which go out with the pass.
//
// The cuts depend only on the data and the model, so the bits are the same on any cluster.
#ifndef EMFOLD_WORKER_PASSES_LONG_SEQUENCES_H_
#define EMFOLD_WORKER_PASSES_LONG_SEQUENCES_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "worker/passes/open_model.h"
#include "worker/protocol/commands.pb.h"

namespace emfold {

// The steps of the shard's longest sequence, or 0 if the model cannot take its sequences in
// segments.
int64_t LongestToCut(const BoundModel& bound);

// Returns nothing if a cut would not pay. `longest` is the greatest LongestToCut of any rank.
std::optional<Command::Subset> PlanCut(const Model& model, const JobColumns& columns,
                                       const Schema& schema, int64_t longest);

// Whether the sample ends within the first segment, before which no observation's number changes.
bool CanSampleSegments(const Command::ScoredSample& request);
// Whether RowScorer can give these results from segments.
bool CanScoreSegments(const v1::ScoreOptions& options);

// The commands whose answers make the seams of a pass, or of the scoring of rows.
std::vector<Command::Cross> CrossingsFor(const Command::Round::Part& part);
std::vector<Command::Cross> CrossingsToScoreRows(const Command::ScoreRows& request);

void CrossSegments(OpenModel& open, const Command::Cross& command, ThreadPool& pool, Reply& reply);

// Fills in one field of each evaluation's seams, from all the ranks' replies to the command.
void JoinSegments(const Command::Cross& command, const Reply& reply, int states,
                  google::protobuf::RepeatedPtrField<Command::Seams>& seams);

SeamTable TableOf(const Command::Seams& seams);
// The table is empty if the part has no seams.
SeamTable TableOf(const Command::Round::Part& part, int evaluation);

}  // namespace emfold

#endif  // EMFOLD_WORKER_PASSES_LONG_SEQUENCES_H_
