#include "server/fit/driver.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_format.h"
#include "proto/support/status.h"
#include "proto/support/text.h"
#include "worker/base/stopwatch.h"
#include "worker/model/collapse.h"
#include "worker/model/language/order.h"
#include "worker/model/suitability.h"

namespace emfold {
namespace {

// Starts share rounds, up to limits that keep a round's messages small and a cancel prompt.
constexpr int64_t kMostStartsInRound = 128;
constexpr int64_t kMostValuesInRound = 1'000'000;
constexpr int64_t kMostRowsTimesValuesInRound = 4'000'000'000;

bool HasChoice(const Model& model) {
  return std::ranges::any_of(model.nodes(),
                             [](const auto& node) { return node->components() > 1; });
}

}  // namespace

FitDriver::FitDriver(Cluster& cluster, Metrics& metrics,
                     std::shared_ptr<const ResidentDataset> dataset, FitPlan plan)
    : cluster_(cluster), metrics_(metrics), dataset_(std::move(dataset)), plan_(std::move(plan)) {}

absl::Status FitDriver::Advance() {
  if (session_ == nullptr) return Check();
  if (!is_surveyed_) return Survey();
  if (!climbing_.empty()) return Iterate();
  if (starts_begun_ < result_.starts()) return Start();
  return Finish();
}

absl::Status FitDriver::Check() {
  EMFOLD_ASSIGN_OR_RETURN(fit_, CheckData(cluster_, *dataset_, plan_));
  CountPasses(1);
  estimator_ = std::make_unique<Estimator>(fit_.model, fit_.data);
  const bool left_to_chance = HasChoice(*fit_.model) && !fit_.model->CheckComplete().ok();
  result_.set_starts(left_to_chance ? plan_.options.restarts : 1);
  EMFOLD_ASSIGN_OR_RETURN(
      session_, ModelSession::Open(cluster_, dataset_->handle, *fit_.model, plan_.columns));
  return absl::OkStatus();
}

absl::Status FitDriver::Survey() {
  Command::Assign even;
  even.add_starts();
  even.mutable_guess()->Add(estimator_->guess().begin(), estimator_->guess().end());
  EMFOLD_ASSIGN_OR_RETURN(auto pooled, session_->Assign(std::move(even)));
  CountPasses(1);
  if (estimator_->Refine(pooled[0])) return absl::OkStatus();
  is_surveyed_ = true;
  for (std::string& warning : estimator_->Survey(std::move(pooled[0]))) {
    if (std::ranges::count(fit_.warnings, warning) == 0)
      fit_.warnings.push_back(std::move(warning));
  }
  if (HasChoice(*fit_.model) && !plan_.label_use) {
    EMFOLD_ASSIGN_OR_RETURN(const auto totals, session_->Score(estimator_->pooled()));
    CountPasses(1);
    pooled_log_likelihood_ = totals.log_likelihood;
  }
  if (fit_.model->CheckComplete().ok()) {
    Estimate given = {.parameters = estimator_->guess()};
    fit_.model->ApplyStartingValues(given.parameters);
    climbing_.push_back({.number = starts_begun_++, .estimate = std::move(given)});
  }
  return absl::OkStatus();
}

int FitDriver::BatchSize() const {
  const int64_t values = fit_.model->sizes().statistics;
  const int64_t affordable =
      std::min(kMostValuesInRound / values,
               kMostRowsTimesValuesInRound / values / dataset_->schema->steps());
  return std::min(static_cast<int>(std::clamp<int64_t>(affordable, 1, kMostStartsInRound)),
                  result_.starts() - starts_begun_);
}

absl::Status FitDriver::Start() {
  if (starter_ == nullptr) {
    const Range starts = {.begin = starts_begun_, .end = starts_begun_ + BatchSize()};
    starter_ =
        std::make_unique<Starter>(*fit_.model, *estimator_, fit_.data, plan_.options, starts);
  }
  EMFOLD_ASSIGN_OR_RETURN(const int riders, starter_->Advance(*session_));
  CountPasses(riders);
  for (Estimate& estimate : starter_->estimates()) {
    climbing_.push_back({.number = starts_begun_++, .estimate = std::move(estimate)});
  }
  if (!climbing_.empty()) starter_.reset();
  return absl::OkStatus();
}

absl::Status FitDriver::Iterate() {
  std::vector<std::span<const double>> parameters;
  parameters.reserve(climbing_.size());
  for (const Climb& climb : climbing_) parameters.emplace_back(climb.estimate.parameters);
  EMFOLD_ASSIGN_OR_RETURN(const auto expectations, session_->Expect(parameters));
  CountPasses(std::ssize(expectations));

  const Stopwatch m_step;
  for (size_t i = 0; i < climbing_.size(); ++i) {
    Climb& climb = climbing_[i];
    climb.Record(expectations[i].log_likelihood, *fit_.model, fit_.data.weight_of_rows,
                 plan_.options);
    if (climb.stopped()) Retire(climb, expectations[i].statistics);
  }
  NoteProgress();
  for (size_t i = 0; i < climbing_.size(); ++i) {
    Climb& climb = climbing_[i];
    if (climb.stopped()) continue;
    climb.estimate = estimator_->Step(expectations[i].statistics, climb.estimate.parameters);
    ++climb.iterations;
  }
  std::erase_if(climbing_, [](const Climb& climb) { return climb.stopped(); });
  metrics_.ObserveMStep(m_step.Seconds());
  return absl::OkStatus();
}

void FitDriver::Retire(Climb climb, std::span<const double> statistics) {
  climb.collapse = FindCollapse(*fit_.model, climb.estimate, statistics, fit_.data);
  if (!climb.collapse && pooled_log_likelihood_ &&
      MatchesOneComponent(climb.log_likelihood, *pooled_log_likelihood_, fit_.data)) {
    climb.collapse = "the components fit no better than one alone";
  }
  if (climb.collapse) result_.set_collapsed_starts(result_.collapsed_starts() + 1);
  if (starts_finished_++ > 0 && !climb.Beats(best_)) return;
  best_ = std::move(climb);
  best_.occupancies = fit_.model->Occupancies(statistics);
}

void FitDriver::NoteProgress() {
  const Climb* leader = starts_finished_ > 0 ? &best_ : &climbing_.front();
  for (const Climb& climb : climbing_) {
    if (!climb.stopped() && climb.Beats(*leader)) leader = &climb;
  }
  v1::FitProgress& progress = progress_.emplace();
  progress.set_iteration(leader->iterations);
  progress.set_log_likelihood(leader->log_likelihood);
  progress.set_objective(leader->objective);
  progress.set_gain(leader->gain);
  progress.set_starts_finished(starts_finished_);
  progress.set_starts(result_.starts());
  progress.set_passes(result_.passes());
}

absl::Status FitDriver::Finish() {
  v1::ModelSpec spec = fit_.model->Describe(best_.estimate.parameters);
  OrderComponents(spec, best_.occupancies);
  EMFOLD_ASSIGN_OR_RETURN(auto fitted, Distribution::Build(std::move(spec)));
  // The new order rounds differently, and scoring the saved model must give the reported bits.
  EMFOLD_ASSIGN_OR_RETURN(session_, ModelSession::Open(cluster_, dataset_->handle, *fitted->model(),
                                                       {.weights = plan_.columns.weights}));
  EMFOLD_ASSIGN_OR_RETURN(const auto totals, session_->Score(fitted->parameters()));
  CountPasses(1);

  result_.set_log_likelihood(totals.log_likelihood);
  result_.set_observations(totals.weight);
  result_.set_rows(totals.weight_of_rows);
  result_.set_objective(plan_.label_use
                            ? best_.objective
                            : totals.log_likelihood - (best_.log_likelihood - best_.objective));
  result_.set_free_parameters(fit_.model->CountFreeParameters());
  result_.set_bic((static_cast<double>(result_.free_parameters()) *
                   std::log(std::max(totals.weight_of_rows, 1.0))) -
                  (2 * totals.log_likelihood));
  result_.set_iterations(best_.iterations);
  result_.set_stop_reason(best_.stop_reason);
  result_.set_converged(best_.stop_reason == v1::FitResult::STOP_REASON_CONVERGED);
  for (const std::string& warning : fit_.warnings) result_.add_warnings(warning);
  WarnOfOutcome();
  fitted_ = std::move(fitted);
  return absl::OkStatus();
}

void FitDriver::WarnOfOutcome() {
  if (fit_.model->ScoresABound()) result_.add_warnings(kWarningOfBound);
  if (best_.collapse) {
    result_.add_warnings(absl::StrCat(
        "every start collapsed, so the log-likelihood may mislead: in the one returned, ",
        *best_.collapse, "; try fewer components, or more --restarts"));
  }
  if (best_.stop_reason == v1::FitResult::STOP_REASON_MAX_ITERATIONS) {
    result_.add_warnings(
        absl::StrCat("the fit stopped at the cap of ", Counted(best_.iterations, "iteration"),
                     " without converging; raise --max-iterations or --tolerance"));
  }
  if (best_.stop_reason == v1::FitResult::STOP_REASON_OBJECTIVE_FELL) {
    result_.add_warnings(absl::StrFormat(
        "the fit stopped because the log-likelihood fell by %.3g per row, which a floored variance "
        "or rounding can cause; try fewer components, or a larger --tolerance",
        -best_.gain));
  }
}

}  // namespace emfold
