#include "server/fit/uncertainty/null_replicate.h"

#include <algorithm>
#include <utility>

#include "proto/cpp/api/status.h"
#include "worker/model/node/simplex.h"
#include "worker/model/starts/split_merge.h"

namespace emfold {
namespace {

constexpr Race::Rules kRules = {.first_cut = 16, .min_active_runs = 2};
// As in StartSchedule, this many starts at the best optimum end the search.
constexpr int kConvincingStarts = 12;
// One batch in this many is of split-and-merge moves, as a third of a search's starts are.
constexpr int kBatchesForMoves = 3;
// In nats. See HopelessGain.
constexpr double kMargin = 2.5;

// The real fit's values, moved off any boundary that the simulated data may lead away from.
std::vector<double> StartFrom(const ModelPair::Side& side) {
  return side.refits->estimator().Soften(side.real->em_run.best().estimate.parameters,
                                         kDiscreteSmoothing);
}

}  // namespace

absl::StatusOr<std::unique_ptr<NullReplicate>> NullReplicate::Open(const ModelPair& models,
                                                                   ThreadPool& pool) {
  std::unique_ptr<NullReplicate> replicate(new NullReplicate(models, pool));
  EMFOLD_ASSIGN_OR_RETURN(replicate->smaller_, models.smaller.refits->OpenForSimulation());
  EMFOLD_ASSIGN_OR_RETURN(replicate->larger_, models.larger.refits->OpenForSimulation());
  return replicate;
}

void NullReplicate::Restart(uint64_t random_key) {
  is_simulated_ = false;
  random_key_ = random_key;
  null_ = Refit(StartFrom(models_.smaller));
  batches_ = 0;
  optima_ = BestOptima();
  tally_ = Race::Tally();
  passes_ = 0;
  has_ended_ = false;
}

absl::Status NullReplicate::Simulate() {
  if (std::exchange(is_simulated_, true)) return absl::OkStatus();
  const ModelPair::Side& null = models_.smaller;
  for (const EmProblem* problem : {&smaller_, &larger_}) {
    EMFOLD_RETURN_IF_ERROR(problem->session->Simulate(
        null.refits->session(), null.real->em_run.best().estimate.parameters, random_key_));
  }
  return absl::OkStatus();
}

// As on the real data, a larger model whose every start collapsed gains nothing.
double NullReplicate::Gain() const {
  if (optima_.leaders().empty() || optima_.leaders()[0].em_run.collapse()) return 0;
  return std::max(
      optima_.leaders()[0].em_run.last().log_likelihood - null_.em_run().last().log_likelihood,
      0.0);
}

double NullReplicate::HopelessGain() const {
  return (models_.gain / 2) - (kMargin * larger_.em_context.data.unit_weight);
}

bool NullReplicate::NeedsMoreStarts() const {
  if (has_failed()) return false;
  if (batches_ == 0) return true;
  const bool is_convincing = batches_ > 1 && !optima_.leaders().empty() &&
                             !optima_.leaders()[0].em_run.collapse() &&
                             optima_.leaders()[0].starts >= kConvincingStarts;
  return !is_as_extreme() && Gain() >= HopelessGain() && !is_convincing &&
         batches_ * kStartsInBatch < models_.larger.real->starts;
}

void NullReplicate::Advance() {
  if (!null_.has_ended()) return;
  if (initialiser_) {
    if (initialiser_->candidates().empty()) return;
    std::vector<CandidateRun> runs = std::move(initialiser_->candidates());
    initialiser_.reset();
    if (batches_ == 1)
      runs.push_back({.em_run = EmRun(-1, Estimate{.parameters = StartFrom(models_.larger)})});
    race_ = Race(std::move(runs), kRules);
  }
  if (!race_.is_over() && race_.passes() >= kRules.first_cut) {
    race_.StopIfCannotReach(null_.em_run().last().log_likelihood + HopelessGain(), larger_, optima_,
                            tally_);
  }
  if (!race_.is_over()) return;
  has_ended_ = !NeedsMoreStarts();
  if (has_ended_) return;
  ++batches_;
  if (batches_ % kBatchesForMoves == 2) BeginMoves();
  if (race_.is_over()) BeginFreshStarts();
}

void NullReplicate::BeginFreshStarts() {
  SearchOptions options = models_.options;
  // The simulation has used the key itself.
  options.seed = Scramble(random_key_);
  options.init_fraction = 1;
  const int64_t end = int64_t{batches_} * kStartsInBatch;
  initialiser_.emplace(larger_, options, Range{.begin = end - kStartsInBatch, .end = end},
                       /*reliable=*/1, pool_);
}

// Begins nothing if the model allows no moves.
void NullReplicate::BeginMoves() {
  const Estimator& estimator = models_.larger.refits->estimator();
  const SplitMerge moves(estimator.model());
  if (!moves.is_possible() || optima_.leaders().empty()) return;
  const Point& best = optima_.leaders()[0].em_run.last();
  std::vector<CandidateRun> runs;
  runs.reserve(kStartsInBatch);
  for (int turn = 0; turn < kStartsInBatch; ++turn) {
    const int number = ((batches_ - 1) * kStartsInBatch) + turn;
    SplitMerge::Move move =
        moves.Propose(estimator.Soften(best.estimate.parameters, kDiscreteSmoothing),
                      best.statistics, turn, KeyedRandom(Scramble(random_key_)).For(number));
    runs.push_back({.em_run = EmRun(number, std::move(move.parameters), move.split),
                    .origin = best.objective});
  }
  race_ = Race(std::move(runs), kRules);
}

void NullReplicate::AddToRound(Round& round) {
  if (!null_.has_ended()) {
    ++passes_;
    smaller_.session->Expect(round, {null_.evaluation()}, [this](const auto& expectations) {
      null_.ReceiveEStep(expectations[0], smaller_.em_context);
      return absl::OkStatus();
    });
  } else if (initialiser_) {
    passes_ += initialiser_->AddToRound(round);
  } else {
    passes_ += race_.AddToRound(round, larger_, optima_, tally_);
  }
}

void NullReplicate::Serialise(Archive& archive) {
  archive(random_key_, null_, batches_, race_, optima_, tally_, passes_, has_ended_);
  if (archive.Pass(initialiser_.has_value()) && archive.is_reading() && archive.status().ok())
    BeginFreshStarts();
  if (initialiser_) archive(*initialiser_);
}

}  // namespace emfold
