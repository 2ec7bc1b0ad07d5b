#include "server/fit/uncertainty/refit.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "proto/cpp/api/status.h"
#include "proto/cpp/support/text.h"
#include "server/fit/plan/plan_subset.h"
#include "server/fit/plan/search_budget.h"
#include "server/fit/search/model_traits.h"
#include "worker/model/compiled/footprint.h"
#include "worker/model/results/simulated_cells.h"

namespace emfold {
namespace {

constexpr int kMaxIterations = 1000;
// Rounding hides any smaller gain for each row.
constexpr double kLeastTolerance = 1e-14;
// A batch aims to take no more than the memory limit divided by this.
constexpr double kShareOfLimit = 16;
constexpr double kMaxCopies = 1e10;

}  // namespace

std::optional<std::string> FindObstacleToSimulation(const Model& model, const FitPlan& plan) {
  if (plan.label_use) return "--labels fixes some of the components";
  return FindObstacleToSimulation(model);
}

absl::StatusOr<ReplicateSource> SourceOfSimulations(Cluster& cluster, const Resident& dataset,
                                                    const FitPlan& plan, const CheckedFit& fit) {
  const bool are_ones =
      fit.data.least_weight == 1 && fit.data.weight == static_cast<double>(fit.data.observations);
  if (plan.columns.weights.empty() || fit.weights.is_sampling || are_ones)
    return ReplicateSource{.dataset = dataset, .columns = plan.columns};
  const double copies = fit.data.weight + fit.left_out;
  if (copies > kMaxCopies) {
    return BadInput("the frequencies in column ", Quoted(plan.columns.weights), " add up to ",
                    FormatNumber(copies), " rows, too many to simulate; use --select bic");
  }
  Command::Subset which;
  which.set_frequencies(plan.columns.weights);
  which.set_mean_frequency(copies / static_cast<double>(dataset->schema()->observations()));
  which.set_random_key(plan.options.seed);
  ReplicateSource source;
  EMFOLD_ASSIGN_OR_RETURN(source.dataset, MakeSubset(cluster, *dataset, which, plan));
  return source;
}

absl::StatusOr<std::unique_ptr<RefitContext>> RefitContext::Begin(Cluster& cluster,
                                                                  ReplicateSource source,
                                                                  const CheckedFit& fit,
                                                                  double gain_left) {
  SearchMemory memory(cluster, *fit.model);
  EMFOLD_RETURN_IF_ERROR(memory.ClaimEmRuns(/*values=*/0));
  std::unique_ptr<RefitContext> context(
      new RefitContext(cluster, std::move(source), fit, std::move(memory)));
  const double rows = fit.data.weight_of_rows / fit.data.unit_weight;
  context->real_.em_context = {.estimator = &context->estimator_,
                               .data = fit.data,
                               .tolerance = std::max(gain_left / rows, kLeastTolerance),
                               .max_iterations = kMaxIterations,
                               .accelerates = !HasClosedForm(*fit.model, fit.data)};
  EMFOLD_RETURN_IF_ERROR(context->Survey());
  return context;
}

RefitContext::RefitContext(Cluster& cluster, ReplicateSource source, const CheckedFit& fit,
                           SearchMemory memory)
    : cluster_(cluster),
      source_(std::move(source)),
      cost_of_pass_(CostOfPass(fit, 1)),
      memory_(std::move(memory)),
      memory_of_cells_(cluster.memory()),
      estimator_(fit.model, fit.data, &cluster.pool()) {}

absl::Status RefitContext::Survey() {
  EMFOLD_ASSIGN_OR_RETURN(
      real_.session,
      ModelSession::Open(cluster_, *source_.dataset, estimator_.shared_model(), source_.columns));
  Command::Assign even;
  even.add_starts();
  for (const auto& node : estimator_.model().nodes())
    even.add_rows(em_context().data.RowsOf(*node));
  for (bool has_moved = true; has_moved;) {
    Round round;
    session().Assign(round, even, estimator_.guess(), [&](const auto& pooled) {
      has_moved = estimator_.Refine(pooled[0]);
      if (!has_moved) estimator_.Survey(std::vector<double>(pooled[0].begin(), pooled[0].end()));
      return absl::OkStatus();
    });
    EMFOLD_RETURN_IF_ERROR(round.Run(cluster_));
  }
  return absl::OkStatus();
}

// The next estimate and the plain step, the last point, and the steps that a leap is made from.
int64_t RefitContext::ValuesOfRun() const {
  const Model::Sizes& sizes = estimator_.model().sizes();
  return ((4 + (2 * (1 + Extrapolation::kEarlierPoints))) * sizes.parameters) + sizes.statistics;
}

int RefitContext::ChooseBatch(int wanted, int runs, bool are_simulated) const {
  int64_t bytes = runs * BytesOfDoubles(ValuesOfRun());
  if (are_simulated) bytes += BytesToSimulate(estimator_.model(), *source_.dataset->schema()).kept;
  const auto limit = static_cast<double>(std::ranges::min(cluster_.memory().limits()));
  const double affordable = std::min(limit / kShareOfLimit / static_cast<double>(bytes),
                                     kMaxCostOfRound / (runs * cost_of_pass_));
  return static_cast<int>(std::clamp<double>(affordable, 1, wanted));
}

absl::Status RefitContext::ClaimRuns(int64_t runs) {
  return memory_.ClaimEmRuns(runs * ValuesOfRun());
}

absl::StatusOr<EmProblem> RefitContext::OpenForSimulation() {
  const ResidentDataset& dataset = *source_.dataset;
  const SimulationBytes one = BytesToSimulate(estimator_.model(), *dataset.schema());
  ++simulations_;
  const double of_row = static_cast<double>((simulations_ * one.kept) + one.temporary) /
                        static_cast<double>(dataset.schema()->rows());
  RankBytes bytes(cluster_.ranks());
  for (const v1::ShardSize& shard : dataset.shards())
    bytes[shard.rank()] = std::llround(of_row * static_cast<double>(shard.rows()));
  EMFOLD_RETURN_IF_ERROR(memory_of_cells_.GrowTo(std::move(bytes), "the bootstrap"));
  EmProblem problem = {.em_context = em_context()};
  EMFOLD_ASSIGN_OR_RETURN(problem.session, session().OpenOn(dataset, source_.columns));
  return problem;
}

ModelSession::Evaluation Refit::evaluation() const {
  ModelSession::Evaluation next = em_run_.evaluation();
  next.is_tentative = true;
  return next;
}

void Refit::ReceiveEStep(const ModelSession::Expectation& expectation,
                         const EmContext& em_context) {
  ++passes_;
  const auto is_zero = [](double sum) { return sum == 0; };
  has_failed_ = !em_run_.has_point() && (!std::isfinite(expectation.log_likelihood) ||
                                         std::ranges::all_of(expectation.statistics, is_zero));
  if (!has_failed_) em_run_.ReceiveEStep(expectation, std::nullopt, em_context);
}

}  // namespace emfold
