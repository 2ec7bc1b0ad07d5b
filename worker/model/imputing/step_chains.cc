#include "worker/model/imputing/step_chains.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "worker/base/aligned_vector.h"

namespace emfold {
namespace {

// Multiplies a vector by a row-major matrix, in logs. `stride` is the step between the entries that
// meet the vector: the width for vector times matrix, and 1 for matrix times vector.
std::vector<double> Multiply(const std::vector<double>& logs, const std::vector<double>& matrix,
                             size_t stride) {
  const size_t size = logs.size();
  std::vector<double> product(size, kImpossible);
  for (size_t j = 0; j < size; ++j) {
    const double* line = &matrix[j * (size / stride)];
    for (size_t i = 0; i < size; ++i) {
      if (line[i * stride] > 0) product[j] = std::max(product[j], logs[i]);
    }
    if (product[j] == kImpossible) continue;
    double sum = 0;
    for (size_t i = 0; i < size; ++i) {
      if (line[i * stride] > 0) sum += line[i * stride] * std::exp(logs[i] - product[j]);
    }
    product[j] += std::log(sum);
  }
  return product;
}

// It takes a frame of one observation.
double LogDensityOf(const Unit& unit, const Frame& frame) {
  const int copies = unit.node->place().copies;
  AlignedVector<double> values(copies * kLineStride, 0);
  const Tile scores = {.data = values.data(), .lines = copies};
  unit.node->Score(frame, scores);
  return scores[unit.copy][0];
}

}  // namespace

std::vector<double> LogWeightsOf(const Unit& mixture, const Frame& frame) {
  const int count = mixture.node->components();
  const double* intercept = mixture.Values(ParameterRole::kIntercept, frame.parameters);
  std::vector<double> logs(count);
  if (intercept == nullptr) {
    const double* weights = mixture.Values(ParameterRole::kWeights, frame.parameters);
    for (int k = 0; k < count; ++k) logs[k] = std::log(weights[k]);
    return logs;
  }
  logs.assign(intercept, intercept + count);
  const double* slopes = mixture.Values(ParameterRole::kSlopes, frame.parameters);
  for (const auto [term, value] :
       CovariateReader(*mixture.spec).Terms(mixture.node->place(), frame.block, 0)) {
    for (int k = 0; k < count; ++k) logs[k] += value * slopes[(term * count) + k];
  }
  NormaliseLogs(logs);
  return logs;
}

double NormaliseLogs(std::span<double> logs) {
  const double top = std::ranges::max(logs);
  if (!std::isfinite(top)) return top;
  double sum = 0;
  for (const double each : logs) sum += std::exp(each - top);
  const double total = top + std::log(sum);
  for (double& each : logs) each -= total;
  return total;
}

StepChains::StepChains(const Model& model, std::vector<int> inputs, const double* parameters)
    : tree_(model), inputs_(std::move(inputs)) {
  FindChains(tree_.root(), parameters);
}

bool StepChains::Describes(const Unit& unit) const {
  const Placement& place = unit.node->place();
  return std::ranges::any_of(
      inputs_, [&](int input) { return input >= place.first_input && input < place.end_input; });
}

void StepChains::FindChains(const Unit& unit, const double* parameters) {
  if (!Describes(unit)) return;
  if (!unit.family->has_steps()) {
    for (int k = 0; k < unit.spec->children_size(); ++k)
      FindChains(tree_.ChildOf(unit, k), parameters);
    return;
  }
  const StepStates& chain = chains_.emplace_back(tree_, unit, parameters);
  for (int k = 0; k < chain.size(); ++k) states_.push_back(&chain[k]);
}

StepChains::Logs StepChains::Initial(const Frame& frame, int row) const {
  Frame alone = frame;
  alone.block.offset += row;
  alone.block.real_rows = 1;
  alone.block.rows = kRowGroup;
  Logs logs;
  AddInitial(tree_.root(), alone, 0, logs);
  if (std::ranges::any_of(logs, [](double each) { return std::isnan(each); }))
    std::ranges::fill(logs, kImpossible);
  return logs;
}

void StepChains::AddInitial(const Unit& unit, const Frame& frame, double log_weight,
                            Logs& logs) const {
  const bool is_choice = unit.family->kind == Family::Kind::kChoice;
  // The other fields of a record, or the length of a sequence.
  for (int k = 0; !is_choice && k < unit.spec->children_size(); ++k) {
    const Unit& child = tree_.ChildOf(unit, k);
    if (!Describes(child)) log_weight += LogDensityOf(child, frame);
  }
  if (unit.family->has_steps()) {
    const auto chain =
        std::ranges::find(chains_, &unit, [](const StepStates& each) { return &each.unit(); });
    for (const double probability : chain->initial())
      logs.push_back(log_weight + std::log(probability));
    return;
  }
  if (unit.family->gate != Family::Gate::kNone)
    log_weight += std::log1p(-*unit.Values(ParameterRole::kWeights, frame.parameters));
  const Logs of_children = is_choice ? LogWeightsOf(unit, frame) : Logs(unit.spec->children_size());
  for (int k = 0; k < unit.spec->children_size(); ++k) {
    const Unit& child = tree_.ChildOf(unit, k);
    if (Describes(child)) AddInitial(child, frame, log_weight + of_children[k], logs);
  }
}

std::vector<double> StepChains::TransitionsInto(const Block& page, int step) const {
  if (chains_.size() == 1) return chains_[0].TransitionsInto(page, step);
  std::vector<double> matrix(states_.size() * states_.size());
  size_t first = 0;
  for (const StepStates& chain : chains_) {
    const std::vector<double> own = chain.TransitionsInto(page, step);
    const auto count = static_cast<size_t>(chain.size());
    for (size_t i = 0; i < count; ++i)
      std::copy_n(&own[i * count], count, &matrix[((first + i) * states_.size()) + first]);
    first += count;
  }
  return matrix;
}

StepChains::Logs StepChains::Forward(const Logs& logs, const std::vector<double>& transitions) {
  return Multiply(logs, transitions, logs.size());
}

StepChains::Logs StepChains::Back(const Logs& logs, const std::vector<double>& transitions) {
  return Multiply(logs, transitions, 1);
}

}  // namespace emfold
