#include "server/fit/search/search.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "proto/cpp/api/status.h"
#include "server/fit/plan/search_budget.h"
#include "server/fit/search/model_traits.h"
#include "server/fit/search/search_warnings.h"
#include "worker/model/language/order.h"
#include "worker/model/node/simplex.h"

namespace emfold {
namespace {

// Before the final stage, a start stops with about this much left to gain, in nats over all rows.
constexpr double kStartBatchTolerance = 0.005;
// It also stops after this many iterations. A search that is losing may end after as many more.
constexpr int kPatience = 200;
// An optimum on the subsample reaches the final stage if it is within this margin of the best, in
// nats for each square root of the subsample's rows.
constexpr double kMarginToReachFinal = 0.2;
constexpr Race::Rules kRulesOfFinal = {.first_cut = 6, .min_active_runs = 2};
// Parameters from the subsample are softened by this share, since it may lack rare labels.
constexpr double kShareAfterSubsample = 0.002;

}  // namespace

absl::StatusOr<std::unique_ptr<Search>> Search::Begin(Cluster& cluster, const FitPlan& plan,
                                                      const FitData& data, CheckedFit fit,
                                                      int choices) {
  SearchMemory memory(cluster, *fit.model);
  EMFOLD_RETURN_IF_ERROR(memory.ClaimEmRuns(/*values=*/0));
  std::unique_ptr<Search> search;
  EMFOLD_RETURN_IF_ERROR(cluster.Compute(fit.model->sizes().parameters, [&] {
    search.reset(new Search(cluster, plan, data, std::move(fit), choices, std::move(memory)));
    return absl::OkStatus();
  }));
  return search;
}

Search::Search(Cluster& cluster, const FitPlan& plan, const FitData& data, CheckedFit fit,
               int choices, SearchMemory memory)
    : cluster_(cluster),
      plan_(plan),
      data_(data),
      fit_(std::move(fit)),
      choices_(choices),
      free_parameters_(fit_.model->CountFreeParameters()),
      memory_(std::move(memory)),
      estimator_(fit_.model, fit_.data, &cluster.pool()),
      moves_(*fit_.model) {
  full_.em_context = {
      .estimator = &estimator_,
      .data = fit_.data,
      .tolerance = plan.options.tolerance,
      .max_iterations = plan.options.max_iterations,
      .accelerates = plan.options.accelerates && !HasClosedForm(*fit_.model, fit_.data)};
}

absl::StatusOr<double> Search::AddToRound(Round& round) {
  cost_of_round_ = 0;
  if (full_.session == nullptr) EMFOLD_RETURN_IF_ERROR(OpenProblems());
  if (stage_ == Stage::kStartBatches && is_idle() && schedule_.NeedsEntropy(optima_)) {
    AddEntropyPass(round);
    return cost_of_round_;
  }
  if (stage_ >= Stage::kStartBatches && is_idle()) {
    EMFOLD_RETURN_IF_ERROR(memory_.ClaimEmRuns(CountValues()));
    EMFOLD_RETURN_IF_ERROR(full_.session->Compute(schedule_.starts_per_batch(), [this] {
      AdvanceStage();
      return absl::OkStatus();
    }));
  }
  if (initialiser_ && !initialiser_->candidates().empty()) {
    std::ranges::move(initialiser_->candidates(), std::back_inserter(waiting_));
    initialiser_.reset();
    race_ = std::make_unique<Race>(std::exchange(waiting_, {}), rules_);
  }
  EMFOLD_RETURN_IF_ERROR(memory_.ClaimEmRuns(CountValues()));
  // Seeding is dear, and is wasted on starts that then have no room to run.
  if (initialiser_)
    EMFOLD_RETURN_IF_ERROR(problem().session->ClaimToExpect(initialiser_->starts().size()));
  if (stage_ == Stage::kSurvey) {
    AddSurveyPass(round);
  } else if (stage_ == Stage::kWeighing) {
    AddWeighingPasses(round);
  } else if (stage_ == Stage::kMiniBatches) {
    CountPass(1, batches_->share());
    EMFOLD_RETURN_IF_ERROR(batches_->AddToRound(round, *full_.session));
  } else if (stage_ == Stage::kScoring) {
    EMFOLD_RETURN_IF_ERROR(AddScoringPass(round));
  } else {
    AddEmPass(round);
  }
  return cost_of_round_;
}

void Search::AdvanceStage() {
  if (stage_ == Stage::kStartBatches && !BeginStartBatch()) EndStartBatches();
  if (stage_ == Stage::kMiniBatches && batches_->is_over()) EndMiniBatches();
  if (stage_ == Stage::kFinal && is_idle()) stage_ = Stage::kScoring;
}

void Search::CloseIfDone() {
  if (search_result_) full_.session.reset();
}

void Search::StopIfCannotReach(double log_likelihood) {
  const int patience = sample_.session != nullptr ? kRulesOfFinal.first_cut : kPatience;
  if (stage_ == Stage::kFinal && !initialiser_ && race_->passes() >= patience)
    race_->StopIfCannotReach(log_likelihood, full_, optima_, tally_of_final_);
}

absl::Status Search::OpenProblems() {
  EMFOLD_ASSIGN_OR_RETURN(full_.session,
                          ModelSession::Open(cluster_, *data_.training, fit_.model, plan_.columns));
  if (data_.held_out != nullptr) {
    EMFOLD_ASSIGN_OR_RETURN(
        full_.held_out, full_.session->OpenOn(*data_.held_out, {.weights = plan_.columns.weights}));
  }
  if (data_.subsample != nullptr && NeedsRandomStarts(*fit_.model)) {
    EMFOLD_ASSIGN_OR_RETURN(sample_.session,
                            full_.session->OpenOn(*data_.subsample, plan_.columns));
    sample_.share = static_cast<double>(data_.subsample->schema()->steps()) /
                    static_cast<double>(data_.training->schema()->steps());
  }
  return absl::OkStatus();
}

int64_t Search::CountValues() const {
  const Model::Sizes& sizes = fit_.model->sizes();
  int64_t values = 0;
  for (const CandidateRun& leader : optima_.leaders()) values += leader.em_run.values();
  for (const CandidateRun& candidate : waiting_) values += candidate.em_run.values();
  for (size_t i = 0; race_ && i < race_->active_runs().size(); ++i)
    values += race_->active_runs()[i].em_run.ValuesAfterPass(problem().em_context,
                                                             problem().held_out != nullptr);
  // The seeds of a start take no more than its first pass will.
  if (initialiser_) {
    values += initialiser_->starts().size() *
              EmRun().ValuesAfterPass(problem().em_context, problem().held_out != nullptr);
  }
  // Each move of the next batch, or each leader that the final stage resumes, needs its parameters.
  if (stage_ == Stage::kStartBatches && is_idle() && NeedsRandomStarts(*fit_.model)) {
    values += sizes.parameters * std::max<int64_t>(std::min(starts(), schedule_.starts_per_batch()),
                                                   std::ssize(optima_.leaders()));
  }
  // Online EM holds one set of parameters and statistics, and a second while it re-centres them.
  if (plan_.options.batch_size > 0) values += 2 * (sizes.parameters + sizes.statistics);
  return values;
}

void Search::AddSurveyPass(Round& round) {
  Command::Assign even;
  even.add_starts();
  for (const auto& node : fit_.model->nodes()) even.add_rows(fit_.data.RowsOf(*node));
  CountPass(1, 1);
  full_.session->Assign(round, std::move(even), estimator_.guess(), [this](const auto& pooled) {
    const bool keeps_given = plan_.options.max_iterations == 0;
    if (absl::Status status = estimator_.CheckData(pooled[0], keeps_given); !status.ok())
      return status;
    if (estimator_.Refine(pooled[0])) return absl::OkStatus();
    for (std::string& warning : estimator_.Survey({pooled[0].begin(), pooled[0].end()})) {
      if (std::ranges::count(fit_.warnings, warning) == 0)
        fit_.warnings.push_back(std::move(warning));
    }
    stage_ = Stage::kWeighing;
    if (!fit_.model->HasChoice()) PlanStarts();
    return absl::OkStatus();
  });
}

// Scores the pooled fit, against which collapses are judged, and finds the subsample's weight.
void Search::AddWeighingPasses(Round& round) {
  if (sample_.session != nullptr) {
    CountPass(1, sample_.share);
    sample_.session->Score(round, estimator_.pooled(), /*with_entropy=*/false,
                           [this](const auto& scores) {
                             sample_.em_context = full_.em_context;
                             DataSummary& data = sample_.em_context.data;
                             data.observations = static_cast<int64_t>(
                                 std::ceil(static_cast<double>(data.observations) * sample_.share));
                             data.weight = scores[0].weight;
                             data.weight_of_rows = std::max(scores[0].weight_of_rows, data.weight);
                             return absl::OkStatus();
                           });
  }
  CountPass(1, 1);
  full_.session->Score(round, estimator_.pooled(), /*with_entropy=*/false,
                       [this](const auto& scores) {
                         // With noise, the pooled fit is not one component alone.
                         if (!plan_.label_use && !fit_.model->root().has_noise())
                           full_.em_context.pooled_log_likelihood = scores[0].log_likelihood;
                         PlanStarts();
                         return absl::OkStatus();
                       });
}

void Search::PlanStarts() {
  // A subsample may hold only rows of weight 0. The starts then use all the data.
  if (sample_.em_context.data.weight == 0) unused_session_ = std::exchange(sample_, {}).session;
  stage_ = Stage::kStartBatches;
  schedule_ = StartSchedule(OutlineStartBatches());
  const bool has_batches = plan_.options.batch_size > 0;
  if (has_batches && !NeedsRandomStarts(*fit_.model)) full_.em_context.max_iterations = 0;
  EmContext& em_context = sample_.session != nullptr ? sample_.em_context : full_.em_context;
  if ((starts() == 1 && !has_batches) || !em_context.accelerates) return;
  const double rows = em_context.data.weight_of_rows / em_context.data.unit_weight;
  em_context.tolerance =
      std::max(em_context.tolerance, std::min(kStartBatchTolerance / rows, 1e-5));
  em_context.patience = kPatience;
}

// By default, a third of the starts are split-and-merge moves.
StartSchedule::Outline Search::OutlineStartBatches() {
  const SearchOptions& options = plan_.options;
  StartSchedule::Outline outline = {
      .search_budget = PlanSearchBudget(fit_, options, choices_, problem().share),
      .components = MaxComponents(*fit_.model)};
  SearchBudget& search_budget = outline.search_budget;
  if (search_budget.budget) *search_budget.budget += passes_;
  const bool has_batches = options.batch_size > 0;
  // Start 0 is kept for all the data, where it may find a cluster too rare for the subsample.
  if (sample_.session != nullptr && !has_batches) outline.first_start = 1;
  if (options.init == v1::FitOptions::INIT_UNSPECIFIED && moves_.is_possible()) {
    if (search_budget.starts > 3 || search_budget.budget)
      outline.fresh_starts = search_budget.starts - (search_budget.starts / 3);
    outline.tries_short_cut = search_budget.budget && !has_batches && data_.held_out == nullptr &&
                              SuitsShortCut(*fit_.model, fit_.data);
  } else if (options.init == v1::FitOptions::INIT_SPLIT_MERGE) {
    if (moves_.is_possible() && search_budget.starts > 1) {
      outline.fresh_starts = 1;
    } else {
      fit_.warnings.emplace_back(
          "split-merge needs more than one start, and components that a count made, so kmeans++ "
          "was used instead");
    }
  }
  return outline;
}

void Search::AddEntropyPass(Round& round) {
  CountPass(1, problem().share);
  problem().session->Score(round, optima_.leaders()[0].em_run.last().estimate.parameters,
                           /*with_entropy=*/true, [this](const auto& scores) {
                             const double rows = fit_.model->HasStates() ? scores[0].weight_of_rows
                                                                         : scores[0].weight;
                             schedule_.ReceiveEntropy(scores[0].entropy / rows);
                             return absl::OkStatus();
                           });
}

void Search::BeginStarts(Range starts) {
  initialiser_.emplace(problem(), plan_.options, starts, schedule_.reliable_starts(),
                       cluster_.pool());
}

// A batch of several moves begins with the most promising one again, since the best fit may have
// changed since the last batch.
void Search::BeginMoves(const StartSchedule::StartBatch& start_batch) {
  const Point& best = optima_.leaders()[0].em_run.last();
  for (int i = 0; i < start_batch.starts.size(); ++i) {
    const auto number = static_cast<int>(start_batch.starts.begin + i);
    SplitMerge::Move move = moves_.Propose(
        estimator_.Soften(best.estimate.parameters, kDiscreteSmoothing), best.statistics,
        i == 0 && start_batch.starts.size() > 1 ? 0 : start_batch.earlier_moves + i,
        KeyedRandom(plan_.options.seed).For(number));
    waiting_.push_back({.em_run = EmRun(number, std::move(move.parameters), move.split),
                        .origin = best.objective});
  }
}

bool Search::BeginStartBatch() {
  const std::optional<StartSchedule::StartBatch> start_batch =
      schedule_.Next(optima_, passes_, problem().em_context.data);
  if (!start_batch) return false;
  rules_ = start_batch->rules;
  if (fit_.model->CheckComplete().ok()) {
    Estimate given = {.parameters = estimator_.guess()};
    fit_.model->ApplyStartingValues(given.parameters);
    waiting_.push_back({.em_run = EmRun(0, std::move(given))});
  } else if (!start_batch->is_of_moves) {
    BeginStarts(start_batch->starts);
    return true;
  } else {
    BeginMoves(*start_batch);
  }
  race_ = std::make_unique<Race>(std::exchange(waiting_, {}), rules_);
  return true;
}

void Search::EndStartBatches() {
  if (plan_.options.batch_size == 0) {
    BeginFinal();
    return;
  }
  batches_ = std::make_unique<MiniBatches>(cluster_, *data_.training, plan_, full_.em_context);
  batches_->StartFrom(optima_.leaders()[0].em_run.last(), problem().share);
  stage_ = Stage::kMiniBatches;
}

// Sets up a final stage of no iterations, whose one pass evaluates the result on all the data.
void Search::EndMiniBatches() {
  CandidateRun winner = std::move(std::exchange(optima_, {}).TakeLeaders()[0]);
  winner.em_run = EmRun(winner.em_run.number(),
                        {.parameters = batches_->parameters(), .floored = batches_->floored()});
  full_.em_context.max_iterations = 0;
  stage_ = Stage::kFinal;
  waiting_.push_back(std::move(winner));
  race_ = std::make_unique<Race>(std::exchange(waiting_, {}), kRulesOfFinal);
}

void Search::BeginFinal() {
  const bool was_sampled = sample_.session != nullptr;
  const double margin = kMarginToReachFinal *
                        std::sqrt(sample_.em_context.data.weight_of_rows * fit_.data.unit_weight);
  stage_ = Stage::kFinal;
  rules_ = kRulesOfFinal;
  full_.em_context.tolerance = plan_.options.tolerance;
  full_.em_context.patience = EmContext().patience;
  std::vector<CandidateRun> leaders = optima_.TakeLeaders();
  if (was_sampled) optima_ = {};
  const bool first_has_collapsed = !leaders.empty() && leaders[0].em_run.collapse().has_value();
  const double first_merit = leaders.empty() ? 0 : leaders[0].em_run.merit();
  for (CandidateRun& leader : leaders) {
    // Without a subsample every leader goes on, since the best may yet collapse.
    if (was_sampled && (leader.em_run.collapse().has_value() != first_has_collapsed ||
                        leader.em_run.merit() < first_merit - margin))
      break;
    if (was_sampled) {
      leader.em_run = EmRun(leader.em_run.number(),
                            {.parameters = estimator_.Soften(
                                 leader.em_run.last().estimate.parameters, kShareAfterSubsample)});
    }
    leader.em_run.Resume(full_.em_context);
    if (leader.em_run.stopped()) {
      optima_.Add(std::move(leader));
    } else {
      waiting_.push_back(std::move(leader));
    }
  }
  if (was_sampled) {
    BeginStarts({.begin = 0, .end = 1});
  } else {
    race_ = std::make_unique<Race>(std::exchange(waiting_, {}), kRulesOfFinal);
  }
}

void Search::AddEmPass(Round& round) {
  if (initialiser_) {
    CountPass(initialiser_->AddToRound(round), problem().share);
    return;
  }
  CountPass(race_->AddToRound(round, problem(), optima_,
                              stage_ == Stage::kStartBatches ? tally_ : tally_of_final_),
            problem().share);
}

absl::StatusOr<std::shared_ptr<const Distribution>> Search::BuildResult(const Point& point) const {
  std::shared_ptr<const Distribution> fitted;
  EMFOLD_RETURN_IF_ERROR(cluster_.Compute(fit_.model->sizes().parameters, [&]() -> absl::Status {
    v1::ModelSpec spec = fit_.model->Describe(point.estimate.parameters);
    OrderComponents(spec, fit_.model->Occupancies(point.statistics));
    EMFOLD_ASSIGN_OR_RETURN(fitted, Distribution::Build(std::move(spec)));
    return absl::OkStatus();
  }));
  return fitted;
}

absl::Status Search::AddScoringPass(Round& round) {
  CandidateRun winner = std::move(optima_.TakeLeaders()[0]);
  const Point& point = winner.em_run.best();
  if (!winner.em_run.collapse()) {
    std::ranges::move(WarnOfThinComponents(fit_, plan_.options, point, optima_),
                      std::back_inserter(fit_.warnings));
    std::ranges::move(estimator_.Warnings(point.statistics, point.estimate.parameters),
                      std::back_inserter(fit_.warnings));
  }
  const auto found =
      std::make_shared<SearchResult>(SearchResult{.counts = fit_.counts,
                                                  .text = fit_.text,
                                                  .iterations = point.iterations,
                                                  .stop_reason = winner.em_run.stop_reason(),
                                                  .scale = fit_.weights.scale,
                                                  .free_parameters = free_parameters_,
                                                  .warnings = fit_.warnings,
                                                  .starts = starts(),
                                                  .starts_at_best = winner.starts,
                                                  .tally = tally_});
  if (batches_) {
    found->iterations = batches_->steps();
    if (!batches_->was_cut_short()) found->stop_reason = v1::FitResult::STOP_REASON_EPOCHS;
  }
  found->smallest_share = fit_.model->SmallestShare(point.statistics);
  found->em_run = std::move(winner.em_run);

  // Free what only the search needed, to make room for the result.
  found->em_run.Retire();
  estimator_.Retire();
  batches_.reset();
  sample_.session.reset();
  unused_session_.reset();
  full_.held_out.reset();
  full_.session.reset();
  EMFOLD_RETURN_IF_ERROR(memory_.ClaimResult(found->em_run.values()));
  EMFOLD_ASSIGN_OR_RETURN(found->distribution, BuildResult(found->em_run.best()));

  // Score the model as it will be saved. Its components are in a new order, which rounds
  // differently, and a later score must give the reported bits.
  EMFOLD_ASSIGN_OR_RETURN(full_.session,
                          ModelSession::Open(cluster_, *data_.whole, found->distribution->model(),
                                             {.weights = plan_.columns.weights}));
  CountPass(1, 1);
  full_.session->Score(round, found->distribution->parameters(),
                       /*with_entropy=*/true, [this, found](const auto& scores) {
                         found->totals = scores[0];
                         search_result_ = std::move(*found);
                         return absl::OkStatus();
                       });
  return absl::OkStatus();
}

int Search::finished_starts() const {
  if (stage_ == Stage::kMiniBatches) return starts() - 1;
  if (stage_ < Stage::kFinal) return tally_.finished + tally_.dropped;
  const size_t running = race_ ? race_->active_runs().size() : 0;
  return starts() - static_cast<int>(running + waiting_.size()) - (initialiser_ ? 1 : 0);
}

void Search::CountPass(double evaluations, double share) {
  passes_ += evaluations * share;
  cost_of_round_ += evaluations * CostOfPass(fit_, share);
}

bool Search::DescribeLeader(v1::FitProgress& progress) const {
  if (stage_ == Stage::kMiniBatches) {
    progress.set_iteration(batches_->steps());
    progress.set_log_likelihood(batches_->log_likelihood());
    progress.set_objective(batches_->log_likelihood() -
                           fit_.model->Penalty(batches_->parameters()));
    return true;
  }
  const EmRun* leader = optima_.leaders().empty() ? nullptr : &optima_.leaders()[0].em_run;
  if (search_result_) leader = &search_result_->em_run;
  for (size_t i = 0; race_ && i < race_->active_runs().size(); ++i) {
    const EmRun& em_run = race_->active_runs()[i].em_run;
    if (em_run.has_point() && (leader == nullptr || em_run.Beats(*leader))) leader = &em_run;
  }
  if (leader == nullptr) return false;
  const double scale =
      full_.em_context.data.weight_of_rows / problem().em_context.data.weight_of_rows;
  progress.set_iteration(leader->last().iterations);
  progress.set_log_likelihood(leader->last().log_likelihood * scale);
  progress.set_objective(leader->last().objective * scale);
  progress.set_gain(leader->gain());
  return true;
}

}  // namespace emfold
