// The choices that a spec leaves to a fit: a range of counts, as in mixture(1..6, m), and the
// alternatives of a setting, as in form=auto (alternatives.h). Planning a fit turns them into one
// candidate spec for each combination, and model selection later picks among the candidates.
#ifndef EMFOLD_WORKER_MODEL_LANGUAGE_RANGES_H_
#define EMFOLD_WORKER_MODEL_LANGUAGE_RANGES_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "emfold/v1/model.pb.h"

namespace emfold {

struct CountChoice {
  // The count chosen for each range, parents first. Empty if the spec has no range.
  std::vector<int> counts;
  v1::ModelSpec spec;
  // The choice in the model language, before it is expanded. Empty if there was nothing to choose.
  std::string text;
  // Choices that differ only in their counts have the same number here.
  int structure = 0;
};

// A spec for every way to make the choices, the smallest counts first. Of several that are the same
// model, as EEE and VVV are with one component, only the first is kept.
absl::StatusOr<std::vector<CountChoice>> ChooseCounts(const v1::ModelSpec& spec);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_LANGUAGE_RANGES_H_
