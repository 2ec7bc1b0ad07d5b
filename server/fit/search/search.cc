#include "server/fit/search/search.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "proto/cpp/api/status.h"
#include "server/fit/plan/search_budget.h"
#include "server/fit/search/finalists.h"
#include "server/fit/search/model_traits.h"
#include "server/fit/search/start_outline.h"
#include "worker/model/mstep/form_step.h"
#include "worker/model/node/simplex.h"

namespace emfold {
namespace {

// Before the final stage, a start stops with about this much left to gain, in nats over all rows.
constexpr double kStartBatchTolerance = 0.005;
// It also stops after this many iterations. A search that is losing may end after as many more.
constexpr int kPatience = 200;
constexpr Race::Rules kRulesOfFinal = {.first_cut = 6, .min_active_runs = 2};
// By this many passes, the pace of a run says something of where it will end.
constexpr int kPassesToShowPace = 4;

}  // namespace

absl::StatusOr<std::unique_ptr<Search>> Search::Begin(Cluster& cluster, const FitPlan& plan,
                                                      const FitData& data, CheckedFit fit,
                                                      SearchSetup setup, Company company) {
  SearchMemory memory(cluster, *fit.model);
  EMFOLD_RETURN_IF_ERROR(memory.ClaimEmRuns(/*values=*/0));
  std::unique_ptr<Search> search;
  EMFOLD_RETURN_IF_ERROR(cluster.Compute(fit.model->sizes().parameters, [&] {
    search.reset(new Search(cluster, plan, data, std::move(fit), std::move(setup), company,
                            std::move(memory)));
    return absl::OkStatus();
  }));
  return search;
}

Search::Search(Cluster& cluster, const FitPlan& plan, const FitData& data, CheckedFit fit,
               SearchSetup setup, Company company, SearchMemory memory)
    : cluster_(cluster),
      plan_(plan),
      data_(data),
      fit_(std::move(fit)),
      setup_(std::move(setup)),
      company_(company),
      free_parameters_(fit_.model->CountFreeParameters()),
      memory_(std::move(memory)),
      estimator_(fit_.model, fit_.data, &cluster.pool()),
      moves_(*fit_.model) {
  full_.em_context = {
      .estimator = &estimator_,
      .data = fit_.data,
      .max_iterations =
          final_effort() != nullptr ? final_effort()->max_iterations : plan.options.max_iterations,
      .accelerates = plan.options.accelerates && !HasClosedForm(*fit_.model, fit_.data)};
}

absl::StatusOr<double> Search::AddToRound(Round& round) {
  cost_of_round_ = 0;
  if (full_.session == nullptr) EMFOLD_RETURN_IF_ERROR(OpenProblems());
  neighbour_starts_.reset();
  if (stage_ == Stage::kPlanning) {
    EMFOLD_RETURN_IF_ERROR(PlanStarts(round));
    if (neighbour_starts_) return cost_of_round_;
  }
  StopHopelessRuns();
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
  } else if (stage_ != Stage::kWaiting) {
    AddEmPass(round);
  }
  return cost_of_round_;
}

void Search::AdvanceStage() {
  if (stage_ == Stage::kStartBatches && !BeginStartBatch()) stage_ = Stage::kWaiting;
  if (stage_ == Stage::kWaiting && !company_.waits) EndStartBatches();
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

void Search::StopHopelessRuns() {
  if (!setup_.effort || !setup_.effort->log_likelihood_to_reach || is_idle() || initialiser_ ||
      &problem() != &full_ || race_->passes() < kPassesToShowPace)
    return;
  race_->StopIfCannotReach(*setup_.effort->log_likelihood_to_reach, full_, optima_,
                           stage_ == Stage::kStartBatches ? tally_ : tally_of_final_);
}

void Search::Continue(SearchSetup setup, int choices) {
  setup_ = std::move(setup);
  company_.choices = choices;
  stage_ = Stage::kPlanning;
}

absl::Status Search::OpenProblems() {
  full_.fails_alone = sample_.fails_alone = company_.is_in_batch;
  EMFOLD_ASSIGN_OR_RETURN(full_.session,
                          ModelSession::Open(cluster_, *data_.training, fit_.model, plan_.columns));
  if (data_.held_out != nullptr) {
    EMFOLD_ASSIGN_OR_RETURN(
        full_.held_out, full_.session->OpenOn(*data_.held_out, {.weights = plan_.columns.weights}));
  }
  if (data_.subsample != nullptr && NeedsRandomStarts(*fit_.model)) {
    EMFOLD_ASSIGN_OR_RETURN(sample_.session,
                            full_.session->OpenOn(*data_.subsample, plan_.columns));
    sample_.share = data_.ShareOfSubsample();
  }
  return absl::OkStatus();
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
    stage_ = fit_.model->HasChoice() ? Stage::kWeighing : Stage::kPlanning;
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
                         stage_ = Stage::kPlanning;
                         return absl::OkStatus();
                       });
}

absl::Status Search::PlanStarts(Round& round) {
  // A subsample may hold only rows of weight 0. The starts then use all the data.
  if (sample_.em_context.data.weight == 0) sample_ = {};
  const bool is_sampled = sample_.session != nullptr;
  earlier_starts_ = optima_.leaders().empty() ? 0 : starts();
  NeighbourStarts& from_neighbours =
      neighbour_starts_.emplace(problem(), is_sampled ? *data_.subsample : *data_.training,
                                plan_.options.seed, earlier_starts_);
  for (const Neighbour& neighbour : setup_.neighbours)
    EMFOLD_RETURN_IF_ERROR(from_neighbours.Add(neighbour, *company_.neighbours));
  const SearchSituation situation = {.choices = company_.choices,
                                     .share = problem().share,
                                     .is_sampled = is_sampled,
                                     .has_held_out = data_.held_out != nullptr,
                                     .can_move = moves_.is_possible(),
                                     .passes = passes_,
                                     .earlier_starts = earlier_starts_,
                                     .neighbour_starts = from_neighbours.size()};
  schedule_ =
      StartSchedule(setup_.effort ? OutlineStarts(fit_, *setup_.effort, situation)
                                  : OutlineStarts(fit_, plan_.options, situation, fit_.warnings));
  has_reserved_start_ = has_reserved_start_ || schedule_.reserves_start();
  stage_ = Stage::kStartBatches;
  SetRulesOfStarts();
  if (from_neighbours.size() == 0) {
    neighbour_starts_.reset();
    return absl::OkStatus();
  }
  EMFOLD_RETURN_IF_ERROR(memory_.ClaimEmRuns(CountValues()));
  CountPass(from_neighbours.AddToRound(round, waiting_), problem().share);
  return absl::OkStatus();
}

void Search::SetRulesOfStarts() {
  if (has_mini_batches() && !NeedsRandomStarts(*fit_.model)) full_.em_context.max_iterations = 0;
  EmContext& em_context = sample_.session != nullptr ? sample_.em_context : full_.em_context;
  em_context.tolerance = setup_.effort ? setup_.effort->tolerance : plan_.options.tolerance;
  if (setup_.effort && final_effort() == nullptr)
    em_context.patience = setup_.effort->max_iterations;
  if ((starts() == 1 && !has_mini_batches()) || !em_context.accelerates) return;
  const double rows = em_context.data.weight_of_rows / em_context.data.unit_weight;
  em_context.tolerance =
      std::max(em_context.tolerance, std::min(kStartBatchTolerance / rows, 1e-5));
  em_context.patience = std::min(em_context.patience, kPatience);
}

void Search::AddEntropyPass(Round& round) {
  CountPass(1, problem().share);
  problem().session->Score(round, leader().last().estimate.parameters,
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
  const Point& best = leader().last();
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
    RestoreForms(*fit_.model, given.parameters);
    waiting_.push_back({.em_run = EmRun(0, std::move(given))});
  } else if (start_batch->is_of_moves) {
    BeginMoves(*start_batch);
  } else if (!start_batch->starts.empty()) {
    BeginStarts(start_batch->starts);
    return true;
  }
  race_ = std::make_unique<Race>(std::exchange(waiting_, {}), rules_);
  return true;
}

void Search::EndStartBatches() {
  if (!has_mini_batches()) {
    BeginFinal();
    return;
  }
  batches_ = std::make_unique<MiniBatches>(cluster_, *data_.training, plan_, full_.em_context);
  batches_->StartFrom(leader().last(), problem().share);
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
  stage_ = Stage::kFinal;
  rules_ = kRulesOfFinal;
  full_.em_context.tolerance =
      final_effort() != nullptr ? final_effort()->tolerance : plan_.options.tolerance;
  full_.em_context.patience = EmContext().patience;
  waiting_ = sample_.session != nullptr ? RestartLeaders(optima_, sample_.em_context)
                                        : ResumeLeaders(optima_, full_.em_context);
  if (has_reserved_start_) {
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

absl::Status Search::AddScoringPass(Round& round) {
  const auto found = std::make_shared<SearchResult>(TakeWinner(fit_, estimator_, optima_));
  found->starts = starts();
  found->tally = tally_;
  if (batches_) {
    found->iterations = batches_->steps();
    if (!batches_->was_cut_short()) found->stop_reason = v1::FitResult::STOP_REASON_EPOCHS;
  }

  // Free what only the search needed, to make room for the result.
  estimator_.Retire();
  batches_.reset();
  sample_.session.reset();
  full_.held_out.reset();
  full_.session.reset();
  EMFOLD_RETURN_IF_ERROR(memory_.ClaimResult(found->em_run.values()));
  EMFOLD_ASSIGN_OR_RETURN(found->distribution,
                          BuildDistribution(cluster_, *fit_.model, found->em_run.best()));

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

}  // namespace emfold
