#include "server/fit/uncertainty/information_stage.h"

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "proto/cpp/api/status.h"
#include "server/cluster/model_session.h"
#include "server/fit/uncertainty/score_products.h"
#include "worker/model/compiled/footprint.h"
#include "worker/model/uncertainty/delta_method.h"
#include "worker/model/uncertainty/information_by_differences.h"

namespace emfold {
namespace {

using Measurement = InformationByDifferences::Outcome;

// More E-steps in a pass would save no time, and would delay progress and checkpoints.
constexpr int64_t kMaxEvaluationsOfPass = 32;
// A pass takes about this share of a rank's memory limit at most.
constexpr int64_t kShareOfLimit = 8;
// How many sets of statistics a thread's TreeSum may hold for each E-step.
constexpr int64_t kSumsOfThread = 16;
// How many matrices, and arrays of parameters besides those of a pass, rank 0 holds at once.
constexpr int64_t kMatrices = 8;
constexpr int64_t kArrays = 12;

int EvaluationsOfPass(const Cluster& cluster, const Model::Sizes& sizes) {
  const int64_t threads = std::ranges::max(cluster.threads_of_ranks());
  const int64_t bytes = BytesOfDoubles((4 * sizes.parameters) + sizes.coefficients +
                                       (threads * kSumsOfThread * (1 + sizes.statistics)));
  const int64_t limit = std::ranges::min(cluster.memory().limits());
  return static_cast<int>(
      std::clamp<int64_t>(limit / kShareOfLimit / bytes, 1, kMaxEvaluationsOfPass));
}

// The units of the final model that are at a floor. Ordering the components moved them, but left
// their values as they were.
std::vector<bool> FlooredUnits(const ChosenFit& chosen) {
  const Distribution& fitted = *chosen.result.distribution;
  const Estimate& estimate = chosen.result.em_run.best().estimate;
  const std::vector<Unit>& units = fitted.model()->units();
  std::vector<bool> is_floored(units.size());
  for (const int floored : estimate.floored) {
    const Unit& searched = chosen.search.fit().model->units()[floored];
    const int64_t size = searched.node->place().parameters.size;
    const double* values = searched.Parameters(estimate.parameters.data());
    for (size_t u = 0; u < units.size(); ++u) {
      if (units[u].family == searched.family && units[u].node->place().parameters.size == size &&
          std::equal(values, values + size, units[u].Parameters(fitted.parameters().data())))
        is_floored[u] = true;
    }
  }
  return is_floored;
}

InformationByDifferences::Options OptionsOf(const ChosenFit& chosen) {
  const CheckedFit& fit = chosen.search.fit();
  return {.weight_scale = fit.weights.scale,
          .rows = fit.weights.scale * std::max(fit.data.weight_of_rows, fit.data.weight),
          .has_converged = chosen.result.stop_reason == v1::FitResult::STOP_REASON_CONVERGED};
}

std::string WarnOfNoErrors(Measurement outcome, bool has_converged) {
  const char* reason =
      "the log-likelihood is not finite next to the estimates; use --standard-errors bootstrap";
  if (outcome == Measurement::kSaddle) {
    reason =
        "the fit ended at a saddle point, and not a maximum; use fewer components, or more "
        "--restarts";
  } else if (outcome == Measurement::kShortOfMaximum) {
    reason =
        has_converged
            ? "the log-likelihood still rises slowly from the estimates; lower --tolerance, or "
              "use fewer components"
            : "the fit did not converge; raise --max-iterations, or use fewer components";
  }
  return absl::StrCat("there are no standard errors, because ", reason);
}

class InformationStage final : public ErrorStage {
 public:
  InformationStage(Cluster& cluster, const ChosenFit& chosen, v1::Uncertainty::Method method,
                   MemoryBudget::Claim memory, std::unique_ptr<ModelSession> session)
      : memory_(std::move(memory)),
        fitted_(chosen.result.distribution),
        session_(std::move(session)),
        method_(method),
        level_(chosen.plan.options.level),
        is_sampling_(chosen.search.fit().weights.is_sampling),
        options_(OptionsOf(chosen)),
        evaluations_of_pass_(EvaluationsOfPass(cluster, model().sizes())),
        coordinates_(model(), fitted_->parameters(), FlooredUnits(chosen)),
        differences_(coordinates_, options_),
        errors_(ParameterErrors::None(model())),
        has_ended_(coordinates_.size() == 0) {}

  bool has_ended() const override { return has_ended_; }

  absl::Status AddToRound(Round& round) override {
    // Decomposing the matrix takes long enough that other jobs should have turns meanwhile.
    round.CountValuesOfReceivers(kMatrices * coordinates_.size() * coordinates_.size());
    return differences_.has_ended() ? AddScoreProducts(round) : AddExpectations(round);
  }

  void DescribeProgress(v1::FitProgress& progress) const override {
    const int done = differences_.evaluations();
    progress.set_stage("standard errors");
    progress.set_finished_parts(done);
    progress.set_parts(has_ended_ ? done : done + std::max(differences_.CountPending(), 1));
  }

  double passes() const override { return passes_; }

  Outcome TakeOutcome() override {
    if (differences_.outcome() != Measurement::kMeasured)
      return {.warnings = {WarnOfNoErrors(differences_.outcome(), options_.has_converged)}};
    return {.method = method_, .errors = std::move(errors_), .unidentified = unidentified_};
  }

  absl::Status Serialise(Archive& archive) override {
    archive.Expect(coordinates_.size());
    archive(differences_, errors_, unidentified_, passes_, has_ended_);
    return archive.status();
  }

 private:
  const Model& model() const { return *fitted_->model(); }

  absl::Status AddExpectations(Round& round) {
    std::vector<std::vector<double>> sets(
        std::min(differences_.CountPending(), evaluations_of_pass_));
    std::vector<ModelSession::Evaluation> evaluations;
    const auto make_sets = [&] {
      for (int k = 0; k < std::ssize(sets); ++k) {
        sets[k] = differences_.PendingParameters(k);
        evaluations.push_back({.parameters = sets[k], .is_tentative = true});
      }
      return absl::OkStatus();
    };
    EMFOLD_RETURN_IF_ERROR(session_->Compute(sets.size(), make_sets));
    passes_ += static_cast<int>(sets.size());
    session_->Expect(round, evaluations, [this](const auto& expectations) {
      Receive(expectations);
      return absl::OkStatus();
    });
    return absl::OkStatus();
  }

  void Receive(const std::vector<ModelSession::Expectation>& expectations) {
    for (const auto& [log_likelihood, statistics] : expectations) {
      if (!differences_.has_ended()) differences_.Receive(log_likelihood, statistics);
    }
    if (!differences_.has_ended()) return;
    if (differences_.outcome() != Measurement::kMeasured) {
      has_ended_ = true;
    } else if (method_ == v1::Uncertainty::METHOD_OBSERVED) {
      FindErrors(/*score_products=*/nullptr);
    }
  }

  absl::Status AddScoreProducts(Round& round) {
    const std::vector<double>& point = differences_.point();
    std::vector<double> moved(point.size());
    for (int j = 0; j < coordinates_.size(); ++j) moved[j] = differences_.StepForward(j)[j];
    passes_ += 1 + coordinates_.size();
    AddScoreProductsPass(round, *session_, coordinates_,
                         {.point = point,
                          .moved = moved,
                          .squares_weights = is_sampling_,
                          .factor = options_.weight_scale * options_.weight_scale},
                         [this](const SquareMatrix& products) { FindErrors(&products); });
    return absl::OkStatus();
  }

  void FindErrors(const SquareMatrix* score_products) {
    DeltaMethodResult result = ApplyDeltaMethod(coordinates_, differences_.point(),
                                                differences_.information(), score_products, level_);
    errors_ = std::move(result.errors);
    unidentified_ = std::move(result.unidentified);
    has_ended_ = true;
  }

  MemoryBudget::Claim memory_;
  std::shared_ptr<const Distribution> fitted_;
  std::unique_ptr<ModelSession> session_;
  v1::Uncertainty::Method method_;
  double level_;
  bool is_sampling_;
  InformationByDifferences::Options options_;
  int evaluations_of_pass_;
  MinimalCoordinates coordinates_;
  InformationByDifferences differences_;
  ParameterErrors errors_;
  std::vector<int64_t> unidentified_;
  int passes_ = 0;
  bool has_ended_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<ErrorStage>> BeginInformationStage(Cluster& cluster,
                                                                  const ChosenFit& chosen,
                                                                  v1::Uncertainty::Method method) {
  const std::shared_ptr<const Model>& model = chosen.result.distribution->model();
  const int64_t size = chosen.result.free_parameters;
  const int64_t arrays = kArrays + EvaluationsOfPass(cluster, model->sizes());
  MemoryBudget::Claim memory(cluster.memory());
  EMFOLD_RETURN_IF_ERROR(memory.GrowTo(
      {BytesOfDoubles((kMatrices * size * size) + (arrays * model->sizes().parameters))},
      "the standard errors"));
  EMFOLD_ASSIGN_OR_RETURN(
      std::unique_ptr<ModelSession> session,
      ModelSession::Open(cluster, *chosen.data.training, model, chosen.plan.columns));
  return std::make_unique<InformationStage>(cluster, chosen, method, std::move(memory),
                                            std::move(session));
}

}  // namespace emfold
