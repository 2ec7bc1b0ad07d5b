// Runs many starts together and drops the poor ones early, and keeps the best optima that they
// reach. Search uses one Race after another.
#ifndef EMFOLD_SERVER_FIT_SEARCH_RACE_H_
#define EMFOLD_SERVER_FIT_SEARCH_RACE_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "server/cluster/model_session.h"
#include "server/cluster/round.h"
#include "server/fit/search/em_run.h"

namespace emfold {

// A model that is open on one dataset, with all that EM runs need there. A search has one for the
// training data, and may have one for a subsample.
struct EmProblem {
  std::unique_ptr<ModelSession> session;
  // The same model on the held-out data. Null if runs are not judged by any.
  std::unique_ptr<ModelSession> held_out;
  EmContext em_context;
  // This dataset's share of the training data.
  double share = 1;
  // If set, a row of zero density fails the race's own receiver, and not the ranks' whole round.
  bool fails_alone = false;
};

// An EM run, with the number of starts that have reached the same optimum.
struct CandidateRun {
  EmRun em_run;
  int starts = 1;
  // For a split-and-merge move: the objective that it began from. A move that comes back there does
  // not count as another start that agrees.
  std::optional<double> origin;

  void Serialise(auto& archive) { archive(em_run, starts, origin); }
};

static_assert(std::is_nothrow_move_constructible_v<CandidateRun>,
              "a growing vector would copy them");

// The best few distinct optima that starts have reached, best first.
class BestOptima {
 public:
  static constexpr size_t kMaxLeaders = 4;

  // A start that collapsed. It is remembered in case it scored well above the result.
  struct CollapsedStart {
    double objective = 0;
    std::string reason;

    void Serialise(auto& archive) { archive(objective, reason); }
  };

  // Adds a run that has stopped. If a leader is at the same optimum, the two are merged.
  void Add(CandidateRun candidate);
  const std::vector<CandidateRun>& leaders() const { return leaders_; }
  std::vector<CandidateRun> TakeLeaders() { return std::exchange(leaders_, {}); }

  // Records any collapse of a run that is dropped without being added.
  void NoteCollapse(const EmRun& em_run);
  // The collapsed start with the highest objective.
  const std::optional<CollapsedStart>& best_collapsed() const { return best_collapsed_; }

  void Serialise(auto& archive) { archive(leaders_, best_collapsed_); }

 private:
  std::vector<CandidateRun> leaders_;
  std::optional<CollapsedStart> best_collapsed_;
};

// A group of EM runs that share their passes over the data, thinned in the manner of successive
// halving (Jamieson and Talwalkar, 2016). After `first_cut` passes, and again each time that the
// number of passes has doubled, only the best third of the unfinished runs goes on.
class Race {
 public:
  struct Rules {
    // The number of passes before the first cut.
    int first_cut;
    // A cut keeps at least this many runs, unless they cannot catch up with a finished one.
    int min_active_runs;

    void Serialise(auto& archive) { archive(first_cut, min_active_runs); }
  };
  struct Tally {
    int finished = 0;
    int collapsed = 0;
    int dropped = 0;

    void Serialise(auto& archive) { archive(finished, collapsed, dropped); }
  };

  Race() = default;
  Race(std::vector<CandidateRun> candidates, Rules rules)
      : active_runs_(std::move(candidates)), rules_(rules), next_cut_(rules.first_cut) {}

  bool is_over() const { return active_runs_.empty(); }
  const std::vector<CandidateRun>& active_runs() const { return active_runs_; }

  // Adds the next pass to a round, and returns how many sets of parameters it carries. When the
  // round has run, runs that stopped move to `optima`. The arguments must last until then.
  int AddToRound(Round& round, const EmProblem& problem, BestOptima& optima, Tally& tally);

  int64_t passes() const { return passes_; }
  // Stops all the runs if none seems able to reach this log-likelihood.
  void StopIfCannotReach(double log_likelihood, const EmProblem& problem, BestOptima& optima,
                         Tally& tally);

  void Serialise(auto& archive) { archive(active_runs_, rules_, next_cut_, passes_); }

 private:
  // An optimistic bound on a run's further gain: its last gain, kept up for 20 times the passes so
  // far.
  double OptimisticGain(const EmRun& em_run, const EmProblem& problem) const;
  bool AwaitsVerdicts() const;
  int AddVerdictPass(Round& round, const EmProblem& problem, BestOptima& optima, Tally& tally);
  void AddHeldOutPass(Round& round, const EmProblem& problem);
  // Once no verdict is awaited: moves stopped runs to `optima`, and makes any cut that is due.
  void Review(const EmProblem& problem, BestOptima& optima, Tally& tally);
  void Cut(const EmProblem& problem, BestOptima& optima, Tally& tally);

  std::vector<CandidateRun> active_runs_;
  Rules rules_ = {};
  int64_t next_cut_ = 0;
  int64_t passes_ = 0;
  // Each run's log-likelihood on the held-out data, in the current round.
  std::vector<std::optional<double>> held_out_;
  // What the held-out data's unseen labels score under the pooled fit. A checkpoint leaves it out,
  // since it can be computed again.
  std::optional<double> unseen_log_likelihood_;
};

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_SEARCH_RACE_H_
