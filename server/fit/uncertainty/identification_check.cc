#include "server/fit/uncertainty/identification_check.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "proto/cpp/api/status.h"
#include "server/fit/plan/plan_subset.h"
#include "server/fit/uncertainty/refit.h"
#include "server/fit/uncertainty/score_products.h"
#include "worker/model/compiled/footprint.h"
#include "worker/model/uncertainty/identification.h"

namespace emfold {
namespace {

// Observations for each parameter: in the sample of real rows, and in all the simulations.
constexpr double kSampledOfParameter = 20;
constexpr double kSimulatedOfParameter = 100;
// A few long sequences would need many simulations, each of which costs as much as the errors.
constexpr double kMaxRepeatedRows = 1e5;
// A share of a coordinate's scale, and the least share of its value, which rounding must not hide.
constexpr double kStep = 1e-7;
constexpr double kLeastRelativeStep = 1e-14;
// The size of a row's log-likelihood up to which kStep is long enough.
constexpr double kPlainLogLikelihood = 10;
// How many matrices rank 0 holds at once.
constexpr int64_t kMatrices = 7;
// Keeps these random numbers apart from those of the starts and the replicates.
constexpr int kKeyOfCheck = -5;

// Rounding errors grow with the log-likelihood, as when the rows have many columns, and the best
// step of a forward difference grows with their root.
double StepOf(const ChosenFit& chosen) {
  const DataSummary& data = chosen.search.fit().data;
  const double of_row =
      chosen.result.em_run.best().log_likelihood / std::max(data.weight_of_rows, data.weight);
  return kStep * std::sqrt(std::max(1.0, std::abs(of_row) / kPlainLogLikelihood));
}

class IdentificationCheck final : public ErrorStage {
 public:
  IdentificationCheck(Cluster& cluster, const ChosenFit& chosen, std::unique_ptr<ErrorStage> method,
                      int simulations)
      : cluster_(cluster),
        chosen_(chosen),
        method_(std::move(method)),
        simulations_(simulations),
        memory_(cluster.memory()),
        coordinates_(*model(), MoveInside(*model(), chosen.result.distribution->parameters()),
                     std::vector<bool>(model()->units().size())),
        has_ended_(coordinates_.size() == 0) {}

  bool has_ended() const override { return method_->has_ended() && has_ended_; }

  absl::Status AddToRound(Round& round) override {
    if (!method_->has_ended()) return method_->AddToRound(round);
    const int64_t values = kMatrices * coordinates_.size() * coordinates_.size();
    EMFOLD_RETURN_IF_ERROR(memory_.GrowTo({BytesOfDoubles(values)}, "the standard errors"));
    round.CountValuesOfReceivers(values);
    EMFOLD_RETURN_IF_ERROR(rounds_ == 0 ? OpenSample() : Simulate());
    AddScoreProducts(round);
    return absl::OkStatus();
  }

  void DescribeProgress(v1::FitProgress& progress) const override {
    if (rounds_ == 0) {
      method_->DescribeProgress(progress);
      return;
    }
    progress.set_stage("identification");
    progress.set_finished_parts(rounds_);
    progress.set_parts(has_ended_ ? rounds_ : 1 + simulations_);
  }

  double passes() const override { return method_->passes() + passes_; }

  Outcome TakeOutcome() override {
    Outcome outcome = method_->TakeOutcome();
    outcome.unidentified.insert(outcome.unidentified.end(), unidentified_.begin(),
                                unidentified_.end());
    return outcome;
  }

  absl::Status Serialise(Archive& archive) override {
    archive(rounds_, passes_, sums_, unidentified_, has_ended_);
    EMFOLD_RETURN_IF_ERROR(archive.status());
    return method_->Serialise(archive);
  }

 private:
  const std::shared_ptr<const Model>& model() const { return chosen_.result.distribution->model(); }

  uint64_t RandomKey() const {
    return KeyedRandom(chosen_.plan.options.seed).For(kKeyOfCheck).For(rounds_)();
  }

  absl::Status OpenSample() {
    sample_ = chosen_.data.training;
    const auto observations = static_cast<double>(sample_->schema()->observations());
    const double share = kSampledOfParameter * coordinates_.size() / observations;
    if (share < 1) {
      Command::Subset which;
      which.set_random_key(RandomKey());
      which.set_to(share);
      EMFOLD_ASSIGN_OR_RETURN(sample_,
                              MakeSubset(cluster_, *chosen_.data.training, which, chosen_.plan));
    }
    passes_ += std::min(share, 1.0) * (1 + coordinates_.size());
    EMFOLD_ASSIGN_OR_RETURN(session_,
                            ModelSession::Open(cluster_, *sample_, model(), chosen_.plan.columns));
    return absl::OkStatus();
  }

  absl::Status Simulate() {
    if (context_ == nullptr) {
      session_.reset();
      sample_.reset();
      CheckedFit fit = chosen_.search.fit();
      fit.model = model();
      ReplicateSource source = {.dataset = chosen_.data.training, .columns = chosen_.plan.columns};
      EMFOLD_ASSIGN_OR_RETURN(
          context_, RefitContext::Begin(cluster_, std::move(source), fit, /*gain_left=*/0));
      EMFOLD_ASSIGN_OR_RETURN(EmProblem problem, context_->OpenForSimulation());
      session_ = std::move(problem.session);
    }
    passes_ += 1 + coordinates_.size();
    return session_->Simulate(context_->session(), coordinates_.ParametersAt(coordinates_.Origin()),
                              RandomKey());
  }

  void AddScoreProducts(Round& round) {
    const std::vector<double> origin = coordinates_.Origin();
    std::vector<double> moved = origin;
    const double step = StepOf(chosen_);
    for (int j = 0; j < coordinates_.size(); ++j)
      moved[j] += std::max(step * coordinates_[j].scale, kLeastRelativeStep * std::abs(origin[j]));
    AddScoreProductsPass(
        round, *session_, coordinates_,
        {.point = origin, .moved = moved, .factor = chosen_.search.fit().weights.scale},
        [this](const SquareMatrix& products) { Receive(products); });
  }

  void Receive(const SquareMatrix& products) {
    sums_.resize(products.values().size());
    std::ranges::transform(sums_, products.values(), sums_.begin(), std::plus());
    const bool is_last = ++rounds_ > simulations_;
    // A large matrix takes longer to decompose than a small data set takes to simulate.
    if (!is_last && !std::has_single_bit(static_cast<unsigned>(rounds_))) return;
    unidentified_ = FindUnidentified(coordinates_, SquareMatrix(products.size(), sums_.data()));
    has_ended_ = is_last || unidentified_.empty();
  }

  Cluster& cluster_;
  ChosenFit chosen_;
  std::unique_ptr<ErrorStage> method_;
  int simulations_;
  MemoryBudget::Claim memory_;
  MinimalCoordinates coordinates_;
  // The session is on the sample in the first round, and on the context's rows after it.
  Resident sample_;
  std::unique_ptr<RefitContext> context_;
  std::unique_ptr<ModelSession> session_;

  int rounds_ = 0;
  double passes_ = 0;
  std::vector<double> sums_;
  std::vector<int64_t> unidentified_;
  bool has_ended_;
};

// Priors and ridges can identify what the likelihood does not.
bool SuitsCheck(const ChosenFit& chosen) {
  const Model& model = *chosen.result.distribution->model();
  const auto has_prior = [](const Unit& unit) { return !unit.prior.weights.empty(); };
  return model.HasChoice() && !model.HasRidge() && std::ranges::none_of(model.units(), has_prior) &&
         !FindObstacleToSimulation(model, chosen.plan) &&
         chosen.result.free_parameters <= kMaxParametersOfInformation;
}

}  // namespace

std::unique_ptr<ErrorStage> WithIdentificationCheck(Cluster& cluster, const ChosenFit& chosen,
                                                    std::unique_ptr<ErrorStage> method) {
  const auto observations = static_cast<double>(chosen.search.fit().data.observations);
  const auto parameters = static_cast<double>(chosen.result.free_parameters);
  const auto rows = static_cast<double>(chosen.data.training->schema()->rows());
  // A second simulation guards against a small component that drew few rows in the first.
  const double simulations =
      std::max(std::ceil(kSimulatedOfParameter * parameters / observations), 2.0);
  const bool is_affordable =
      observations >= kSampledOfParameter * parameters || simulations * rows <= kMaxRepeatedRows;
  if (!is_affordable || !SuitsCheck(chosen)) return method;
  return std::make_unique<IdentificationCheck>(cluster, chosen, std::move(method),
                                               static_cast<int>(simulations));
}

}  // namespace emfold
