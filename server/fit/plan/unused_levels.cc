#include "server/fit/plan/unused_levels.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "proto/cpp/api/status.h"
#include "proto/cpp/support/spec.h"
#include "server/cluster/model_session.h"
#include "worker/model/language/levels.h"
#include "worker/model/node/predictors.h"
#include "worker/model/node/walk.h"

namespace emfold {
namespace {

// The first level's share of the rows is what the others leave, so below this it is only rounding.
constexpr double kLeastShare = 1e-11;

// For each of a node's covariates, whether each level has rows. A number has no levels.
using Usage = std::vector<std::vector<bool>>;

// An unseen level is an error in an hmm, so one keeps those of the rows that are held out. It takes
// the row from zero_inflated too, so the node inside keeps a level that has only zeros.
bool MayDropLevels(const Unit& unit, const Model& model, const FitPlan& plan) {
  const auto is_around = [&place = unit.node->place()](const Unit& gate) {
    const Placement& outer = gate.node->place();
    return gate.family->gate == Family::Gate::kZero && outer.index > place.index &&
           outer.first_input <= place.first_input && place.end_input <= outer.end_input;
  };
  return HasFactors(*unit.spec) && !IsFixed(*unit.spec, "coefficients") &&
         (!unit.family->has_steps() || plan.options.validation_fraction == 0) &&
         std::ranges::none_of(model.units(), is_around);
}

bool MayMissRows(const Unit& unit, const CheckedFit& fit) {
  const Placement& place = unit.node->place();
  return unit.level > 0 || unit.family->has_steps() ||
         std::any_of(fit.data.inputs.begin() + place.first_input,
                     fit.data.inputs.begin() + place.end_input,
                     [](const ColumnSummary& column) { return column.has_missing; });
}

// `shares` is the unit's predictor_mean.
void AddUsage(const v1::ModelSpec& node, const double* shares, Usage& usage) {
  const std::vector<Covariate> covariates = CovariatesOf(node);
  usage.resize(covariates.size());
  for (size_t j = 0; j < covariates.size(); ++j) {
    const std::span<const double> own(shares, covariates[j].terms());
    shares += own.size();
    if (covariates[j].levels == nullptr) continue;
    usage[j].resize(1 + own.size());
    if (1 - std::reduce(own.begin(), own.end()) > kLeastShare) usage[j][0] = true;
    for (size_t k = 0; k < own.size(); ++k) {
      if (own[k] > 0) usage[j][1 + k] = true;
    }
  }
}

// Returns whether it dropped any.
bool DropLevels(const Usage& usage, v1::ModelSpec& node) {
  const std::vector<Covariate> covariates = CovariatesOf(node);
  const int terms = CountTerms(node);
  for (int factor = 0; factor < node.given_size(); ++factor) {
    const Labels& levels = node.given(factor).levels();
    if (levels.empty()) continue;
    const auto j = std::ranges::find(covariates, &levels, &Covariate::levels) - covariates.begin();
    Labels used;
    for (int k = 0; k < levels.size(); ++k) {
      if (usage[j][k]) *used.Add() = levels[k];
    }
    if (used.size() < levels.size()) SetLevels(factor, used, node);
  }
  return CountTerms(node) < terms;
}

// `pooled` are the parameters of one fit to all the rows, and `statistics` are those behind it.
std::optional<v1::ModelSpec> DropUnusedLevels(const Model& model, const FitPlan& plan,
                                              std::span<const double> statistics,
                                              std::span<const double> pooled) {
  // Units that share coefficients must keep the same levels.
  const auto sharing = [](const Unit& unit) {
    const bool is_tied = IsTied(*unit.spec, "coefficients") || IsTied(*unit.spec, "intercept");
    return is_tied ? std::pair<std::string, const Unit*>(unit.spec->key(), nullptr)
                   : std::pair<std::string, const Unit*>("", &unit);
  };
  std::map<std::pair<std::string, const Unit*>, Usage> usages;
  for (const Unit& unit : model.units()) {
    if (!MayDropLevels(unit, model, plan) || unit.Weight(statistics) <= 0) continue;
    AddUsage(*unit.spec, unit.Values(ParameterRole::kPredictorMean, pooled.data()),
             usages[sharing(unit)]);
  }
  v1::ModelSpec spec = model.spec();
  const std::vector<const Unit*> units = model.UnitsParentsFirst();
  auto unit = units.begin();
  bool has_dropped = false;
  ForEachNode(spec, [&](v1::ModelSpec& node) {
    const auto usage = usages.find(sharing(**unit++));
    if (usage != usages.end() && DropLevels(usage->second, node)) has_dropped = true;
  });
  return has_dropped ? std::optional(std::move(spec)) : std::nullopt;
}

}  // namespace

absl::StatusOr<std::optional<v1::ModelSpec>> WithoutUnusedLevels(Cluster& cluster,
                                                                 const ResidentDataset& dataset,
                                                                 const FitPlan& plan,
                                                                 const CheckedFit& fit) {
  const Model& model = *fit.model;
  std::optional<v1::ModelSpec> spec;
  if (plan.options.max_iterations == 0 ||
      std::ranges::none_of(model.units(), [&](const Unit& unit) {
        return MayDropLevels(unit, model, plan) && MayMissRows(unit, fit);
      }))
    return spec;
  EMFOLD_ASSIGN_OR_RETURN(
      const auto session,
      ModelSession::Open(cluster, dataset, fit.model, {.weights = plan.columns.weights}));
  Estimator estimator(fit.model, fit.data);
  Command::Assign even;
  even.add_starts();
  for (const auto& node : model.nodes()) even.add_rows(fit.data.RowsOf(*node));
  Round round;
  session->Assign(round, std::move(even), estimator.guess(), [&](const auto& pooled) {
    estimator.Survey({pooled[0].begin(), pooled[0].end()});
    spec = DropUnusedLevels(model, plan, pooled[0], estimator.pooled());
    return absl::OkStatus();
  });
  EMFOLD_RETURN_IF_ERROR(round.Run(cluster));
  return spec;
}

}  // namespace emfold
