#ifndef EMFOLD_SERVER_FIT_FIT_DATA_H_
#define EMFOLD_SERVER_FIT_FIT_DATA_H_

#include <memory>

#include "worker/runtime/resident_dataset.h"

namespace emfold {

// The data of one fit. Only `whole` and `training` are always there, and they are often the same.
struct FitData {
  std::shared_ptr<const ResidentDataset> whole;
  std::shared_ptr<const ResidentDataset> training;
  std::shared_ptr<const ResidentDataset> held_out;
  // Of the training data.
  std::shared_ptr<const ResidentDataset> subsample;
};

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_FIT_DATA_H_
