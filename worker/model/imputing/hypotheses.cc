#include "worker/model/imputing/hypotheses.h"

#include <algorithm>
#include <cmath>
#include <iterator>

namespace emfold {

Hypotheses Weighted(Hypotheses hypotheses, double probability) {
  if (probability <= 0) return {};
  for (Hypothesis& each : hypotheses) each.log_probability += std::log(probability);
  return hypotheses;
}

void Append(Hypotheses from, Hypotheses& to) { std::ranges::move(from, std::back_inserter(to)); }

double LogTotal(const Hypotheses& hypotheses) {
  double top = kImpossible;
  for (const Hypothesis& each : hypotheses) top = std::max(top, each.log_probability);
  if (top == kImpossible) return top;
  double sum = 0;
  for (const Hypothesis& each : hypotheses) sum += std::exp(each.log_probability - top);
  return top + std::log(sum);
}

}  // namespace emfold
