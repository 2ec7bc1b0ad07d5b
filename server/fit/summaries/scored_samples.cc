#include "server/fit/summaries/scored_samples.h"

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "proto/cpp/api/status.h"
#include "server/cluster/model_session.h"
#include "server/fit/summaries/blocks.h"
#include "worker/model/node/predictors.h"
#include "worker/passes/scored_sample_pass.h"

namespace emfold {
namespace {

constexpr int kRows = 1000;
constexpr int kMaxColumnsBehindCurves = 16;
constexpr int kMaxColumnsAlongStates = 4;
constexpr int kMaxColumnsOfHistory = 16;
constexpr int kSequencesOfHistory = 12;
constexpr int kStepsOfHistory = 80;
static_assert(kSequencesOfHistory * kStepsOfHistory <= kRows);
// More labels than this do not fit on an axis.
constexpr int kMaxLabels = 12;

// What to ask the ranks for, and the sample that is waiting for their rows.
struct SamplePlan {
  Command::ScoredSample command;
  v1::ScoredSample sample;

  void AddColumn(const Model& model, int position) {
    const Input& input = model.inputs()[position];
    std::string name = input.use.column;
    if (input.covariate.lag > 0) absl::StrAppend(&name, "[t-", input.covariate.lag, "]");
    if (FindColumn(sample, name) != nullptr) return;
    Command::ScoredSample::Column& source = *command.add_columns();
    source.set_input(position);
    source.set_lag(input.covariate.lag);
    v1::ScoredSample::Column& column = *sample.add_columns();
    column.set_name(name);
    if (!input.use.as_labels) return;
    for (const std::string& label : input.categories()) column.add_categories(Shortened(label));
  }
};

// The numbers that the regressions read, at the level of the first.
SamplePlan PlanRandomRows(const Model& model) {
  SamplePlan plan;
  int level = model.HasStates() ? 1 : -1;
  for (int j = 0; j < std::ssize(model.inputs()); ++j) {
    const Input& input = model.inputs()[j];
    if (!input.spec->children().empty() || !HasPredictors(*input.spec) || input.use.as_labels ||
        input.use.as_lengths || input.use.level > 1)
      continue;
    if (level < 0) level = input.use.level;
    if (input.use.level == level && plan.command.columns_size() < kMaxColumnsBehindCurves)
      plan.AddColumn(model, j);
  }
  // A curve needs two axes.
  return plan.command.columns_size() < 2 ? SamplePlan() : plan;
}

bool DescribesSteps(const Input& input) {
  return !input.is_predictor && input.use.level == 1 && !input.use.as_lengths;
}

SamplePlan PlanFirstSteps(const Model& model) {
  SamplePlan plan;
  plan.command.set_takes_first(true);
  for (int j = 0; model.HasStates() && j < std::ssize(model.inputs()); ++j) {
    const Input& input = model.inputs()[j];
    if (DescribesSteps(input) && input.categories().size() <= kMaxLabels &&
        plan.command.columns_size() < kMaxColumnsAlongStates)
      plan.AddColumn(model, j);
  }
  // The states can be drawn alone, but the pass finds the steps through some column.
  if (model.HasStates() && plan.command.columns().empty()) plan.command.add_columns()->set_input(0);
  return plan;
}

void AddPass(ModelSession& session, Round& round, std::span<const double> parameters,
             SamplePlan plan, v1::ScoredSample& sample) {
  sample = std::move(plan.sample);
  plan.command.set_rows(kRows);
  const int columns = plan.command.columns_size();
  session.SampleScoredRows(round, std::move(plan.command), parameters,
                           [&sample, columns](const auto& results) {
                             for (const SampledRow& row : ReadSampledRows(results[0], columns)) {
                               sample.add_observations(row.observation);
                               sample.add_components(row.component);
                               for (int j = 0; j < sample.columns_size(); ++j)
                                 sample.mutable_columns(j)->add_cells(row.cells[j]);
                             }
                             return absl::OkStatus();
                           });
}

}  // namespace

absl::Status AddScoredSamples(Cluster& cluster, const ResidentDataset& dataset,
                              const Distribution& distribution, const std::string& weights,
                              v1::Histograms& histograms) {
  SamplePlan random_rows = PlanRandomRows(*distribution.model());
  SamplePlan first_steps = PlanFirstSteps(*distribution.model());
  const bool has_curves = !random_rows.command.columns().empty();
  const bool has_states = !first_steps.command.columns().empty();
  if (!has_curves && !has_states) return absl::OkStatus();
  EMFOLD_ASSIGN_OR_RETURN(
      const auto session,
      ModelSession::Open(cluster, dataset, distribution.model(), {.weights = weights}));
  Round round;
  if (has_curves) {
    AddPass(*session, round, distribution.parameters(), std::move(random_rows),
            *histograms.mutable_random_rows());
  }
  if (has_states) {
    AddPass(*session, round, distribution.parameters(), std::move(first_steps),
            *histograms.mutable_first_steps());
  }
  return round.Run(cluster);
}

void SampleHistory(ModelSession& session, Round& round, const Distribution& distribution,
                   v1::ScoredSample& history) {
  const Model& model = *distribution.model();
  SamplePlan plan;
  plan.command.set_takes_first(true);
  plan.command.set_sequences(kSequencesOfHistory);
  plan.command.set_last_steps(kStepsOfHistory);
  for (int j = 0; j < std::ssize(model.inputs()); ++j) {
    const Input& input = model.inputs()[j];
    if (DescribesSteps(input) && !input.use.as_labels &&
        plan.command.columns_size() < kMaxColumnsOfHistory)
      plan.AddColumn(model, j);
  }
  if (!plan.command.columns().empty())
    AddPass(session, round, distribution.parameters(), std::move(plan), history);
}

}  // namespace emfold
