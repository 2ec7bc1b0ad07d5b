#ifndef EMFOLD_SERVER_FIT_PLAN_FIT_DATA_H_
#define EMFOLD_SERVER_FIT_PLAN_FIT_DATA_H_

#include "server/cluster/resident_dataset.h"

namespace emfold {

// The datasets of one fit. `training` is `whole` without the rows that a validation fraction held
// out, and so is often the same dataset. ModelSelection may replace it by its folded rows. The
// other two may be null.
struct FitData {
  Resident whole;
  Resident training;
  Resident held_out;
  // A part of the training rows, never folded, on which the starts are compared.
  Resident subsample;

  // 1 if there is no subsample.
  double ShareOfSubsample() const {
    if (subsample == nullptr) return 1;
    return static_cast<double>(subsample->schema()->steps()) /
           static_cast<double>(training->schema()->steps());
  }
};

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_PLAN_FIT_DATA_H_
