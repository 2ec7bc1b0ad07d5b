#include "server/fit/search.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "proto/support/status.h"
#include "server/fit/effort.h"
#include "worker/model/language/order.h"
#include "worker/model/simplex.h"

namespace emfold {
namespace {

// A heat stops a start with about this much left to gain, in nats.
constexpr double kHeatTolerance = 0.005;
// Or after this many iterations. A count that is losing may end after as many more.
constexpr int kPatience = 200;
// A third of the starts are moves, in this many heats, each from the best of all before it.
constexpr int kHeatsOfMoves = 6;
// Within a budget, fresh starts end once this many agree on the best, and moves then end after this
// many heats without a gain. Moves that still gain may run over the budget by this factor.
constexpr int kConvincingStarts = 12;
constexpr int kMostIdleHeats = 3;
constexpr double kOverrun = 2;
// How far behind an optimum may be on the subsample and still reach the final, in square roots of
// the subsample's rows.
constexpr double kCloseBehind = 0.2;
constexpr Race::Rules kRulesOfHeat = {.first_cut = 16, .fewest_runners = 3};
constexpr Race::Rules kRulesOfMoves = {.first_cut = 12, .fewest_runners = 1};
constexpr Race::Rules kRulesOfFinal = {.first_cut = 6, .fewest_runners = 2};
constexpr double kShareAfterSubsample = 0.002;

// The more components there are, the less likely a fresh start is to place them all well.
double ShareOfFreshStarts(const Model& model) {
  int most = 1;
  for (const auto& node : model.nodes()) most = std::max(most, node->components());
  return std::clamp(3.0 / most, 0.25, 0.75);
}

}  // namespace

Search::Search(Cluster& cluster, const FitPlan& plan, const FitData& data, CheckedFit fit,
               int choices)
    : cluster_(cluster),
      plan_(plan),
      data_(data),
      fit_(std::move(fit)),
      choices_(choices),
      free_parameters_(fit_.model->CountFreeParameters()),
      estimator_(fit_.model, fit_.data, &cluster.pool()),
      moves_(*fit_.model),
      memory_(cluster.memory()) {
  full_.terrain = {.estimator = &estimator_,
                   .data = fit_.data,
                   .tolerance = plan.options.tolerance,
                   .max_iterations = plan.options.max_iterations,
                   .accelerates = plan.options.accelerates};
}

absl::StatusOr<double> Search::Ask(Round& round) {
  cost_of_round_ = 0;
  if (full_.session == nullptr) EMFOLD_RETURN_IF_ERROR(OpenTracks());
  const auto is_idle = [this] { return !starter_ && (!race_ || race_->is_over()); };
  if (stage_ == Stage::kHeats && is_idle() && !BeginHeat()) EndHeats();
  if (stage_ == Stage::kBatches && batches_->is_over()) EndBatches();
  if (stage_ == Stage::kFinal && is_idle()) stage_ = Stage::kScoring;
  EMFOLD_RETURN_IF_ERROR(MakeRoomForClimbs());
  if (stage_ == Stage::kSurvey) {
    AskForSurvey(round);
  } else if (stage_ == Stage::kWeighing) {
    AskForWeights(round);
  } else if (stage_ == Stage::kBatches) {
    Count(1, batches_->share());
    EMFOLD_RETURN_IF_ERROR(batches_->Ask(round));
  } else if (stage_ == Stage::kScoring) {
    EMFOLD_RETURN_IF_ERROR(AskForScore(round));
  } else {
    AskForClimbs(round);
  }
  return cost_of_round_;
}

void Search::ConcedeUnder(double log_likelihood) {
  const int patience = sample_.session != nullptr ? kRulesOfFinal.first_cut : kPatience;
  if (stage_ == Stage::kFinal && !starter_ && race_->passes() >= patience)
    race_->ConcedeUnder(log_likelihood, full_, standings_);
}

absl::Status Search::OpenTracks() {
  const Model& model = *fit_.model;
  EMFOLD_ASSIGN_OR_RETURN(full_.session,
                          ModelSession::Open(cluster_, *data_.training, model, plan_.columns));
  if (data_.held_out != nullptr) {
    EMFOLD_ASSIGN_OR_RETURN(full_.held_out, ModelSession::Open(cluster_, *data_.held_out, model,
                                                               {.weights = plan_.columns.weights}));
  }
  if (data_.subsample != nullptr && IsLeftToChance(model)) {
    EMFOLD_ASSIGN_OR_RETURN(sample_.session,
                            ModelSession::Open(cluster_, *data_.subsample, model, plan_.columns));
    sample_.share = static_cast<double>(data_.subsample->schema()->steps()) /
                    static_cast<double>(data_.training->schema()->steps());
  }
  return absl::OkStatus();
}

// A climb has three estimates and one set of statistics. Acceleration remembers some steps, and
// held-out data a favourite point. The estimator and the finding take about as much as one more.
absl::Status Search::MakeRoomForClimbs() {
  const int64_t climbs =
      1 + std::min(starts(), effort_.starts_in_heat + int{Standings::kMostLeaders});
  if (climbs <= room_) return absl::OkStatus();
  room_ = climbs;
  const Model::Sizes& sizes = fit_.model->sizes();
  const int64_t points = data_.held_out != nullptr ? 2 : 1;
  const int64_t steps = plan_.options.accelerates ? Extrapolation::kEarlierPoints + 1 : 0;
  const int64_t values =
      ((2 + points + (2 * steps)) * sizes.parameters) + (points * sizes.statistics);
  return memory_.GrowTo({climbs * values * int64_t{sizeof(double)}}, "the search for this model");
}

void Search::AskForSurvey(Round& round) {
  Command::Assign even;
  even.add_starts();
  even.mutable_guess()->Add(estimator_.guess().begin(), estimator_.guess().end());
  Count(1, 1);
  full_.session->Assign(round, std::move(even), [this](const auto& pooled) {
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

// What one component alone scores, and how much the subsample weighs.
void Search::AskForWeights(Round& round) {
  if (sample_.session != nullptr) {
    Count(1, sample_.share);
    sample_.session->Score(round, {estimator_.pooled()}, /*with_entropy=*/false,
                           [this](const auto& scores) {
                             sample_.terrain = full_.terrain;
                             DataSummary& data = sample_.terrain.data;
                             data.observations = static_cast<int64_t>(
                                 std::ceil(static_cast<double>(data.observations) * sample_.share));
                             data.weight = scores[0].weight;
                             data.weight_of_rows = std::max(scores[0].weight_of_rows, data.weight);
                             return absl::OkStatus();
                           });
  }
  Count(1, 1);
  full_.session->Score(round, {estimator_.pooled()}, /*with_entropy=*/false,
                       [this](const auto& scores) {
                         if (!plan_.label_use)
                           full_.terrain.pooled_log_likelihood = scores[0].log_likelihood;
                         PlanStarts();
                         return absl::OkStatus();
                       });
}

void Search::PlanStarts() {
  // Weights can leave a subsample with nothing.
  if (sample_.terrain.data.weight == 0) sample_ = {};
  stage_ = Stage::kHeats;
  effort_ = PlanEffort(fit_, plan_.options, choices_, track().share);
  if (effort_.budget) *effort_.budget += passes_;
  fresh_starts_ = starts();
  if (moves_.is_possible() && plan_.options.init == v1::FitOptions::INIT_UNSPECIFIED &&
      starts() > 3)
    fresh_starts_ -= starts() / 3;
  if (plan_.options.init == v1::FitOptions::INIT_SPLIT_MERGE) {
    if (moves_.is_possible() && starts() > 1) {
      fresh_starts_ = 1;
    } else {
      fit_.warnings.emplace_back(
          "split-merge needs more than one start, and components that a count made, so kmeans++ "
          "was used instead");
    }
  }
  moves_in_heat_ = std::min(effort_.starts_in_heat,
                            (starts() - fresh_starts_ + kHeatsOfMoves - 1) / kHeatsOfMoves);
  const bool has_batches = plan_.options.batch_size > 0;
  if (has_batches && !IsLeftToChance(*fit_.model)) full_.terrain.max_iterations = 0;
  if (starts() == 1 && !has_batches) return;
  // Start 0 is kept for all the data, where it may find a cluster too rare for the subsample.
  Terrain& terrain = sample_.session != nullptr ? sample_.terrain : full_.terrain;
  next_start_ = sample_.session != nullptr && !has_batches ? 1 : 0;
  fresh_starts_ = std::max(fresh_starts_, next_start_ + 1);
  const double rows =
      terrain.data.weight_of_rows *
      std::max(1.0, static_cast<double>(terrain.data.observations) / terrain.data.weight);
  if (!terrain.accelerates) return;
  terrain.tolerance = std::max(terrain.tolerance, std::min(kHeatTolerance / rows, 1e-5));
  terrain.patience = kPatience;
}

void Search::ReviseStarts(double budget) {
  const Entrant& leader = standings_.leaders()[0];
  const bool is_sound = !leader.climb.collapse();
  const double for_fresh_starts =
      moves_in_heat_ > 0 ? budget * ShareOfFreshStarts(*fit_.model) : budget;
  if (is_sound && (leader.starts >= kConvincingStarts || passes_ > for_fresh_starts))
    fresh_starts_ = std::min(fresh_starts_, next_start_);
  if (next_start_ < fresh_starts_) return;
  if (origin_) idle_heats_ = leader.climb.IsAt(*origin_) ? idle_heats_ + 1 : 0;
  const bool goes_on = (idle_heats_ < kMostIdleHeats || leader.starts < kConvincingStarts) &&
                       passes_ < (idle_heats_ == 0 ? kOverrun : 1) * budget;
  effort_.starts = next_start_ + (goes_on ? moves_in_heat_ : 0);
}

bool Search::BeginHeat() {
  if (effort_.budget && !standings_.leaders().empty()) ReviseStarts(*effort_.budget);
  if (next_start_ == starts()) return false;
  const int first = next_start_;
  if (fit_.model->CheckComplete().ok()) {
    Estimate given = {.parameters = estimator_.guess()};
    fit_.model->ApplyStartingValues(given.parameters);
    waiting_.push_back({.climb = Climb(next_start_++, std::move(given))});
  } else if (first < fresh_starts_) {
    next_start_ += std::min(effort_.starts_in_heat, fresh_starts_ - first);
    starter_.emplace(track(), plan_.options, Range{.begin = first, .end = next_start_});
    return true;
  } else {
    const int size = std::min(moves_in_heat_, starts() - first);
    const Point& best = standings_.leaders()[0].climb.last();
    origin_ = best.objective;
    for (; next_start_ < first + size; ++next_start_) {
      SplitMerge::Move move =
          moves_.Propose(estimator_.Soften(best.estimate.parameters, kDiscreteSmoothing),
                         best.statistics, KeyedRandom(plan_.options.seed).For(next_start_));
      waiting_.push_back(
          {.climb = Climb(next_start_, std::move(move.parameters), move.split), .origin = origin_});
    }
  }
  race_ = std::make_unique<Race>(std::exchange(waiting_, {}), kRulesOfMoves);
  return true;
}

void Search::EndHeats() {
  if (plan_.options.batch_size == 0) {
    BeginFinal();
    return;
  }
  batches_ = std::make_unique<MiniBatches>(cluster_, *data_.training, plan_, full_.terrain);
  batches_->StartFrom(standings_.leaders()[0].climb.last(), track().share);
  stage_ = Stage::kBatches;
}

// One pass over all the data judges the result.
void Search::EndBatches() {
  Entrant winner = std::exchange(standings_, {}).leaders()[0];
  winner.climb = Climb(winner.climb.number(),
                       {.parameters = batches_->parameters(), .floored = batches_->floored()});
  full_.terrain.max_iterations = 0;
  stage_ = Stage::kFinal;
  race_ = std::make_unique<Race>(std::vector{std::move(winner)}, kRulesOfFinal);
}

void Search::BeginFinal() {
  const bool was_sampled = sample_.session != nullptr;
  const double margin = kCloseBehind * std::sqrt(sample_.terrain.data.weight_of_rows);
  stage_ = Stage::kFinal;
  full_.terrain.tolerance = plan_.options.tolerance;
  full_.terrain.patience = Terrain().patience;
  const std::vector<Entrant> leaders = std::exchange(standings_, {}).leaders();
  for (Entrant leader : leaders) {
    const Climb& first = leaders[0].climb;
    // On small data they all go through, since a leader may yet collapse.
    if (was_sampled && (leader.climb.collapse().has_value() != first.collapse().has_value() ||
                        leader.climb.merit() < first.merit() - margin))
      break;
    if (was_sampled) {
      leader.climb = Climb(leader.climb.number(),
                           {.parameters = estimator_.Soften(leader.climb.last().estimate.parameters,
                                                            kShareAfterSubsample)});
    }
    leader.climb.Resume(full_.terrain);
    if (leader.climb.stopped()) {
      standings_.Add(std::move(leader));
    } else {
      waiting_.push_back(std::move(leader));
    }
  }
  if (was_sampled) {
    starter_.emplace(full_, plan_.options, Range{.begin = 0, .end = 1});
  } else {
    race_ = std::make_unique<Race>(std::exchange(waiting_, {}), kRulesOfFinal);
  }
}

void Search::AskForClimbs(Round& round) {
  if (starter_ && !starter_->entrants().empty()) {
    std::ranges::move(starter_->entrants(), std::back_inserter(waiting_));
    starter_.reset();
    race_ = std::make_unique<Race>(std::exchange(waiting_, {}),
                                   stage_ == Stage::kHeats ? kRulesOfHeat : kRulesOfFinal);
  }
  if (starter_) {
    Count(starter_->Ask(round), track().share);
    return;
  }
  Count(static_cast<int>(race_->runners().size()), track().share);
  race_->Ask(round, track(), standings_, stage_ == Stage::kHeats ? tally_ : tally_of_final_);
}

absl::Status Search::AskForScore(Round& round) {
  const Entrant& winner = standings_.leaders()[0];
  const Point& point = winner.climb.best();
  v1::ModelSpec spec = fit_.model->Describe(point.estimate.parameters);
  OrderComponents(spec, fit_.model->Occupancies(point.statistics));
  EMFOLD_ASSIGN_OR_RETURN(auto fitted, Distribution::Build(std::move(spec)));
  // The new order rounds differently, and scoring the saved model must give the reported bits.
  EMFOLD_ASSIGN_OR_RETURN(full_.session,
                          ModelSession::Open(cluster_, *data_.whole, *fitted->model(),
                                             {.weights = plan_.columns.weights}));
  Count(1, 1);
  full_.session->Score(round, {fitted->parameters()}, /*with_entropy=*/!fit_.counts.empty(),
                       [this, fitted, &winner](const auto& scores) {
                         finding_ = {.counts = fit_.counts,
                                     .distribution = fitted,
                                     .climb = winner.climb,
                                     .iterations = winner.climb.best().iterations,
                                     .stop_reason = winner.climb.stop_reason(),
                                     .totals = scores[0],
                                     .free_parameters = free_parameters_,
                                     .warnings = fit_.warnings,
                                     .starts = starts(),
                                     .starts_at_best = winner.starts,
                                     .tally = tally_};
                         if (batches_) {
                           finding_->iterations = batches_->steps();
                           if (!batches_->was_cut_short())
                             finding_->stop_reason = v1::FitResult::STOP_REASON_EPOCHS;
                         }
                         return absl::OkStatus();
                       });
  return absl::OkStatus();
}

int Search::finished_starts() const {
  if (stage_ == Stage::kBatches) return starts() - 1;
  if (stage_ < Stage::kFinal) return tally_.finished + tally_.dropped;
  const size_t running = race_ ? race_->runners().size() : 0;
  return starts() - static_cast<int>(running + waiting_.size()) - (starter_ ? 1 : 0);
}

void Search::Count(int riders, double share) {
  passes_ += riders * share;
  cost_of_round_ += riders * CostOfPass(fit_, share);
}

bool Search::DescribeLeader(v1::FitProgress& progress) const {
  if (stage_ == Stage::kBatches) {
    progress.set_iteration(batches_->steps());
    progress.set_log_likelihood(batches_->log_likelihood());
    progress.set_objective(batches_->log_likelihood() -
                           fit_.model->Penalty(batches_->parameters()));
    return true;
  }
  const Climb* leader = standings_.leaders().empty() ? nullptr : &standings_.leaders()[0].climb;
  for (size_t i = 0; race_ && i < race_->runners().size(); ++i) {
    const Climb& climb = race_->runners()[i].climb;
    if (climb.has_point() && (leader == nullptr || climb.Beats(*leader))) leader = &climb;
  }
  if (leader == nullptr) return false;
  const double scale = full_.terrain.data.weight_of_rows / track().terrain.data.weight_of_rows;
  progress.set_iteration(leader->last().iterations);
  progress.set_log_likelihood(leader->last().log_likelihood * scale);
  progress.set_objective(leader->last().objective * scale);
  progress.set_gain(leader->gain());
  return true;
}

}  // namespace emfold
