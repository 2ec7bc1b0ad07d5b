#include "worker/model/forecast/forecast_means.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "worker/data/cell_text.h"

namespace emfold {
namespace {

constexpr double kUnknown = std::numeric_limits<double>::quiet_NaN();

void AddWeighted(const CellMean& part, double weight, CellMean& total) {
  total.weight += weight * part.weight;
  total.sum += weight * part.sum;
  total.sine += weight * part.sine;
  total.cosine += weight * part.cosine;
  for (const auto& [label, share] : part.weight_of_label)
    total.weight_of_label[label] += weight * share;
}

}  // namespace

ForecastMeans::ForecastMeans(const Model& model, const ForecastPlan& plan, const StepStates& states,
                             double weight, std::vector<double> at_origin)
    : model_(&model),
      plan_(&plan),
      states_(&states),
      weight_(weight),
      probabilities_(std::move(at_origin)),
      lagged_means_(states.size(), std::vector<double>(plan.lags * plan.columns.size(), kUnknown)) {
}

void ForecastMeans::Move(const std::vector<double>& transitions) {
  if (probabilities_.empty()) {
    probabilities_.assign(states_->initial().begin(), states_->initial().end());
    return;
  }
  const size_t size = probabilities_.size();
  std::vector<double> next(size);
  std::vector<std::vector<double>> lagged(size, std::vector<double>(lagged_means_[0].size()));
  for (size_t j = 0; j < size; ++j) {
    for (size_t i = 0; i < size; ++i) {
      const double joint = probabilities_[i] * transitions[(i * size) + j];
      if (joint == 0) continue;
      next[j] += joint;
      for (size_t n = 0; n < lagged[j].size(); ++n)
        lagged[j][n] += joint / next[j] * (lagged_means_[i][n] - lagged[j][n]);
    }
  }
  probabilities_ = std::move(next);
  lagged_means_ = std::move(lagged);
}

void ForecastMeans::FillWindow(int state, const KnownCells& known, CellWindow& window) const {
  const Placement& place = (*states_)[state].node->place();
  for (int input = place.first_input; input < place.end_input; ++input) {
    const int column = plan_->column_of_input[input];
    const int lag = model_->inputs()[input].covariate.lag;
    DrawnCell cell = known[column][plan_->lags - lag];
    const bool is_linear = model_->inputs()[input].family->equations != nullptr;
    if (cell.is_missing() && lag > 0 && is_linear)
      cell.number = lagged_means_[state][((lag - 1) * known.size()) + column];
    window.Set(input, cell);
  }
}

void ForecastMeans::Advance(const std::vector<double>& transitions, const KnownCells& known,
                            CellWindow& window, const Frame& frame, std::span<CellMean> means) {
  Move(transitions);
  for (int k = 0; k < states_->size(); ++k) {
    if (probabilities_[k] == 0) continue;
    of_state_.assign(means.size(), {});
    FillWindow(k, known, window);
    window.Impute((*states_)[k], frame, 1, *this);
    std::vector<double>& lagged = lagged_means_[k];
    if (!lagged.empty()) std::ranges::rotate(lagged, lagged.end() - std::ssize(means));
    for (size_t j = 0; j < means.size(); ++j) {
      AddWeighted(of_state_[j], weight_ * probabilities_[k], means[j]);
      if (!lagged.empty()) lagged[j] = IsComplete(of_state_[j]) ? of_state_[j].sum : kUnknown;
    }
  }
}

void ForecastMeans::AddNumber(int input, int64_t /*cell*/, double weight, double mean) {
  CellMean& sums = of_state_[plan_->column_of_input[input]];
  sums.weight += weight;
  sums.sum += weight * mean;
}

void ForecastMeans::AddAngle(int input, int64_t /*cell*/, double weight, double angle) {
  CellMean& sums = of_state_[plan_->column_of_input[input]];
  sums.weight += weight;
  sums.sine += weight * std::sin(angle);
  sums.cosine += weight * std::cos(angle);
}

void ForecastMeans::AddLabels(int input, int64_t /*cell*/, double weight,
                              std::span<const double> probabilities) {
  const int column = plan_->column_of_input[input];
  CellMean& sums = of_state_[column];
  sums.weight += weight;
  for (int j = 0; j < std::ssize(probabilities); ++j) {
    const std::string& label = model_->inputs()[input].spec->categories(j);
    // Other components may read the same column as numbers.
    if (plan_->columns[column].is_label) {
      sums.weight_of_label[label] += weight * probabilities[j];
    } else {
      sums.sum += weight * probabilities[j] * ParseNumber(label);
    }
  }
}

}  // namespace emfold
