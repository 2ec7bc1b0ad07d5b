// The Pass that picks the few rows which a fit's report draws, and gives each with its likeliest
// component. `auto` judges families on such a sample too. It keeps the rows with the lowest keys.
// For a random sample, a row's key is
//
//   -log(u) / weight,
//
// where u is a uniform draw keyed by the row's place in the dataset (Efraimidis and Spirakis,
// "Weighted random sampling with a reservoir", 2006). For the first rows, the key is that place.
#ifndef EMFOLD_WORKER_PASSES_SCORED_SAMPLE_PASS_H_
#define EMFOLD_WORKER_PASSES_SCORED_SAMPLE_PASS_H_

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "worker/passes/open_model.h"
#include "worker/passes/pass.h"
#include "worker/protocol/commands.pb.h"

namespace emfold {

// An observation, or one step of an observation that is a sequence.
struct SampledRow {
  double key = 0;
  int64_t observation = 0;
  int64_t step = 0;
  // Under a top-level hmm, the state on the Viterbi path.
  int component = 0;
  // One for each of the command's columns: a number, or a label's category from 0. NaN is missing.
  // If the command asks for posteriors, the row's weight and then those follow.
  std::vector<double> cells;
};

// The size of SampledRow::cells.
int CellsOfSampledRow(const Command::ScoredSample& command);

// The number of values in the pass's result.
int64_t SizeOfScoredSample(const Command::ScoredSample& command);

// `command` must outlive the pass.
std::unique_ptr<Pass> MakeScoredSamplePass(OpenModel& open, const Command::ScoredSample& command,
                                           SeamTable seams);

// Decodes the result of a pass whose rows have this many cells, with the lowest key first.
std::vector<SampledRow> ReadSampledRows(std::span<const double> result, int columns);

}  // namespace emfold

#endif  // EMFOLD_WORKER_PASSES_SCORED_SAMPLE_PASS_H_
