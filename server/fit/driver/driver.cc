#include "server/fit/driver/driver.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "proto/cpp/api/status.h"
#include "proto/cpp/support/text.h"
#include "server/fit/auto/candidate_table.h"
#include "server/fit/driver/cheap_errors.h"
#include "server/fit/online/update.h"
#include "server/fit/plan/plan_subset.h"
#include "server/fit/plan/search_budget.h"
#include "server/fit/summaries/report.h"
#include "server/fit/summaries/transitions.h"
#include "worker/model/compiled/footprint.h"
#include "worker/model/results/goodness_of_fit.h"

namespace emfold {
namespace {

// An extreme outlier can hide a milder one, so the search for them is repeated. It needs a cap,
// since a heavy tail would never run out of them.
constexpr int kMaxReplacements = 3;

// Adds nothing unless the model is one of latent classes. `scale` is that of the WeightKind.
void AddGoodnessOfFitPass(Round& round, ModelSession& session, const Distribution& fitted,
                          int64_t observations, double scale, v1::FitResult& result) {
  const std::optional<GoodnessOfFit> goodness = GoodnessOfFit::Of(fitted, observations);
  if (!goodness) return;
  session.CountPatterns(round, goodness->layout(),
                        [own = *goodness, scale, &result](const auto& counts) {
                          *result.mutable_goodness_of_fit() = own.Evaluate(counts[0], scale);
                          return absl::OkStatus();
                        });
}

}  // namespace

FitDriver::FitDriver(Cluster& cluster, Metrics* metrics, FitData data, FitPlan plan)
    : cluster_(cluster),
      metrics_(metrics),
      data_(std::move(data)),
      plan_(std::move(plan)),
      memory_of_result_(cluster.memory()) {
  if (plan_.options.validation_fraction == 0) data_.training = data_.whole;
}

absl::Status FitDriver::Advance() {
  ++steps_;
  if (data_.training == nullptr) return HoldOut();
  progress_.reset();
  if (plan_.choices.empty()) return ChooseModel();
  if (selection_ == nullptr) return BeginSearches();
  if (errors_ != nullptr)
    return errors_->has_ended() ? Finish() : SurviveUnaskedErrors(RunRoundOfErrors());
  if (!selection_->has_ended()) return RunRound(*selection_);
  if (without_outliers_ == nullptr) return LookForOutliers();
  if (without_outliers_->has_ended()) return ChooseBetweenSelections();
  const absl::Status status = RunRound(*without_outliers_);
  // The predictors may be collinear in the other rows.
  return absl::IsInvalidArgument(status) ? Finish() : status;
}

absl::Status FitDriver::HoldOut() {
  const double fraction = plan_.options.validation_fraction;
  Command::Subset which;
  which.set_random_key(KeyedRandom(plan_.options.seed).For(-2)());
  which.set_to(fraction);
  EMFOLD_ASSIGN_OR_RETURN(data_.held_out, MakeSubset(cluster_, *data_.whole, which, plan_));
  which.set_from(fraction);
  which.set_to(1);
  EMFOLD_ASSIGN_OR_RETURN(data_.training, MakeSubset(cluster_, *data_.whole, which, plan_));
  if (data_.held_out->schema()->rows() > 0 && data_.training->schema()->rows() > 0)
    return absl::OkStatus();
  return BadInput("--validation-fraction ", FormatNumber(fraction), " held out ",
                  data_.held_out->schema()->rows() > 0 ? "all" : "none", " of the ",
                  Counted(data_.whole->schema()->observations(), "observation"),
                  "; change it, or give --validation a file");
}

absl::Status FitDriver::ChooseModel() {
  if (race_ == nullptr) {
    EMFOLD_ASSIGN_OR_RETURN(race_, StructureRace::Begin(cluster_, plan_, data_));
  }
  EMFOLD_RETURN_IF_ERROR(race_->Advance());
  progress_ = race_->DescribeProgress();
  if (!race_->has_ended()) return absl::OkStatus();
  EMFOLD_ASSIGN_OR_RETURN(AutoChoice choice, std::exchange(race_, nullptr)->Choose());
  report_of_race_ = std::move(choice.report);
  earlier_passes_ += choice.passes;
  EMFOLD_RETURN_IF_ERROR(
      PlanModels({&choice.spec, 1}, *data_.whole->schema(),
                 data_.held_out == nullptr ? nullptr : data_.held_out->schema().get(), plan_));
  if (plan_.choices.size() == 1) setups_ = {{.neighbours = {{.distribution = choice.fit}}}};
  return absl::OkStatus();
}

absl::Status FitDriver::BeginSearches() {
  if (const int64_t observations = data_.training->schema()->observations();
      plan_.options.batch_size >= observations) {
    plan_.options.batch_size = 0;
    result_.add_warnings(absl::StrCat("--batch-size covers the data's ",
                                      Counted(observations, "observation"),
                                      " at once, so this is ordinary EM"));
  }
  EMFOLD_ASSIGN_OR_RETURN(selection_, ModelSelection::Begin(cluster_, plan_, data_, setups_));
  if (!plan_.options.standard_errors) return absl::OkStatus();
  EMFOLD_RETURN_IF_ERROR(CheckErrorsExist(plan_, selection_->largest_fit()));
  plan_.options.tolerance = ToleranceForErrors(plan_, selection_->largest_fit());
  return absl::OkStatus();
}

// Begins a selection that leaves out these rows, as well as those of `left_out_`.
absl::StatusOr<std::unique_ptr<ModelSelection>> FitDriver::SelectWithout(
    std::span<const int64_t> rows) {
  Command::Subset which;
  which.set_to(1);
  std::ranges::merge(left_out_, rows,
                     google::protobuf::RepeatedFieldBackInserter(which.mutable_except_rows()));
  FitData rest = {.held_out = data_.held_out};
  EMFOLD_ASSIGN_OR_RETURN(rest.whole, MakeSubset(cluster_, *data_.whole, which, plan_));
  rest.training = rest.whole;
  if (data_.training != data_.whole) {
    EMFOLD_ASSIGN_OR_RETURN(rest.training, MakeSubset(cluster_, *data_.training, which, plan_));
    EMFOLD_ASSIGN_OR_RETURN(rest.held_out, MakeSubset(cluster_, *data_.held_out, which, plan_));
  }
  return ModelSelection::Begin(cluster_, plan_, std::move(rest), setups_);
}

absl::Status FitDriver::RunRound(ModelSelection& selection) {
  Round round;
  EMFOLD_ASSIGN_OR_RETURN(const bool is_improving, selection.AddToRound(round));
  EMFOLD_RETURN_IF_ERROR(round.Run(cluster_));
  selection.CloseFinished();
  NoteTimes(round);
  if (!is_improving) return absl::OkStatus();
  if (metrics_ != nullptr) metrics_->ObserveMStep(round.seconds_receiving());
  progress_ = selection.DescribeProgress();
  if (progress_) progress_->set_passes(CountPasses());
  return absl::OkStatus();
}

int64_t FitDriver::CountPasses() const {
  const double passes = earlier_passes_ + selection_->passes() +
                        (without_outliers_ != nullptr ? without_outliers_->passes() : 0);
  return static_cast<int64_t>(std::ceil(passes));
}

void FitDriver::NoteTimes(const Round& round) {
  times_.set_broadcast_seconds(times_.broadcast_seconds() + round.seconds().broadcast);
  times_.set_accumulate_seconds(times_.accumulate_seconds() + round.seconds().accumulate);
  times_.set_reduce_seconds(times_.reduce_seconds() + round.seconds().reduce);
  times_.set_m_step_seconds(times_.m_step_seconds() + round.seconds_receiving());
}

absl::Status FitDriver::LookForOutliers() {
  const auto [result, search, search_result] = selection_->Choose();
  const Model& model = *search->fit().model;
  // With --restarts 1 the user has asked for one ordinary EM run, so no rows are left out.
  if (!NeedsRandomStarts(model) || plan_.options.restarts == 1 || plan_.label_use) return Finish();
  if (search->fit().weights.is_in_doubt && !search_result->em_run.collapse() &&
      !search_result->em_run.best().estimate.floored.empty()) {
    return AmbiguousWeightsError(plan_.columns.weights,
                                 "whether a component on one value is a real group");
  }
  EMFOLD_ASSIGN_OR_RETURN(
      outliers_, FindOutliers(cluster_, *selection_->data().whole, plan_.columns,
                              search->estimator(), search_result->em_run, search->fit().data));
  ++earlier_passes_;
  if (outliers_.rows.empty() || !outliers_.are_exact || replacements_ == kMaxReplacements)
    return Finish();
  absl::StatusOr<std::unique_ptr<ModelSelection>> without = SelectWithout(outliers_.rows);
  // The other rows may be too few, or too alike, to fit.
  if (absl::IsInvalidArgument(without.status())) return Finish();
  EMFOLD_ASSIGN_OR_RETURN(without_outliers_, std::move(without));
  return absl::OkStatus();
}

absl::Status FitDriver::ChooseBetweenSelections() {
  const SearchResult& with = *selection_->Choose().search_result;
  const SearchResult& without = *without_outliers_->Choose().search_result;
  const ResidentDataset& others = *without_outliers_->data().whole;
  EMFOLD_ASSIGN_OR_RETURN(const auto score_with, Score(*with.distribution, others));
  EMFOLD_ASSIGN_OR_RETURN(const auto score_without, Score(*without.distribution, others));
  if (!IsBetterWithout(outliers_, with, score_with, without, score_without)) return Finish();
  ++replacements_;
  earlier_passes_ += selection_->passes();
  selection_ = std::move(without_outliers_);
  std::ranges::copy(std::exchange(outliers_, {}).rows, std::back_inserter(left_out_));
  std::ranges::sort(left_out_);
  return absl::OkStatus();
}

absl::StatusOr<ModelSession::ScoreTotals> FitDriver::Score(const Distribution& distribution,
                                                           const ResidentDataset& dataset) {
  EMFOLD_ASSIGN_OR_RETURN(const auto session,
                          ModelSession::Open(cluster_, dataset, distribution.model(),
                                             {.weights = plan_.columns.weights}));
  ModelSession::ScoreTotals totals = {};
  Round round;
  session->Score(round, distribution.parameters(), /*with_entropy=*/true,
                 [&totals](const auto& scores) {
                   totals = scores[0];
                   return absl::OkStatus();
                 });
  EMFOLD_RETURN_IF_ERROR(round.Run(cluster_));
  ++earlier_passes_;
  return totals;
}

absl::Status FitDriver::BeginErrors() {
  if (without_outliers_ != nullptr) earlier_passes_ += without_outliers_->passes();
  without_outliers_.reset();
  const ModelSelection::Outcome outcome = selection_->Choose();
  const ChosenFit chosen = {.plan = plan_,
                            .data = selection_->data(),
                            .search = *outcome.search,
                            .result = *outcome.search_result};
  EMFOLD_ASSIGN_OR_RETURN(errors_, BeginErrorStage(cluster_, chosen));
  return absl::OkStatus();
}

absl::Status FitDriver::RunRoundOfErrors() {
  Round round;
  EMFOLD_RETURN_IF_ERROR(errors_->AddToRound(round));
  EMFOLD_RETURN_IF_ERROR(round.Run(cluster_));
  NoteTimes(round);
  v1::FitProgress progress = selection_->DescribeProgress().value_or(v1::FitProgress());
  progress.set_passes(CountPasses() + std::llround(errors_->passes()));
  errors_->DescribeProgress(progress);
  progress_ = std::move(progress);
  return absl::OkStatus();
}

bool FitDriver::WantsErrors() const {
  if (plan_.options.standard_errors) return true;
  if (!plan_.standard_errors_if_cheap) return false;
  const ModelSelection::Outcome outcome = selection_->Choose();
  return ShouldFindCheapErrors(plan_, outcome.search->fit(), *outcome.search_result, CountPasses());
}

// If errors that nobody asked for have failed, the fit finishes without them.
absl::Status FitDriver::SurviveUnaskedErrors(const absl::Status& status) {
  if (plan_.options.standard_errors || !FailsOnlyErrors(status)) return status;
  errors_.reset();
  plan_.standard_errors_if_cheap = false;
  return Finish();
}

absl::Status FitDriver::Finish() {
  if (errors_ == nullptr && WantsErrors()) return SurviveUnaskedErrors(BeginErrors());
  const ModelSelection::Outcome outcome = selection_->Choose();
  const SearchResult& chosen = *outcome.search_result;
  result_.MergeFrom(outcome.result);
  if (!left_out_.empty()) {
    result_.add_warnings(WarnOfRowsLeftOut(left_out_, result_.log_likelihood(), result_.bic()));
    EMFOLD_ASSIGN_OR_RETURN(const auto totals, Score(*chosen.distribution, *data_.whole));
    ReportTotals(chosen, totals, result_);
  }
  if (!outliers_.rows.empty()) result_.add_warnings(WarnOfOutliers(outliers_));
  if (errors_ != nullptr) {
    uncertainty_ = DescribeOutcome(*chosen.distribution->model(), plan_.options.level,
                                   errors_->TakeOutcome(), result_);
    earlier_passes_ += errors_->passes();
    errors_.reset();
  }
  result_.set_passes(CountPasses() + 1);
  AddReportOfRace(report_of_race_, result_);
  if (data_.held_out != nullptr) {
    EMFOLD_RETURN_IF_ERROR(CheckHeldOut(cluster_, *data_.held_out, *chosen.distribution,
                                        plan_.columns.weights, result_));
  }
  return KeepResult();
}

// A last pass collects the statistics that online updates build on. It includes the rows that a
// validation fraction held out.
absl::Status FitDriver::KeepResult() {
  const auto [result, search, chosen] = selection_->Choose();
  const std::shared_ptr<const Distribution> fitted = chosen->distribution;
  const double rows = std::max(chosen->totals.weight_of_rows, chosen->totals.weight);
  const CheckedFit fit = search->fit();
  result_.set_left_out(fit.left_out);
  // The training rows are all the rows unless some were held out, and they may be folded.
  const Resident whole = plan_.options.validation_fraction == 0 ? selection_->data().training
                                                                : selection_->data().whole;
  selection_.reset();
  without_outliers_.reset();
  const Model& model = *fitted->model();
  // The claim includes one temporary copy of the statistics.
  const int64_t values =
      model.sizes().statistics + (uncertainty_ ? 3 * model.sizes().parameters : 0);
  EMFOLD_RETURN_IF_ERROR(memory_of_result_.GrowTo(
      {BytesOfFittedModel(model) + BytesOfDoubles(values)}, "the fitted model"));

  EMFOLD_ASSIGN_OR_RETURN(const auto session,
                          ModelSession::Open(cluster_, *whole, fitted->model(), plan_.columns));
  Round round;
  AddGoodnessOfFitPass(round, *session, *fitted, whole->schema()->observations(), fit.weights.scale,
                       result_);
  session->Expect(round, {{.parameters = fitted->parameters()}}, [&](const auto& expectations) {
    running_ = MakeRunningStatistics(*fitted, expectations[0].statistics, rows, fit);
    if (const auto warning = WarnOfUnestimatedRows(fitted->spec(), running_.nodes))
      result_.add_warnings(*warning);
    fitted_ = fitted;
    return absl::OkStatus();
  });
  return round.Run(cluster_);
}

}  // namespace emfold
