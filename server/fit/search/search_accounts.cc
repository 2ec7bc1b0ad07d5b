// A Search's accounts of its memory, its passes and its progress. Its stages are in search.cc.

#include <algorithm>
#include <iterator>

#include "server/fit/plan/search_budget.h"
#include "server/fit/search/search.h"

namespace emfold {

int64_t Search::CountValues() const {
  const Model::Sizes& sizes = fit_.model->sizes();
  int64_t values = 0;
  for (const CandidateRun& optimum : optima_.leaders()) values += optimum.em_run.values();
  for (const CandidateRun& candidate : waiting_) values += candidate.em_run.values();
  for (size_t i = 0; race_ && i < race_->active_runs().size(); ++i)
    values += race_->active_runs()[i].em_run.ValuesAfterPass(problem().em_context,
                                                             problem().held_out != nullptr);
  // The seeds of a start take no more than its first pass will.
  const int64_t unborn = (initialiser_ ? initialiser_->starts().size() : 0) +
                         (neighbour_starts_ ? neighbour_starts_->size() : 0);
  values += unborn * EmRun().ValuesAfterPass(problem().em_context, problem().held_out != nullptr);
  // Each move of the next batch, or each leader that the final stage resumes, needs its parameters.
  if (stage_ >= Stage::kPlanning && stage_ <= Stage::kWaiting && is_idle() &&
      NeedsRandomStarts(*fit_.model)) {
    values += sizes.parameters * std::max<int64_t>(std::min(starts(), schedule_.starts_per_batch()),
                                                   std::ssize(optima_.leaders()));
  }
  // Online EM holds one set of parameters and statistics, and a second while it re-centres them.
  if (has_mini_batches()) values += 2 * (sizes.parameters + sizes.statistics);
  return values;
}

int Search::finished_starts() const {
  if (stage_ == Stage::kMiniBatches) return starts() - 1;
  if (stage_ < Stage::kFinal) return tally_.finished + tally_.dropped;
  const size_t running = race_ ? race_->active_runs().size() : 0;
  return starts() - static_cast<int>(running + waiting_.size()) - (initialiser_ ? 1 : 0);
}

void Search::CountPass(double evaluations, double share) {
  passes_ += evaluations * share;
  cost_of_round_ += evaluations * CostOfPass(fit_, share);
}

bool Search::DescribeLeader(v1::FitProgress& progress) const {
  if (stage_ == Stage::kMiniBatches) {
    progress.set_iteration(batches_->steps());
    progress.set_log_likelihood(batches_->log_likelihood());
    progress.set_objective(batches_->log_likelihood() -
                           fit_.model->Penalty(batches_->parameters()));
    return true;
  }
  const EmRun* best = optima_.leaders().empty() ? nullptr : &optima_.leaders()[0].em_run;
  if (search_result_) best = &search_result_->em_run;
  for (size_t i = 0; race_ && i < race_->active_runs().size(); ++i) {
    const EmRun& em_run = race_->active_runs()[i].em_run;
    if (em_run.has_point() && (best == nullptr || em_run.Beats(*best))) best = &em_run;
  }
  if (best == nullptr) return false;
  const double scale =
      full_.em_context.data.weight_of_rows / problem().em_context.data.weight_of_rows;
  progress.set_iteration(best->last().iterations);
  progress.set_log_likelihood(best->last().log_likelihood * scale);
  progress.set_objective(best->last().objective * scale);
  progress.set_gain(best->gain());
  return true;
}

}  // namespace emfold
