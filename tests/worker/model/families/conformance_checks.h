// What the conformance tests share. Each table needs a column "w" of weights.
#ifndef EMFOLD_TESTS_WORKER_MODEL_FAMILIES_CONFORMANCE_CHECKS_H_
#define EMFOLD_TESTS_WORKER_MODEL_FAMILIES_CONFORMANCE_CHECKS_H_

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "emfold/v1/dataset.pb.h"
#include "worker/model/compiled/model.h"
#include "worker/model/estep/evaluator.h"

namespace emfold {

// With the log-likelihood last.
std::vector<double> StatisticsUnder(const std::shared_ptr<const Model>& model,
                                    std::span<const double> parameters, const v1::Table& table,
                                    std::optional<Split> split = std::nullopt);

// Along each free coordinate, with tied parameters moving together.
void ExpectGradientMatchesDifferences(const std::shared_ptr<const Model>& model,
                                      const std::vector<double>& parameters,
                                      const v1::Table& table);

}  // namespace emfold

#endif  // EMFOLD_TESTS_WORKER_MODEL_FAMILIES_CONFORMANCE_CHECKS_H_
