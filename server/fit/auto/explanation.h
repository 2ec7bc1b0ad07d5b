// Puts into words why the race of structures chose its model, for FitResult.explanation.
#ifndef EMFOLD_SERVER_FIT_AUTO_EXPLANATION_H_
#define EMFOLD_SERVER_FIT_AUTO_EXPLANATION_H_

#include <cstdint>
#include <string>
#include <vector>

#include "server/fit/auto/heat.h"

namespace emfold {

struct RaceRecord {
  const StructureSpace& space;
  // The heat that decided, and any earlier one on fewer rows.
  const Heat& last;
  const Heat* sampled;
  int64_t training_rows;
  v1::FitOptions::Criterion select;
};

// One sentence each: how the models were compared, what the choice means, and how far the best
// model with each other choice is behind.
std::vector<std::string> ExplainChoice(const RaceRecord& record);

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_AUTO_EXPLANATION_H_
