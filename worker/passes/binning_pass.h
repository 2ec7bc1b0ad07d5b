// The Pass behind the histograms of a fit's report. It counts the cells of some columns into bins,
// and divides each cell's weight among the components by their posterior probabilities.
#ifndef EMFOLD_WORKER_PASSES_BINNING_PASS_H_
#define EMFOLD_WORKER_PASSES_BINNING_PASS_H_

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "worker/passes/open_model.h"
#include "worker/passes/pass.h"
#include "worker/protocol/commands.pb.h"

namespace emfold {

// Where one column's sums lie in the result. The slots are the bins, and then the three below. Each
// slot has a sum for each part, which is a component.
struct BinLayout {
  int64_t offset;
  int bins;
  int parts;

  // The slots for the numbers below the first bin and above the last.
  int below() const { return bins; }
  int above() const { return bins + 1; }
  // The slot for the weighted sum of the numbers' distances from the first edge.
  int distances() const { return bins + 2; }
  int64_t At(int slot, int part) const { return offset + (int64_t{slot} * parts) + part; }
  int64_t end() const { return At(distances() + 1, 0); }
};

std::vector<BinLayout> LayOutBins(const Command::Bin& command);

// `command` must outlive the pass.
std::unique_ptr<Pass> MakeBinningPass(OpenModel& open, const Command::Bin& command,
                                      SeamTable seams);

}  // namespace emfold

#endif  // EMFOLD_WORKER_PASSES_BINNING_PASS_H_
