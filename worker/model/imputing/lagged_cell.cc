#include "worker/model/imputing/lagged_cell.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "worker/base/pausable_task.h"

namespace emfold {
namespace {

constexpr size_t kMaxPaths = 1024;
// How far from the guess a count is sought.
constexpr int kMaxDistance = 1000;
// A term this far under the greatest, in logs, changes no result.
constexpr double kNegligible = 25;

// The log of a function of u: constant + slope u - precision u^2 / 2.
struct Quadratic {
  double constant = 0;
  double slope = 0;
  double precision = 0;

  // From its values at -1, 0 and 1.
  static Quadratic Through(double left, double middle, double right) {
    return {.constant = middle,
            .slope = (right - left) / 2,
            .precision = (middle - left) + (middle - right)};
  }
  Quadratic Plus(const Quadratic& other, double log_factor) const {
    return {.constant = constant + other.constant + log_factor,
            .slope = slope + other.slope,
            .precision = precision + other.precision};
  }
  double mean() const { return slope / precision; }
  // The log of the function's integral, less a constant.
  double log_mass() const { return constant + (((slope * mean()) - std::log(precision)) / 2); }
};

// The paths that end in one state.
using Paths = std::vector<Quadratic>;

// One normal distribution with the mass, the mean and the variance of them all.
Quadratic Merge(const Paths& paths) {
  std::vector<double> shares;
  shares.reserve(paths.size());
  for (const Quadratic& path : paths) shares.push_back(path.log_mass());
  const double log_mass = NormaliseLogs(shares);
  double mean = 0;
  for (size_t n = 0; n < paths.size(); ++n) mean += std::exp(shares[n]) * paths[n].mean();
  double variance = 0;
  for (size_t n = 0; n < paths.size(); ++n)
    variance +=
        std::exp(shares[n]) * ((1 / paths[n].precision) + std::pow(paths[n].mean() - mean, 2));
  Quadratic merged = {.constant = 0, .slope = mean / variance, .precision = 1 / variance};
  merged.constant = log_mass - merged.log_mass();
  return merged;
}

// Takes each path one step on, into every state that it can reach.
std::vector<Paths> Extend(std::vector<Paths> paths, const std::vector<double>& transitions,
                          const std::vector<Quadratic>& emitted) {
  const size_t states = paths.size();
  std::vector<Paths> extended(states);
  for (size_t from = 0; from < states; ++from) {
    if (paths[from].size() * states * states > kMaxPaths) paths[from] = {Merge(paths[from])};
    for (size_t to = 0; to < states; ++to) {
      const double probability = transitions[(from * states) + to];
      if (probability == 0 || emitted[to].constant == kImpossible) continue;
      for (const Quadratic& path : paths[from])
        extended[to].push_back(path.Plus(emitted[to], std::log(probability)));
    }
  }
  return extended;
}

StepChains::Logs Sum(StepChains::Logs left, const StepChains::Logs& right) {
  for (size_t k = 0; k < left.size(); ++k) left[k] += right[k];
  return left;
}

double LogTotalOf(StepChains::Logs logs) { return NormaliseLogs(logs); }

std::set<int> InputsOfStates(const StepChains& chains) {
  std::set<int> inputs;
  for (int k = 0; k < chains.size(); ++k) {
    const Placement& place = chains[k].node->place();
    for (int input = place.first_input; input < place.end_input; ++input) inputs.insert(input);
  }
  return inputs;
}

}  // namespace

LaggedCell::LaggedCell(const BoundModel& bound, const StepChains& chains, const Frame& frame)
    : bound_(bound),
      chains_(chains),
      frame_(frame),
      window_(bound),
      inputs_(InputsOfStates(chains)),
      kind_(FindKind()) {}

LaggedCell::Kind LaggedCell::FindKind() const {
  const std::vector<Input>& inputs = bound_.model().inputs();
  const auto is_list = [&](int j) { return inputs[j].use.level > 1 || inputs[j].use.as_lengths; };
  if (std::ranges::any_of(inputs_, is_list)) return Kind::kOther;
  if (std::ranges::all_of(chains_.inputs(), [&](int j) { return inputs[j].use.as_labels; }))
    return Kind::kLabels;
  const auto is_count = [&](int j) {
    return inputs[j].family->is_discrete || inputs[j].family->has_children();
  };
  if (std::ranges::all_of(chains_.inputs(), is_count)) return Kind::kCounts;
  for (int k = 0; k < chains_.size(); ++k) {
    if (!IsQuadratic(chains_[k])) return Kind::kOther;
  }
  return Kind::kNormal;
}

bool LaggedCell::IsOfColumn(int input) const {
  return bound_.inputs()[input].source == bound_.inputs()[chains_.inputs()[0]].source;
}

bool LaggedCell::IsQuadratic(const Unit& unit) const {
  const Placement& place = unit.node->place();
  bool reads_column = false;
  for (int input = place.first_input; input < place.end_input; ++input)
    reads_column = reads_column || IsOfColumn(input);
  if (!reads_column) return true;
  if (unit.family->kind != Family::Kind::kProduct) {
    return unit.family->equations != nullptr &&
           unit.Find(ParameterRole::kDegreesOfFreedom) == nullptr &&
           FindCovariate(*unit.spec, Covariate::Kind::kCensoring) == nullptr;
  }
  for (int k = 0; k < unit.spec->children_size(); ++k) {
    if (!IsQuadratic(chains_.tree().ChildOf(unit, k))) return false;
  }
  return true;
}

LaggedCell::Logs LaggedCell::Emit(const StepContext& context, int ahead, DrawnCell value) {
  for (const int input : inputs_) {
    const int64_t cell = context.step + ahead - bound_.model().inputs()[input].covariate.lag;
    const bool is_hidden = cell == context.step && IsOfColumn(input);
    window_.Set(input, is_hidden ? value : ReadCell(bound_, input, cell));
  }
  Logs logs(chains_.size());
  for (int k = 0; k < chains_.size(); ++k) logs[k] = window_.LogDensity(chains_[k], frame_);
  return logs;
}

std::vector<double> LaggedCell::TransitionsInto(int64_t step) const {
  return chains_.TransitionsInto({.inputs = bound_.inputs(), .offset = step, .level = 1}, 0);
}

LaggedCell::Density LaggedCell::DensityOf(const StepContext& context, DrawnCell value) {
  Logs logs = Sum(context.before, Emit(context, 0, value));
  const double filtered = LogTotalOf(logs);
  for (int ahead = 1; ahead <= context.later_steps; ++ahead) {
    logs = Sum(StepChains::Forward(logs, TransitionsInto(context.step + ahead)),
               Emit(context, ahead, value));
  }
  return {.whole = LogTotalOf(Sum(std::move(logs), context.after)), .filtered = filtered};
}

DrawnCell LaggedCell::Expect(const StepContext& context, double guess) {
  PausableTask::PausePoint();
  if (kind_ == Kind::kLabels) return ExpectLabel(context);
  if (kind_ == Kind::kCounts) return ExpectCount(context, guess);
  return kind_ == Kind::kNormal ? ExpectNormal(context, guess) : DrawnCell();
}

DrawnCell LaggedCell::ExpectLabel(const StepContext& context) {
  DrawnCell likeliest;
  double top = kImpossible;
  for (const std::string& label : bound_.model().inputs()[chains_.inputs()[0]].categories()) {
    if (const double each = DensityOf(context, {.label = &label}).whole; each > top) {
      top = each;
      likeliest = {.label = &label};
    }
  }
  return likeliest;
}

// Widens a range around the guess, until it holds nearly all of the step's own distribution and its
// ends add nothing.
DrawnCell LaggedCell::ExpectCount(const StepContext& context, double guess) {
  const auto is_admitted = [this](double count) {
    return count >= 0 && std::ranges::any_of(chains_.inputs(), [&](int j) {
             const Input& input = bound_.model().inputs()[j];
             return input.family->admits == nullptr || input.family->admits(count, *input.spec);
           });
  };
  const double of_all_counts = LogTotalOf(Sum(context.before, Emit(context, 0, {})));
  std::vector<double> counts;
  Logs logs;
  double covered = 0;
  double top = kImpossible;
  for (int distance = 0; distance < kMaxDistance; ++distance) {
    double at_ends = kImpossible;
    for (const double count : {std::floor(guess) - distance, std::floor(guess) + 1 + distance}) {
      if (!is_admitted(count)) continue;
      const Density density = DensityOf(context, {.number = count});
      covered += std::exp(density.filtered - of_all_counts);
      at_ends = std::max(at_ends, density.whole);
      counts.push_back(count);
      logs.push_back(density.whole);
    }
    top = std::max(top, at_ends);
    if (covered > 1 - 1e-9 && at_ends < top - kNegligible) {
      NormaliseLogs(logs);
      double mean = 0;
      for (size_t n = 0; n < counts.size(); ++n) mean += std::exp(logs[n]) * counts[n];
      return {.number = mean};
    }
  }
  return {};
}

// The value is guess + scale u. A quadratic is the same through any three points, and points far
// apart lose the fewest digits.
DrawnCell LaggedCell::ExpectNormal(const StepContext& context, double guess) {
  double scale = std::abs(guess);
  for (const int64_t neighbour : {context.step - 1, context.step + 1})
    scale = std::fmax(scale, std::abs(ReadCell(bound_, chains_.inputs()[0], neighbour).number));
  if (scale == 0) scale = 1;
  const auto emit = [&](int ahead) {
    const Logs left = Emit(context, ahead, {.number = guess - scale});
    const Logs middle = Emit(context, ahead, {.number = guess});
    const Logs right = Emit(context, ahead, {.number = guess + scale});
    std::vector<Quadratic> emitted(middle.size());
    for (size_t k = 0; k < emitted.size(); ++k)
      emitted[k] = Quadratic::Through(left[k], middle[k], right[k]);
    return emitted;
  };
  std::vector<Paths> paths(chains_.size());
  for (size_t k = 0; const Quadratic& own : emit(0)) {
    if (std::isfinite(own.constant + context.before[k]))
      paths[k] = {own.Plus({}, context.before[k])};
    ++k;
  }
  for (int ahead = 1; ahead <= context.later_steps; ++ahead)
    paths = Extend(std::move(paths), TransitionsInto(context.step + ahead), emit(ahead));
  Paths all;
  for (size_t k = 0; k < paths.size(); ++k) {
    for (const Quadratic& path : paths[k]) all.push_back(path.Plus({}, context.after[k]));
  }
  if (all.empty()) return {};
  return {.number = guess + (scale * Merge(all).mean())};
}

}  // namespace emfold
