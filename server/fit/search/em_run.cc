#include "server/fit/search/em_run.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "worker/model/compiled/free_coordinates.h"
#include "worker/model/mstep/collapse.h"
#include "worker/model/mstep/form_step.h"
#include "worker/model/node/simplex.h"

namespace emfold {
namespace {

// The first steps are never extrapolated. Their rate changes too fast, and they decide which
// optimum is reached.
constexpr int kPlainIterations = 2;
// The factors on the horizon after a leap has succeeded, and after it has failed.
constexpr double kGrowth = 1.5;
constexpr double kShrinkage = 0.25;
constexpr double kLongestHorizon = 1e4;
// After this many changes of sign with no real progress, the gain is taken to be rounding error.
constexpr int kReversalsOfRounding = 4;

// The share of a step that a retreat keeps, and how many retreats show that the step leads nowhere.
constexpr double kShareAfterRetreat = 0.3;
constexpr int kMaxRetreats = 12;
// In nats for each row: a fall that is more than rounding, and one that no ridge or floor explains.
constexpr double kFallOfRounding = 1e-12;
constexpr double kFallOfOvershoot = 1e-2;

}  // namespace

ModelSession::Evaluation EmRun::evaluation() const {
  return {.parameters = next_.parameters,
          .is_tentative = phase_ != Phase::kStep || has_point(),
          .split = phase_ == Phase::kSplitting ? split_ : Split()};
}

void EmRun::ReceiveEStep(const ModelSession::Expectation& expectation,
                         std::optional<double> held_out, const EmContext& em_context) {
  const Estimator& estimator = *em_context.estimator;
  const double objective = expectation.log_likelihood - estimator.model().Penalty(next_.parameters);
  if (phase_ == Phase::kSplitting) {
    if (std::isfinite(objective)) next_ = estimator.Step(expectation.statistics, next_.parameters);
    // The split gave each row wholly to one half, which left zeros that EM could never revive.
    next_.parameters = std::isfinite(objective)
                           ? estimator.Soften(std::move(next_.parameters), kDiscreteSmoothing)
                           : std::vector(estimator.pooled());
    phase_ = Phase::kStep;
    return;
  }
  if (phase_ == Phase::kLeap && (!std::isfinite(objective) || objective < last_.objective)) {
    DiscardLeap();
    return;
  }
  if (HasOvershot(objective, em_context)) {
    Retreat(em_context);
    return;
  }
  // The data was possible under this run's earlier estimates, so the fault is in the new one.
  if (!std::isfinite(objective) && has_point()) {
    StopEarly(v1::FitResult::STOP_REASON_OBJECTIVE_FELL, em_context);
    return;
  }
  Estimate plain = estimator.Step(expectation.statistics, next_.parameters);
  if (phase_ == Phase::kLeap && plain.floored != next_.floored) {
    DiscardLeap();
    return;
  }
  plain_ = std::move(plain);
  Accept(expectation, objective, held_out, em_context);
  CheckStoppingRules(em_context);
  if (stopped()) {
    CheckForCollapse(em_context);
  } else {
    ChooseNextEstimate(em_context);
  }
}

void EmRun::Accept(const ModelSession::Expectation& expectation, double objective,
                   std::optional<double> held_out, const EmContext& em_context) {
  NoteGain(objective, em_context);
  retreats_ = 0;
  std::vector<double> statistics = std::move(last_.statistics);
  statistics.assign(expectation.statistics.begin(), expectation.statistics.end());
  last_ = {.estimate = std::move(next_),
           .statistics = std::move(statistics),
           .log_likelihood = expectation.log_likelihood,
           .objective = objective,
           .held_out = held_out,
           .iterations = iterations_};
  resolution_ = (0.05 * em_context.data.unit_weight) + (1e-8 * std::abs(objective));
  if (held_out && (!best_held_out_ || held_out > best_held_out_->held_out)) best_held_out_ = last_;
  if (!em_context.accelerates) return;
  if (phase_ == Phase::kLeap) horizon_ = std::min(horizon_ * kGrowth, kLongestHorizon);
  extrapolation_.Note(em_context.estimator->model(), last_.estimate.parameters, plain_.parameters);
  std::ranges::rotate(slowness_, slowness_.end() - 1);
  slowness_[0] = extrapolation_.Worth(kLongestHorizon);
}

// A covariance at its floor is so ill-conditioned that rounding can move the objective by more than
// the tolerance for ever. A gain that only oscillates there is counted as 0.
void EmRun::NoteGain(double objective, const EmContext& em_context) {
  const double gain =
      has_point() ? (objective - last_.objective) / em_context.data.weight_of_rows : 0;
  if (next_.floored.empty() || !IsAt(objective)) {
    reversals_ = 0;
  } else if (gain * gain_ < 0) {
    ++reversals_;
  }
  gain_ = reversals_ < kReversalsOfRounding ? gain : 0;
}

void EmRun::DiscardLeap() {
  horizon_ = std::max(horizon_ * kShrinkage, 1.0);
  next_ = std::exchange(plain_, {});
  phase_ = Phase::kStep;
  worth_ = 1;
}

bool EmRun::HasOvershot(double objective, const EmContext& em_context) const {
  const Model& model = em_context.estimator->model();
  if (!has_point() || !model.TakesNewtonSteps()) return false;
  // A floor that has just come to hold shows that the last estimate gained by collapsing.
  if (std::isfinite(objective) && next_.floored.size() > last_.estimate.floored.size())
    return false;
  const double rows = em_context.data.weight_of_rows;
  const double allowed = MayDescend(model) || !next_.floored.empty()
                             ? kFallOfOvershoot * rows
                             : kFallOfRounding * std::max(rows, std::abs(last_.objective));
  return !std::isfinite(objective) || objective < last_.objective - allowed;
}

// Newton's step points uphill, so a short enough part of it gains unless the maximum is at hand.
void EmRun::Retreat(const EmContext& em_context) {
  if (++retreats_ > kMaxRetreats) {
    const bool had_settled = iterations_ > 1 && std::abs(gain_) < em_context.tolerance;
    // A run that has converged may be asked to go on.
    plain_ = last_.estimate;
    StopEarly(had_settled ? v1::FitResult::STOP_REASON_CONVERGED
                          : v1::FitResult::STOP_REASON_OBJECTIVE_FELL,
              em_context);
    return;
  }
  next_ = {.parameters = Interpolate(em_context.estimator->model(), last_.estimate.parameters,
                                     next_.parameters, kShareAfterRetreat),
           .floored = last_.estimate.floored};
  RestoreForms(em_context.estimator->model(), next_.parameters);
  phase_ = Phase::kRetreat;
}

// With a ridge, or a floor that moves with the mean, EM's fixed point is not a maximum. A
// variational bound is found afresh in every pass, and may dip long before it settles. A shared
// form may be fitted to floored estimates, and is not weighed against a t distribution's step on
// df.
bool EmRun::MayDescend(const Model& model) const {
  return model.HasRidge() || !last_.estimate.floored.empty() || model.ScoresABound() ||
         !model.form_groups().empty();
}

// Where the objective may fall, only a small change in either direction counts.
bool EmRun::IsWithinTolerance(const EmContext& em_context) const {
  // Densities clamp their exponents, so an objective this low is flat without being at a maximum.
  constexpr double kClampedObjective = -1e100;
  if (last_.objective < kClampedObjective && em_context.estimator->model().TakesNewtonSteps())
    return false;
  const double progress = MayDescend(em_context.estimator->model()) ? std::abs(gain_) : gain_;
  return iterations_ > 0 && em_context.tolerance > 0 &&
         progress * std::max(std::ranges::max(slowness_) / worth_, 1.0) < em_context.tolerance;
}

// A leap may gain little because it overshot, and a retreat because it is short, so only a plain EM
// step can show convergence.
void EmRun::CheckStoppingRules(const EmContext& em_context) {
  if (phase_ == Phase::kStep && IsWithinTolerance(em_context)) {
    const double rounding =
        1e-9 * std::max(1.0, std::abs(last_.objective) / em_context.data.weight_of_rows);
    const bool fell = gain_ < -std::max(rounding, em_context.tolerance) &&
                      !em_context.estimator->model().ScoresABound();
    stop_reason_ =
        fell ? v1::FitResult::STOP_REASON_OBJECTIVE_FELL : v1::FitResult::STOP_REASON_CONVERGED;
  } else if (iterations_ >= em_context.max_iterations) {
    stop_reason_ = v1::FitResult::STOP_REASON_MAX_ITERATIONS;
  } else if (iterations_ >= em_context.patience) {
    stop_reason_ = v1::FitResult::STOP_REASON_CONVERGED;
  }
}

void EmRun::ChooseNextEstimate(const EmContext& em_context) {
  const Estimator& estimator = *em_context.estimator;
  const bool leaps = em_context.accelerates && iterations_ >= kPlainIterations &&
                     !estimator.model().HasRidge() && plain_.floored == last_.estimate.floored &&
                     !IsWithinTolerance(em_context);
  ++iterations_;
  phase_ = leaps ? Phase::kLeap : Phase::kStep;
  worth_ = leaps ? extrapolation_.Worth(horizon_) : 1;
  if (leaps) {
    next_ = {.parameters = extrapolation_.Leap(estimator.model(), plain_.parameters, horizon_),
             .floored = plain_.floored};
    estimator.Confine(next_.parameters, plain_);
  } else {
    next_ = std::exchange(plain_, {});
  }
}

void EmRun::Resume(const EmContext& em_context) {
  if (stop_reason_ != v1::FitResult::STOP_REASON_CONVERGED) return;
  stop_reason_ = v1::FitResult::STOP_REASON_UNSPECIFIED;
  CheckStoppingRules(em_context);
  if (!stopped()) ChooseNextEstimate(em_context);
}

void EmRun::StopEarly(v1::FitResult::StopReason reason, const EmContext& em_context) {
  stop_reason_ = reason;
  CheckForCollapse(em_context);
}

void EmRun::CheckForCollapse(const EmContext& em_context) {
  collapse_ = FindEmptyComponent(em_context.estimator->model(), best().estimate.parameters,
                                 best().statistics, em_context.data.least_weight);
  if (!collapse_ && em_context.pooled_log_likelihood &&
      MatchesOneComponent(best().log_likelihood, *em_context.pooled_log_likelihood,
                          em_context.data)) {
    collapse_ = "the components fit no better than one alone";
  }
  awaits_verdict_ = !collapse_ && !FindThinComponents(em_context).empty();
}

ThinComponents EmRun::FindThinComponents(const EmContext& em_context) const {
  return {*em_context.estimator, best().estimate, best().statistics, em_context.data};
}

void EmRun::ReceiveVerdict(std::optional<std::string> spurious) {
  collapse_ = std::move(spurious);
  awaits_verdict_ = false;
}

void EmRun::Retire() {
  next_ = Estimate();
  plain_ = Estimate();
  extrapolation_ = Extrapolation();
}

int64_t EmRun::values() const {
  const auto of_point = [](const Point& point) {
    return std::ssize(point.estimate.parameters) + std::ssize(point.statistics);
  };
  return std::ssize(next_.parameters) + std::ssize(plain_.parameters) + of_point(last_) +
         (best_held_out_ ? of_point(*best_held_out_) : 0) +
         (2 * extrapolation_.steps() * std::ssize(last_.estimate.parameters));
}

int64_t EmRun::ValuesAfterPass(const EmContext& em_context, bool is_held_out) const {
  const Model::Sizes& sizes = em_context.estimator->model().sizes();
  // The next estimate, and the widened parameters that the test of thin components needs.
  int64_t estimates = awaits_verdict_ ? 2 : 1;
  if (em_context.accelerates)
    estimates += 1 + (2 * (1 + std::min(extrapolation_.steps(), Extrapolation::kEarlierPoints)));
  return (estimates * sizes.parameters) +
         ((is_held_out ? 2 : 1) * (sizes.parameters + sizes.statistics));
}

bool EmRun::Beats(const EmRun& other) const {
  return std::tuple(!collapse_, merit(), other.number_) >
         std::tuple(!other.collapse_, other.merit(), number_);
}

}  // namespace emfold
