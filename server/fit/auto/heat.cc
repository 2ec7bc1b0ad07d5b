#include "server/fit/auto/heat.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "proto/cpp/api/status.h"
#include "server/fit/plan/data_checks.h"
#include "server/fit/plan/search_budget.h"
#include "server/fit/search/search_batch.h"
#include "worker/model/compiled/footprint.h"
#include "worker/model/language/printer.h"

namespace emfold {
namespace {

// A fit stops with about this much left to gain, in nats over all rows.
constexpr double kGainLeft = 0.05;
constexpr int kMaxIterations = 80;

}  // namespace

absl::StatusOr<std::unique_ptr<Heat>> Heat::Begin(Cluster& cluster, const FitPlan& plan,
                                                  const StructureSpace& space, const Schema& schema,
                                                  FitData data) {
  EMFOLD_ASSIGN_OR_RETURN(AutoCriterion criterion, AutoCriterion::Make(cluster, plan, space, data));
  return std::unique_ptr<Heat>(
      new Heat(cluster, plan, space, schema, std::move(data), std::move(criterion)));
}

Heat::Heat(Cluster& cluster, const FitPlan& plan, const StructureSpace& space, const Schema& schema,
           FitData data, AutoCriterion criterion)
    : cluster_(cluster),
      plan_(plan),
      space_(space),
      schema_(schema),
      data_(std::move(data)),
      criterion_(std::move(criterion)),
      memory_(cluster.memory()) {}

absl::Status Heat::Fit(std::span<const Proposal> proposals) {
  SearchBatch batch(cluster_, plan_, data_);
  std::vector<std::pair<Structure, std::shared_ptr<const Model>>> entered;
  double cost_of_passes = 0;
  for (const Proposal& proposal : JoinByModel(proposals)) {
    ++efforts_[TextOf(proposal.structure)].searches;
    absl::StatusOr<CheckedFit> fit = Check(proposal.structure);
    if (absl::IsInvalidArgument(fit.status())) {
      first_failure_.Update(fit.status());
      continue;
    }
    EMFOLD_RETURN_IF_ERROR(fit.status());
    entered.emplace_back(proposal.structure, fit->model);
    cost_of_passes += CostOfPass(*fit, /*share=*/1);
    SearchSetup setup = SetUp(proposal, *fit);
    EMFOLD_RETURN_IF_ERROR(batch.Add(*std::move(fit), std::move(setup)));
  }
  if (entered.empty()) return absl::OkStatus();
  while (!batch.has_ended()) EMFOLD_RETURN_IF_ERROR(batch.RunRound());
  passes_ += batch.passes();
  cost_ += batch.passes() * cost_of_passes / static_cast<double>(entered.size());
  for (size_t i = 0; i < entered.size(); ++i) {
    first_failure_.Update(batch.failure(i));
    if (const SearchResult* result = batch.result(i))
      EMFOLD_RETURN_IF_ERROR(Keep(entered[i].first, *entered[i].second, *result));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<FamilyScores>> Heat::ScoreFamiliesIn(const Contender& contender) {
  const Distribution& fitted = *contender.result.distribution;
  EMFOLD_ASSIGN_OR_RETURN(const auto session,
                          ModelSession::Open(cluster_, *data_.training, fitted.model(),
                                             {.weights = plan_.columns.weights}));
  const FittedComponents components = {
      .model = fitted.model().get(),
      .parameters = fitted.parameters(),
      .count = fitted.model()->root().real_components(),
      .rows = contender.result.scale * contender.result.totals.weight_of_rows};
  std::vector<FamilyScores> scores(space_.places().size());
  Round round;
  for (size_t i = 0; i < scores.size(); ++i)
    ScoreFamilies(*session, round, components, space_.places()[i].columns, scores[i]);
  EMFOLD_RETURN_IF_ERROR(round.Run(cluster_));
  ++passes_;
  return scores;
}

const Contender* Heat::Find(const Structure& structure) const {
  return leaderboard_.Find(TextOf(structure));
}

int Heat::CountSearches(const Structure& structure) const {
  const auto found = efforts_.find(TextOf(structure));
  return found == efforts_.end() ? 0 : found->second.searches;
}

std::string Heat::TextOf(const Structure& structure) const {
  return PrintSpec(space_.Write(structure));
}

std::vector<Proposal> Heat::JoinByModel(std::span<const Proposal> proposals) const {
  const auto rows = static_cast<double>(data_.training->schema()->rows());
  std::vector<Proposal> joined;
  absl::flat_hash_map<std::string, size_t> position_of;
  for (const Proposal& proposal : proposals) {
    if (!space_.IsAffordable(proposal.structure, rows)) continue;
    const auto [position, is_new] =
        position_of.try_emplace(TextOf(proposal.structure), joined.size());
    if (is_new) {
      joined.push_back(proposal);
      continue;
    }
    Proposal& first = joined[position->second];
    for (const Neighbour& neighbour : proposal.neighbours) {
      if (std::ranges::count(first.neighbours, neighbour.distribution, &Neighbour::distribution) ==
          0)
        first.neighbours.push_back(neighbour);
    }
    first.fresh_starts = std::max(first.fresh_starts, proposal.fresh_starts);
    first.moves = std::max(first.moves, proposal.moves);
  }
  return joined;
}

absl::StatusOr<CheckedFit> Heat::Check(const Structure& structure) {
  const v1::ModelSpec spec = space_.Write(structure);
  FitPlan plan = {.columns = plan_.columns, .options = plan_.options};
  plan.options.select = v1::FitOptions::CRITERION_UNSPECIFIED;
  EMFOLD_RETURN_IF_ERROR(PlanModels({&spec, 1}, schema_, /*validation=*/nullptr, plan));
  EMFOLD_ASSIGN_OR_RETURN(std::vector<CheckedFit> fits,
                          CheckData(cluster_, *data_.training, plan, &profiles_));
  fits[0].counts = space_.outlines()[structure.outline].counts;
  return std::move(fits[0]);
}

SearchSetup Heat::SetUp(const Proposal& proposal, const CheckedFit& fit) {
  int& starts = efforts_[fit.text].starts;
  FixedEffort effort = {.fresh_starts = proposal.fresh_starts,
                        .moves = proposal.moves,
                        .first_number = starts,
                        .tolerance = kGainLeft / (fit.weights.scale * fit.data.weight_of_rows),
                        .max_iterations = kMaxIterations};
  starts += proposal.fresh_starts + proposal.moves;
  if (proposal.score_to_reach) {
    effort.log_likelihood_to_reach =
        criterion_.LogLikelihoodFor(*proposal.score_to_reach, proposal.structure, fit);
  }
  return {.neighbours = proposal.neighbours, .effort = effort};
}

absl::Status Heat::Keep(const Structure& structure, const Model& model,
                        const SearchResult& result) {
  if (leaderboard_.Find(result.text) == nullptr) {
    bytes_ += BytesOfDistribution(model) + BytesOfDoubles(result.em_run.values());
    EMFOLD_RETURN_IF_ERROR(memory_.GrowTo({bytes_}, "the models that auto compares"));
  }
  const AutoScore score = criterion_.Score(structure, model, result);
  leaderboard_.Record({.structure = structure,
                       .count = space_.CountOf(structure),
                       .result = result,
                       .score = score});
  return absl::OkStatus();
}

}  // namespace emfold
