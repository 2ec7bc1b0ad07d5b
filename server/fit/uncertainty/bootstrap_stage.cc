#include "server/fit/uncertainty/bootstrap_stage.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "proto/cpp/api/status.h"
#include "proto/cpp/support/text.h"
#include "server/fit/uncertainty/refit.h"
#include "worker/model/uncertainty/replicate_spread.h"

namespace emfold {
namespace {

// A refit that stops this many nats short is 0.02 standard errors from its maximum. A looser rule
// would leave the refits near their start, and so shrink the errors.
constexpr double kGainLeft = 2e-4;
// Resampling m sequences gives 95% intervals that cover about 93.5% at m = 30, and 90% at m = 10.
constexpr double kEnoughSequences = 30;
constexpr double kLeastObservations = 10;
// With more resampled replicates in a pass, their statistics no longer stay in the cache.
constexpr int kResampledInBatch = 64;
constexpr int kSimulatedInBatch = 8;
// Keeps the replicates' random numbers apart from those of the starts and the subsamples.
constexpr int kKeyOfReplicates = -3;

class BootstrapStage final : public ErrorStage {
 public:
  BootstrapStage(Cluster& cluster, const ChosenFit& chosen)
      : cluster_(cluster),
        options_(chosen.plan.options),
        fitted_(*chosen.result.distribution),
        floored_units_(chosen.result.em_run.best().estimate.floored.size()),
        are_copies_(!chosen.search.fit().weights.is_sampling),
        spread_(fitted_, chosen.result.scale * chosen.result.totals.weight_of_rows) {}

  absl::Status Begin(const ChosenFit& chosen) {
    CheckedFit fit = chosen.search.fit();
    fit.model = fitted_.model();
    ChooseKindOfReplicate(chosen.plan, fit);
    if (is_refused_) return absl::OkStatus();
    ReplicateSource source = {.dataset = chosen.data.training, .columns = chosen.plan.columns};
    if (simulates_) {
      EMFOLD_ASSIGN_OR_RETURN(
          source, SourceOfSimulations(cluster_, chosen.data.training, chosen.plan, fit));
    }
    EMFOLD_ASSIGN_OR_RETURN(context_,
                            RefitContext::Begin(cluster_, std::move(source), fit, kGainLeft));
    batch_size_ = context_->ChooseBatch(simulates_ ? kSimulatedInBatch : kResampledInBatch,
                                        /*runs=*/1, simulates_);
    // The spread takes less than one more run.
    return context_->ClaimRuns(batch_size_ + 1);
  }

  bool has_ended() const override { return is_refused_ || finished_ == options_.replicates; }

  absl::Status AddToRound(Round& round) override {
    if (batch_.empty()) {
      batch_.assign(std::min(batch_size_, options_.replicates - finished_),
                    Refit(fitted_.parameters()));
      is_batch_simulated_ = false;
    }
    if (simulates_) return AddSimulatedPasses(round);
    AddResampledPass(round);
    return absl::OkStatus();
  }

  void DescribeProgress(v1::FitProgress& progress) const override {
    progress.set_stage("bootstrap");
    progress.set_finished_parts(finished_ +
                                static_cast<int>(std::ranges::count_if(batch_, &Refit::has_ended)));
    progress.set_parts(options_.replicates);
  }

  double passes() const override { return passes_; }

  Outcome TakeOutcome() override {
    Outcome outcome = {.warnings = std::move(warnings_)};
    if (is_refused_) return outcome;
    const int kept = spread_.replicates();
    const bool has_errors = kept >= 2 && 2 * kept >= finished_;
    if (kept < finished_) {
      outcome.warnings.push_back(absl::StrCat(
          finished_ - kept, " of ", Counted(finished_, "bootstrap replicate"),
          " collapsed: a component lost all its rows, or a variance fell to its floor. ",
          has_errors ? "They are left out, so the standard errors may be too small"
                     : "That leaves too few for standard errors",
          "; try fewer components"));
    }
    if (!has_errors) return outcome;
    if (unconverged_ > 0) {
      outcome.warnings.push_back(absl::StrCat(
          unconverged_, " of ", Counted(finished_, "bootstrap replicate"),
          " did not converge, so the standard errors may be too small; try fewer components"));
    }
    outcome.method = v1::Uncertainty::METHOD_BOOTSTRAP;
    outcome.replicates = kept;
    outcome.errors = spread_.Errors(options_.level);
    return outcome;
  }

  absl::Status Serialise(Archive& archive) override {
    archive(finished_, unconverged_, passes_, spread_, batch_);
    EMFOLD_RETURN_IF_ERROR(archive.status());
    // The batch may come from a cluster with more memory.
    return archive.is_reading() && !is_refused_ ? context_->ClaimRuns(std::ssize(batch_) + 1)
                                                : absl::OkStatus();
  }

 private:
  void ChooseKindOfReplicate(const FitPlan& plan, const CheckedFit& fit) {
    const double observations = fit.data.weight / fit.data.unit_weight;
    const bool has_sequences = std::ranges::any_of(
        fit.model->inputs(), [](const Input& input) { return input.use.level > 0; });
    if (!has_sequences || observations >= kEnoughSequences) return;
    const std::optional<std::string> obstacle = FindObstacleToSimulation(*fit.model, plan);
    simulates_ = !obstacle;
    if (!obstacle) return;
    is_refused_ = observations < kLeastObservations;
    warnings_.push_back(absl::StrCat(
        is_refused_ ? "there are no standard errors" : "the standard errors may be too small",
        ": the data has few sequences to resample, and none can be simulated, because ", *obstacle,
        "; use --standard-errors observed"));
  }

  uint64_t KeyOf(size_t place_in_batch) const {
    return KeyedRandom(options_.seed).For(kKeyOfReplicates).For(finished_ + place_in_batch)();
  }

  std::vector<size_t> Running() const {
    std::vector<size_t> running;
    for (size_t i = 0; i < batch_.size(); ++i) {
      if (!batch_[i].has_ended()) running.push_back(i);
    }
    return running;
  }

  void AddResampledPass(Round& round) {
    const std::vector<size_t> running = Running();
    std::vector<ModelSession::Evaluation> evaluations;
    evaluations.reserve(running.size());
    Command::Resampling resampling;
    resampling.set_are_copies(are_copies_);
    for (const size_t i : running) {
      evaluations.push_back(batch_[i].evaluation());
      resampling.add_random_keys(KeyOf(i));
    }
    context_->session().Expect(
        round, evaluations,
        [this, running](const auto& expectations) {
          for (size_t e = 0; e < running.size(); ++e) Receive(running[e], expectations[e]);
          return absl::OkStatus();
        },
        resampling);
  }

  absl::Status AddSimulatedPasses(Round& round) {
    while (simulations_.size() < batch_.size()) {
      EMFOLD_ASSIGN_OR_RETURN(EmProblem problem, context_->OpenForSimulation());
      simulations_.push_back(std::move(problem.session));
    }
    const std::vector<size_t> running = Running();
    if (!std::exchange(is_batch_simulated_, true)) {
      for (const size_t i : running) {
        EMFOLD_RETURN_IF_ERROR(
            simulations_[i]->Simulate(context_->session(), fitted_.parameters(), KeyOf(i)));
      }
    }
    for (const size_t i : running) {
      simulations_[i]->Expect(round, {batch_[i].evaluation()}, [this, i](const auto& expectations) {
        Receive(i, expectations[0]);
        return absl::OkStatus();
      });
    }
    return absl::OkStatus();
  }

  // Replicates are counted in the order of their numbers, so the size of a batch changes no bit.
  void Receive(size_t place_in_batch, const ModelSession::Expectation& expectation) {
    batch_[place_in_batch].ReceiveEStep(expectation, context_->em_context());
    if (!std::ranges::all_of(batch_, &Refit::has_ended)) return;
    for (const Refit& refit : batch_) Count(refit);
    batch_.clear();
  }

  void Count(const Refit& refit) {
    ++finished_;
    passes_ += refit.passes();
    const EmRun& em_run = refit.em_run();
    if (refit.has_failed() || em_run.collapse() ||
        em_run.last().estimate.floored.size() > floored_units_)
      return;
    if (em_run.stop_reason() == v1::FitResult::STOP_REASON_MAX_ITERATIONS) ++unconverged_;
    spread_.Add(em_run.last().estimate);
  }

  Cluster& cluster_;
  const SearchOptions& options_;
  const Distribution& fitted_;
  size_t floored_units_;
  bool are_copies_;
  bool simulates_ = false;
  bool is_refused_ = false;
  std::vector<std::string> warnings_;
  std::unique_ptr<RefitContext> context_;
  int batch_size_ = 1;

  // The replicates before the batch, and what became of them.
  int finished_ = 0;
  int unconverged_ = 0;
  double passes_ = 0;
  ReplicateSpread spread_;
  std::vector<Refit> batch_;
  // A session for each place in the batch. A checkpoint leaves their cells out.
  std::vector<std::unique_ptr<ModelSession>> simulations_;
  bool is_batch_simulated_ = false;
};

}  // namespace

absl::StatusOr<std::unique_ptr<ErrorStage>> BeginBootstrapStage(Cluster& cluster,
                                                                const ChosenFit& chosen) {
  auto stage = std::make_unique<BootstrapStage>(cluster, chosen);
  EMFOLD_RETURN_IF_ERROR(stage->Begin(chosen));
  return std::unique_ptr<ErrorStage>(std::move(stage));
}

}  // namespace emfold
