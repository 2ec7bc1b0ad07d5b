// PredictorSummary keeps a node's predictor_mean and predictor_variance: the moments of each term
// over the node's rows. The means centre the numbers. CovariateReader draws from both, for a
// predictor that nothing else supplies.
//
// Its statistics are the weighted sum of each slot of the Design, and then of each number's square.
// The first is therefore the weight of the rows that have all their predictors.
#ifndef EMFOLD_WORKER_MODEL_PREDICTORS_PREDICTOR_SUMMARY_H_
#define EMFOLD_WORKER_MODEL_PREDICTORS_PREDICTOR_SUMMARY_H_

#include <cstdint>
#include <vector>

#include "worker/model/node/parameter.h"
#include "worker/model/node/update_group.h"
#include "worker/model/predictors/design.h"
#include "worker/model/predictors/design_block.h"

namespace emfold {

// Appends predictor_mean and predictor_variance.
void AddPredictorSummaries(int terms, std::vector<ParameterInfo>& parameters);

// Every pointer that it takes is to the start of a copy's parameters or statistics.
class PredictorSummary {
 public:
  struct Layout {
    // The index and the offset of predictor_mean. predictor_variance follows it.
    int parameter;
    int64_t means_at;
    int64_t statistics_at = 0;
  };

  PredictorSummary(const Design& design, Layout layout) : design_(design), layout_(layout) {}

  int64_t statistics() const { return design_.slots() + design_.number_count(); }

  void Guess(const DataProfile& data_profile, double* parameters) const;
  // The block must be centred for this copy.
  void Accumulate(const DesignBlock& block, const double* weights, double* statistics) const;
  void Update(const UpdateGroup& group) const;
  void Recentre(const Member& member, double* moved) const;

 private:
  // The sums of w (x - point) and of w (x - point)^2, for the term in a slot.
  struct Moments {
    double first;
    double second;
  };
  Moments MomentsAbout(const Member& member, int slot, double point) const;

  const Design& design_;
  Layout layout_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_PREDICTORS_PREDICTOR_SUMMARY_H_
