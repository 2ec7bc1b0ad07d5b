#include "worker/model/predictors/newton_step.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "proto/cpp/support/text.h"
#include "worker/model/node/node.h"
#include "worker/model/predictors/group_system.h"

namespace emfold {
namespace {

// The radius of the trust region, in units. Newton's step for a log or a logit is reliable within
// it, and a start can reach a cluster whose mean is seven times that of all the rows.
constexpr double kRadius = 2;

// Separation is judged only for a level with this much weight. A coefficient of over kLargeValue
// units has run off if its rows have under kFlatCurvature each.
constexpr double kLeastRows = 0.5;
constexpr double kLargeValue = 10;
constexpr double kFlatCurvature = 1e-6;
// A smaller coefficient that still moves has only not converged, as after mini-batches.
constexpr double kLeastGrowingValue = 2;

// One step for a group. Constructing it changes nothing.
class NewtonStep {
 public:
  NewtonStep(const QuadraticModel& model, const UpdateGroup& group, const NewtonOptions& options)
      : model_(model), design_(model.design()), group_(group), options_(options) {
    for (const Member& member : group.members) expansions_.push_back(Expand(member));
    // Far from the maximum, the terms that join a constant to the rest can make H nearly singular
    // or indefinite. Each coordinate then takes a step of its own.
    if (!model.constants().empty()) {
      const GroupSystem joint = Assemble(/*joins_constants=*/true);
      std::optional<GroupSystem::Changes> changes = joint.Solve();
      if (changes && TrustedShare(*changes) > 0.5) {
        Keep(joint, *std::move(changes));
        return;
      }
    }
    const GroupSystem system = Assemble(/*joins_constants=*/false);
    Keep(system, system.SolveWithRepair());
  }

  double slope() const { return slope_; }
  const std::vector<double>& ChangeOf(size_t member) const { return changes_[member]; }

  void Take() const {
    for (size_t k = 0; k < changes_.size(); ++k)
      model_.Add(changes_[k], expansions_[k].pivot, group_.members[k].parameters);
  }

 private:
  // A member's quadratic model about its current parameters, and how far each unknown may move.
  struct Expansion {
    std::vector<double> pivot;
    std::vector<double> statistics;
    std::vector<double> limits;
  };

  Expansion Expand(const Member& member) const {
    Expansion expansion = {
        .pivot = PivotOf(design_, model_.layout(), group_, member),
        .statistics = {member.statistics, member.statistics + model_.statistics_end()}};
    model_.Move(member.centre, member.parameters, expansion.pivot, expansion.statistics.data());
    for (int a = 0; a < model_.outputs(); ++a) {
      const std::vector<double> values =
          design_.Read(model_.layout(), a, member.parameters, expansion.pivot);
      // A large value may grow by half, so that a fit under separation ends promptly.
      for (int slot = 0; slot < design_.slots(); ++slot) {
        const double deviation = std::sqrt(design_.ScaleOf(slot, *member.data_profile));
        expansion.limits.push_back(
            std::max(kRadius * options_.unit / deviation, std::abs(values[slot]) / 2));
      }
    }
    for (const QuadraticModel::Constant& constant : model_.constants()) {
      const bool has_units = constant.link.function == RowDensity::Link::Function::kIdentity;
      expansion.limits.push_back(has_units ? kRadius * options_.unit : kRadius);
    }
    return expansion;
  }

  std::vector<int> ParametersOfUnknowns() const {
    std::vector<int> parameters;
    for (int a = 0; a < model_.outputs(); ++a) {
      for (int slot = 0; slot < design_.slots(); ++slot) {
        parameters.push_back(a < options_.held_outputs
                                 ? GroupSystem::kHeld
                                 : Design::ParameterOf(model_.layout(), slot));
      }
    }
    for (const QuadraticModel::Constant& constant : model_.constants())
      parameters.push_back(constant.parameter);
    return parameters;
  }

  GroupSystem Assemble(bool joins_constants) const {
    GroupSystem system(group_, ParametersOfUnknowns());
    for (size_t k = 0; k < expansions_.size(); ++k) {
      const std::vector<double>& sums = expansions_[k].statistics;
      for (int a = 0; a < model_.coordinates(); ++a) {
        for (int j = 0; j < model_.UnknownsOf(a); ++j)
          system.AddGradient(k, model_.FirstUnknown(a) + j, sums[model_.GradientAt(a) + j]);
        for (int b = joins_constants || a < model_.outputs() ? 0 : a; b <= a; ++b) {
          model_.ForEachCurvature(
              a, b, [&](int u, int v, int64_t at) { system.AddCurvature(k, u, v, sums[at]); });
        }
      }
      for (int a = 0; a < model_.outputs(); ++a) AddDampingAndPrior(k, a, system);
    }
    for (size_t k = 0; k < expansions_.size(); ++k) {
      for (int u = 0; u < model_.unknowns(); ++u) system.Limit(k, u, expansions_[k].limits[u]);
    }
    return system;
  }

  void AddDampingAndPrior(size_t k, int output, GroupSystem& system) const {
    const Member& member = group_.members[k];
    const double total = std::abs(expansions_[k].statistics[model_.CurvatureAt(output, output)]);
    const double rows = member.prior->Weight(model_.layout().coefficients);
    for (int slot = 1; slot < design_.slots(); ++slot) {
      const int u = model_.FirstUnknown(output) + slot;
      system.AddCurvature(k, u, u,
                          rows + (kDamping * total * design_.ScaleOf(slot, *member.data_profile)));
      if (rows == 0) continue;
      const int64_t at = design_.PositionOf(model_.layout(), output, slot);
      system.AddGradient(k, u, rows * (member.prior->values[at] - member.parameters[at]));
    }
  }

  // The share of a step that lies within the trust region. It bounds each output's root mean square
  // move, weighted by the rows' curvature, and the move of each intercept, level and constant.
  double TrustedShare(const GroupSystem::Changes& changes) const {
    double excess = 1;
    for (size_t k = 0; k < changes.size(); ++k) {
      const Expansion& expansion = expansions_[k];
      for (int a = 0; a < model_.coordinates(); ++a) {
        const int first = model_.FirstUnknown(a);
        const auto change = std::span(changes[k]).subspan(first, model_.UnknownsOf(a));
        for (int j = 0; j < std::ssize(change); ++j) {
          if (j == 0 || j > design_.number_count())
            excess = std::max(excess, std::abs(change[j]) / (2 * expansion.limits[first + j]));
        }
        const double* curvature = &expansion.statistics[model_.CurvatureAt(a, a)];
        if (a >= model_.outputs() || curvature[0] == 0) continue;
        const std::vector<double> product = model_.products().Times(curvature, change);
        const double squares =
            std::inner_product(change.begin(), change.end(), product.begin(), 0.0) / curvature[0];
        excess = std::max(excess, std::sqrt(std::abs(squares)) / (kRadius * options_.unit));
      }
    }
    return 1 / excess;
  }

  void Keep(const GroupSystem& system, GroupSystem::Changes changes) {
    const double share = TrustedShare(changes);
    for (std::vector<double>& own : changes) {
      for (double& change : own) change *= share;
    }
    slope_ = system.Slope(changes);
    changes_ = std::move(changes);
  }

  const QuadraticModel& model_;
  const Design& design_;
  UpdateGroup group_;
  NewtonOptions options_;
  std::vector<Expansion> expansions_;
  GroupSystem::Changes changes_;
  double slope_ = 0;
};

// Whether the rows of a factor's reference level have lost their curvature.
bool HasFlatReference(const QuadraticModel& model, const Design::Predictor& factor,
                      const double* curvature, const double* sums, double unit) {
  double rows = sums[0];
  double own = curvature[0];
  for (int slot = factor.first_slot; slot < factor.first_slot + factor.level_terms(); ++slot) {
    rows -= sums[slot];
    own -= curvature[model.products().At(slot, slot)];
  }
  return rows >= kLeastRows && own * unit * unit < kFlatCurvature * rows;
}

// For each slot, how strongly an output's coefficient is still growing without limit, or 0. At a
// maximum Newton's step is 0. Under separation it stays large while it gains nothing, until the
// curvature is lost in rounding.
std::vector<double> Divergences(const QuadraticModel& model, const Member& fitted, int output,
                                const double* sums, const NewtonStep& step, double unit) {
  const Design& design = model.design();
  const bool gains_nothing = step.slope() < 1e-4 * sums[0];
  const double* curvature = fitted.statistics + model.CurvatureAt(output, output);
  std::vector<double> divergences(design.slots());
  for (int slot = 1; slot < design.slots(); ++slot) {
    const bool is_number = slot <= design.number_count();
    const double squares = sums[is_number ? design.slots() + slot - 1 : slot];
    if (!is_number && squares < kLeastRows) continue;
    const double scale = std::sqrt(design.ScaleOf(slot, *fitted.data_profile)) / unit;
    const double value = scale * fitted.parameters[design.PositionOf(model.layout(), output, slot)];
    const double move = scale * step.ChangeOf(0)[model.FirstUnknown(output) + slot];
    const bool grows = gains_nothing && std::abs(value) > kLeastGrowingValue &&
                       move * value > 0.01 * value * value &&
                       std::abs(move) > (is_number ? 0.1 : 0.5);
    const bool is_flat =
        std::abs(value) > kLargeValue &&
        (curvature[model.products().At(slot, slot)] * unit * unit < kFlatCurvature * squares ||
         (!is_number && HasFlatReference(model, design.PredictorOf(slot), curvature, sums, unit)));
    if (grows || is_flat) divergences[slot] = std::abs(value);
  }
  return divergences;
}

}  // namespace

double TakeNewtonStep(const QuadraticModel& model, const UpdateGroup& group,
                      const NewtonOptions& options) {
  ShareTiedValues(model.design(), model.layout(), group);
  for (const QuadraticModel::Constant& constant : model.constants()) {
    group.ForEachFree(constant.parameter, [&constant](Members sharing) {
      SetAll(sharing, constant.position, sharing[0].parameters[constant.position]);
    });
  }
  const NewtonStep step(model, group, options);
  step.Take();
  return step.slope();
}

// `memory` holds the last step, and then the slope at its start. If the slope at its end is as
// steep downhill, a quadratic Q has fallen.
bool RefineByNewton(const QuadraticModel& model, const Member& pooled, std::vector<double>& memory,
                    const NewtonOptions& options) {
  constexpr double kSettledSlope = 1e-6;
  if (!memory.empty()) {
    const double slope = model.Slope(pooled.statistics, memory);
    if (std::isnan(slope) || slope < -memory.back()) {
      for (double& value : memory) value /= 2;
      std::vector<double> back = memory;
      for (double& value : back) value = -value;
      model.Add(back, model.CentreOf(pooled.centre), pooled.parameters);
      return true;
    }
  }
  const double slope = TakeNewtonStep(model, {.members = {&pooled, 1}}, options);
  const bool has_moved = slope > kSettledSlope * pooled.statistics[Node::kTotalWeight];
  memory.clear();
  // The statistics alone do not tell the slope under a prior.
  if (has_moved && pooled.prior->weights.empty()) {
    memory = model.Change(pooled.centre, pooled.parameters, pooled.centre);
    memory.push_back(slope);
  }
  return has_moved;
}

std::vector<std::string> WarnOfSeparation(const QuadraticModel& model, const Member& fitted,
                                          const double* sums, const std::string& outcome,
                                          const NewtonOptions& options) {
  const int coefficients = model.layout().coefficients;
  if (model.outputs() == 0 || fitted.held.Has(coefficients) ||
      fitted.prior->Weight(coefficients) > 0)
    return {};
  const NewtonStep step(model, {.members = {&fitted, 1}}, options);
  std::vector<std::string> names;
  for (int a = options.held_outputs; a < model.outputs(); ++a) {
    const std::vector<double> divergences = Divergences(model, fitted, a, sums, step, options.unit);
    // The other coefficients grow along with those that separate, but stay far smaller.
    const double least = 0.2 * std::ranges::max(divergences);
    for (int slot = 1; slot < model.design().slots(); ++slot) {
      const std::string& name = model.design().PredictorOf(slot).name;
      if (divergences[slot] > least && std::ranges::count(names, name) == 0) names.push_back(name);
    }
  }
  if (names.empty()) return {};
  return {absl::StrCat("separation: for some rows, ", outcome, " can be predicted perfectly from ",
                       QuotedList(names),
                       ", so the size of those coefficients is arbitrary; merge rare levels, leave "
                       "the predictor out, or add prior_coefficients")};
}

}  // namespace emfold
