#include "server/fit/search/race.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "proto/cpp/api/status.h"
#include "proto/cpp/support/text.h"

namespace emfold {
namespace {

bool IsBetter(const CandidateRun& a, const CandidateRun& b) { return a.em_run.Beats(b.em_run); }

}  // namespace

void BestOptima::NoteCollapse(const EmRun& em_run) {
  const std::optional<std::string>& reason = em_run.collapse();
  if (reason && (!best_collapsed_ || em_run.best().objective > best_collapsed_->objective))
    best_collapsed_ = {.objective = em_run.best().objective, .reason = *reason};
}

void BestOptima::Add(CandidateRun candidate) {
  NoteCollapse(candidate.em_run);
  if (const std::optional<double> origin = std::exchange(candidate.origin, std::nullopt);
      origin && candidate.em_run.IsAt(*origin))
    candidate.starts = 0;
  const auto alike = std::ranges::find_if(leaders_, [&](const CandidateRun& leader) {
    return leader.em_run.collapse().has_value() == candidate.em_run.collapse().has_value() &&
           candidate.em_run.IsAt(leader.em_run.last().objective);
  });
  if (alike == leaders_.end()) {
    candidate.starts = std::max(candidate.starts, 1);
    leaders_.push_back(std::move(candidate));
  } else {
    alike->starts += candidate.starts;
    if (IsBetter(candidate, *alike)) alike->em_run = std::move(candidate.em_run);
  }
  std::ranges::sort(leaders_, IsBetter);
  if (leaders_.size() > kMaxLeaders) leaders_.pop_back();
}

int Race::AddToRound(Round& round, const EmProblem& problem, BestOptima& optima, Tally& tally) {
  if (AwaitsVerdicts()) return AddVerdictPass(round, problem, optima, tally);
  held_out_.assign(active_runs_.size(), std::nullopt);
  if (problem.held_out != nullptr) AddHeldOutPass(round, problem);
  std::vector<ModelSession::Evaluation> evaluations;
  evaluations.reserve(active_runs_.size());
  for (const CandidateRun& active_run : active_runs_)
    evaluations.emplace_back(active_run.em_run.evaluation()).is_tentative |= problem.fails_alone;
  problem.session->Expect(
      round, evaluations, [this, &problem, &optima, &tally](const auto& expectations) {
        ++passes_;
        for (size_t i = 0; i < expectations.size(); ++i) {
          EmRun& em_run = active_runs_[i].em_run;
          if (!std::isfinite(expectations[i].log_likelihood) && !em_run.evaluation().is_tentative &&
              problem.fails_alone)
            return BadInput(
                "the model gives some rows density zero; choose families that allow them");
          em_run.ReceiveEStep(expectations[i], held_out_[i], problem.em_context);
          if (passes_ == next_cut_ && !em_run.stopped())
            em_run.CheckForCollapse(problem.em_context);
        }
        Review(problem, optima, tally);
        return absl::OkStatus();
      });
  return static_cast<int>(evaluations.size());
}

bool Race::AwaitsVerdicts() const {
  return std::ranges::any_of(active_runs_, &EmRun::awaits_verdict, &CandidateRun::em_run);
}

// Scores the trials that tell whether thin components are spurious. Runs are taken until there are
// as many trials as runs, so that the pass is about as large as an ordinary one.
int Race::AddVerdictPass(Round& round, const EmProblem& problem, BestOptima& optima, Tally& tally) {
  std::vector<std::pair<EmRun*, ThinComponents>> cases;
  // Each is an index into `cases`, and the number of one of that case's trials.
  std::vector<std::pair<size_t, size_t>> trials;
  const absl::Status found = problem.session->Compute(active_runs_.size(), [&] {
    for (CandidateRun& active_run : active_runs_) {
      if (!active_run.em_run.awaits_verdict() || trials.size() >= active_runs_.size()) continue;
      cases.emplace_back(&active_run.em_run,
                         active_run.em_run.FindThinComponents(problem.em_context));
      for (size_t trial = 0; trial < cases.back().second.trials(); ++trial)
        trials.emplace_back(cases.size() - 1, trial);
    }
    return absl::OkStatus();
  });
  round.Require(found);
  if (!found.ok()) return 0;
  const auto shared = std::make_shared<decltype(cases)>(std::move(cases));
  problem.session->ScoreEach(
      round, trials.size(),
      [&](size_t i) { return (*shared)[trials[i].first].second.Trial(trials[i].second); },
      [this, &problem, &optima, &tally, shared](const auto& scores) {
        for (auto score = scores.begin(); const auto& [em_run, thin] : *shared) {
          std::vector<double> log_likelihoods(thin.trials());
          for (double& value : log_likelihoods) value = score++->log_likelihood;
          em_run->ReceiveVerdict(thin.FindSpurious(log_likelihoods));
        }
        Review(problem, optima, tally);
        return absl::OkStatus();
      });
  return static_cast<int>(trials.size());
}

void Race::Review(const EmProblem& problem, BestOptima& optima, Tally& tally) {
  if (AwaitsVerdicts()) return;
  for (CandidateRun& active_run : std::exchange(active_runs_, {})) {
    if (!active_run.em_run.stopped()) {
      active_runs_.push_back(std::move(active_run));
      continue;
    }
    ++tally.finished;
    if (active_run.em_run.collapse()) ++tally.collapsed;
    optima.Add(std::move(active_run));
  }
  if (passes_ == next_cut_) Cut(problem, optima, tally);
}

// Scores each run on the held-out data. The parameters are softened first, or a label that one
// component never saw would decide the score by itself. Labels that the training data lacks say
// nothing about any run, so they are given the same cost in all.
void Race::AddHeldOutPass(Round& round, const EmProblem& problem) {
  const double share = 1 / static_cast<double>(problem.em_context.data.observations + 20);
  const auto parameters_of = [&](size_t evaluation) -> std::vector<double> {
    const Estimator& estimator = *problem.em_context.estimator;
    if (evaluation == active_runs_.size()) return estimator.pooled();
    const std::span<const double> parameters =
        active_runs_[evaluation].em_run.evaluation().parameters;
    return estimator.Soften({parameters.begin(), parameters.end()}, share);
  };
  problem.held_out->ScoreEach(
      round, active_runs_.size() + (unseen_log_likelihood_ ? 0 : 1), parameters_of,
      [this](const auto& scores) -> absl::Status {
        if (!unseen_log_likelihood_)
          unseen_log_likelihood_ = scores.back().log_likelihood_of_unseen;
        for (size_t i = 0; i < active_runs_.size(); ++i) {
          if (scores[i].impossible_rows > 0 && !active_runs_[i].em_run.evaluation().is_tentative) {
            return BadInput("the model gives density zero to ",
                            Counted(scores[i].impossible_rows, "held-out observation"),
                            "; correct them, or choose a family that allows them. Scoring them "
                            "under a fit with no --validation shows which they are");
          }
          held_out_[i] = scores[i].log_likelihood - scores[i].log_likelihood_of_unseen +
                         *unseen_log_likelihood_;
        }
        return absl::OkStatus();
      });
}

double Race::OptimisticGain(const EmRun& em_run, const EmProblem& problem) const {
  const double pace = std::max(em_run.gain(), 0.0) * problem.em_context.data.weight_of_rows;
  return problem.em_context.data.unit_weight + (20 * static_cast<double>(passes_) * pace);
}

void Race::StopIfCannotReach(double log_likelihood, const EmProblem& problem, BestOptima& optima,
                             Tally& tally) {
  const auto can_reach = [&](const CandidateRun& active_run) {
    return active_run.em_run.last().log_likelihood + OptimisticGain(active_run.em_run, problem) >
           log_likelihood;
  };
  if (AwaitsVerdicts() || std::ranges::any_of(active_runs_, can_reach)) return;
  for (CandidateRun& active_run : active_runs_)
    active_run.em_run.StopEarly(v1::FitResult::STOP_REASON_MAX_ITERATIONS, problem.em_context);
  Review(problem, optima, tally);
}

void Race::Cut(const EmProblem& problem, BestOptima& optima, Tally& tally) {
  next_cut_ *= 2;
  for (const CandidateRun& active_run : active_runs_) optima.NoteCollapse(active_run.em_run);
  std::ranges::sort(active_runs_, IsBetter);
  auto kept = std::min<size_t>(
      active_runs_.size(), std::max<size_t>((active_runs_.size() + 2) / 3, rules_.min_active_runs));
  // Also drop the runs that cannot catch up with the best finished one.
  const auto is_hopeless = [&](const EmRun& em_run) {
    if (optima.leaders().empty() || !optima.leaders()[0].em_run.Beats(em_run) ||
        em_run.best().held_out)
      return false;
    return passes_ > rules_.first_cut &&
           em_run.merit() + OptimisticGain(em_run, problem) < optima.leaders()[0].em_run.merit();
  };
  while (kept > 0 && is_hopeless(active_runs_[kept - 1].em_run)) --kept;
  tally.dropped += static_cast<int>(active_runs_.size() - kept);
  active_runs_.erase(active_runs_.begin() + static_cast<std::ptrdiff_t>(kept), active_runs_.end());
}

}  // namespace emfold
