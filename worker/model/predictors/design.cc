#include "worker/model/predictors/design.h"

#include <algorithm>
#include <functional>
#include <iterator>
#include <numeric>
#include <utility>

#include "absl/strings/str_cat.h"
#include "worker/model/node/predictors.h"

namespace emfold {

Design::Design(const v1::ModelSpec& spec) {
  const std::vector<Covariate> covariates = CovariatesOf(spec);
  auto from_end = static_cast<int>(covariates.size());
  int term = 0;
  for (const Covariate& covariate : covariates) {
    if (covariate.kind != Covariate::Kind::kPredictor) break;
    Predictor predictor = {.name = *covariate.column,
                           .from_end = from_end--,
                           .lag = covariate.lag,
                           .first_term = term,
                           .first_slot = 0};
    if (covariate.lag > 0) absl::StrAppend(&predictor.name, "[t-", covariate.lag, "]");
    if (covariate.levels != nullptr)
      predictor.levels.assign(covariate.levels->begin(), covariate.levels->end());
    (covariate.levels == nullptr ? numbers_ : factors_).push_back(std::move(predictor));
    term += covariate.terms();
  }
  for (Predictor& number : numbers_) {
    number.first_slot = slots();
    term_of_slot_.push_back(number.first_term);
  }
  for (Predictor& factor : factors_) {
    factor.first_slot = slots();
    for (int k = 0; k < factor.level_terms(); ++k) term_of_slot_.push_back(factor.first_term + k);
  }
}

const Design::Predictor& Design::PredictorOf(int slot) const {
  if (slot <= number_count()) return numbers_[slot - 1];
  return *std::prev(std::ranges::upper_bound(factors_, slot, {}, &Predictor::first_slot));
}

int64_t Design::PositionOf(const LinearLayout& layout, int output, int slot) const {
  if (slot == 0) return layout.intercept_at + output;
  return layout.coefficients_at + (TermOf(slot) * layout.stride) + output;
}

double Design::ScaleOf(int slot, const DataProfile& data_profile) const {
  if (slot == 0 || slot > number_count()) return 1;
  return SummaryOf(numbers_[slot - 1], data_profile).Scale();
}

std::vector<double> Design::CentreOf(const double* means) const {
  std::vector<double> centre;
  centre.reserve(numbers_.size());
  for (const Predictor& number : numbers_) centre.push_back(means[number.first_term]);
  return centre;
}

void Design::MoveIntercept(std::span<const double> centre, std::vector<double>& by_slot) const {
  for (int j = 0; j < number_count(); ++j) by_slot[0] += centre[j] * by_slot[1 + j];
}

std::vector<double> Design::Read(const LinearLayout& layout, int output, const double* parameters,
                                 std::span<const double> centre) const {
  std::vector<double> by_slot(slots());
  for (int slot = 0; slot < slots(); ++slot)
    by_slot[slot] = parameters[PositionOf(layout, output, slot)];
  MoveIntercept(centre, by_slot);
  return by_slot;
}

std::vector<double> Design::Change(const LinearLayout& layout, int output, const double* from,
                                   const double* to, std::span<const double> centre) const {
  std::vector<double> by_slot(slots());
  for (int slot = 0; slot < slots(); ++slot) {
    const int64_t position = PositionOf(layout, output, slot);
    by_slot[slot] = to[position] - from[position];
  }
  MoveIntercept(centre, by_slot);
  return by_slot;
}

void Design::Add(const LinearLayout& layout, int output, const double* change,
                 std::span<const double> centre, double* parameters) const {
  parameters[PositionOf(layout, output, 0)] +=
      change[0] - std::inner_product(centre.begin(), centre.end(), change + 1, 0.0);
  for (int slot = 1; slot < slots(); ++slot)
    parameters[PositionOf(layout, output, slot)] += change[slot];
}

void Design::WriteGradient(const LinearLayout& layout, int output, const double* by_slot,
                           std::span<const double> centre, double* gradient) const {
  for (int slot = 0; slot < slots(); ++slot)
    gradient[PositionOf(layout, output, slot)] = by_slot[slot];
  for (int j = 0; j < number_count(); ++j)
    gradient[PositionOf(layout, output, 1 + j)] += centre[j] * by_slot[0];
}

void Design::Prepare(const LinearLayout& layout, const double* parameters, double* prepared) const {
  const std::vector<double> centre = CentreOf(parameters + layout.means_at);
  prepared = std::ranges::copy(centre, prepared).out;
  for (int a = 0; a < layout.outputs; ++a)
    prepared = std::ranges::copy(Read(layout, a, parameters, centre), prepared).out;
}

double Design::Predict(const LinearLayout& layout, int output, const double* parameters,
                       const double* values) const {
  double sum = parameters[PositionOf(layout, output, 0)];
  for (int slot = 1; slot < slots(); ++slot)
    sum += parameters[PositionOf(layout, output, slot)] * values[TermOf(slot)];
  return sum;
}

double Design::Predict(const LinearLayout& layout, int output, const double* parameters,
                       std::span<const TermValue> terms) {
  double sum = parameters[layout.intercept_at + output];
  for (const auto& [term, value] : terms)
    sum += parameters[layout.coefficients_at + (term * layout.stride) + output] * value;
  return sum;
}

}  // namespace emfold
