#ifndef EMFOLD_SERVER_FIT_SEARCH_SEARCH_H_
#define EMFOLD_SERVER_FIT_SEARCH_SEARCH_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "emfold/v1/job.pb.h"
#include "server/fit/plan/data_checks.h"
#include "server/fit/plan/fit_data.h"
#include "server/fit/search/initialiser.h"
#include "server/fit/search/mini_batches.h"
#include "server/fit/search/neighbour_starts.h"
#include "server/fit/search/race.h"
#include "server/fit/search/search_memory.h"
#include "server/fit/search/search_result.h"
#include "server/fit/search/search_setup.h"
#include "server/fit/search/start_schedule.h"
#include "worker/base/archive.h"
#include "worker/model/compiled/distribution.h"
#include "worker/model/starts/split_merge.h"

namespace emfold {

// Searches for the best parameters of one model, from many starts. It is a state machine that
// ModelSelection or a SearchBatch advances, by calling AddToRound for each round until
// search_result() is set. The stages are:
//
//   kSurvey        Fits every component to all the rows, which gives the pooled fit.
//   kWeighing      Scores the pooled fit, and finds the weight of the subsample.
//   kPlanning      Plans the starts, and makes those that come from neighbours.
//   kStartBatches  Races fresh starts and then split-and-merge moves, as StartSchedule directs.
//                  They run to a loose tolerance, and on the subsample if there is one.
//   kWaiting       Only if the caller asks: waits to be given more starts, or to be released.
//   kMiniBatches   Only with --batch-size: runs online EM from the best start.
//   kFinal         Runs the best few optima on to the real tolerance, on all the training data.
//                  After kMiniBatches it only evaluates the result.
//   kScoring       Puts the winner's components in order, and scores it on the whole data.
class Search {
 public:
  // How a search stands to the others that share its rounds.
  struct Company {
    // Must outlive the search.
    OpenNeighbours* neighbours = nullptr;
    // How many models share the budget of passes.
    int choices = 1;
    // Whether it waits after its starts.
    bool waits = false;
    // In a SearchBatch, a model that does not suit the rows fails only its own receivers. A
    // FixedEffort also rules the final stage there, which otherwise follows the plan.
    bool is_in_batch = false;
  };

  // The plan and the data must outlive the search.
  static absl::StatusOr<std::unique_ptr<Search>> Begin(Cluster& cluster, const FitPlan& plan,
                                                       const FitData& data, CheckedFit fit,
                                                       SearchSetup setup, Company company);

  // Adds the search's next passes to the round, and returns their cost in the units of CostOfPass.
  absl::StatusOr<double> AddToRound(Round& round);

  // Call after each round. Closes the session on the ranks once the search has finished.
  void CloseIfDone();
  // Stops a final stage that has run for long and seems unable to reach this log-likelihood.
  void StopIfCannotReach(double log_likelihood);

  bool is_waiting() const { return stage_ == Stage::kWaiting && company_.waits; }
  // While it waits: the best run so far, and the share of the training data that the run saw.
  const EmRun& leader() const { return optima_.leaders()[0].em_run; }
  double share_of_leader() const { return problem().share; }
  // Gives a search that waits more starts, after which it waits again. A checkpoint does not hold
  // the setup, so the caller must repeat its latest call before reading one.
  void Continue(SearchSetup setup, int choices);
  void Release() { company_.waits = false; }

  // Whether the search's part of the last round was an iteration of EM.
  bool is_improving() const {
    return stage_ != Stage::kScoring && race_ != nullptr && !initialiser_ && !neighbour_starts_;
  }
  const CheckedFit& fit() const { return fit_; }
  const Estimator& estimator() const { return estimator_; }
  int64_t free_parameters() const { return free_parameters_; }
  double passes() const { return passes_; }
  int starts() const { return earlier_starts_ + schedule_.starts(); }
  int finished_starts() const;
  // Sets the figures of the best start so far, and returns whether there is one.
  bool DescribeLeader(v1::FitProgress& progress) const;
  const std::optional<SearchResult>& search_result() const { return search_result_; }

  // Between rounds: writes all that its rounds have changed, or reads that into a new search.
  absl::Status Serialise(Archive& archive);

 private:
  enum class Stage : uint8_t {
    kSurvey,
    kWeighing,
    kPlanning,
    kStartBatches,
    kWaiting,
    kMiniBatches,
    kFinal,
    kScoring
  };

  Search(Cluster& cluster, const FitPlan& plan, const FitData& data, CheckedFit fit,
         SearchSetup setup, Company company, SearchMemory memory);

  // The effort that rules the final stage, or null if the plan does.
  const FixedEffort* final_effort() const {
    return company_.is_in_batch && setup_.effort ? &*setup_.effort : nullptr;
  }
  bool has_mini_batches() const {
    return plan_.options.batch_size > 0 && final_effort() == nullptr;
  }
  bool is_idle() const { return !initialiser_ && (!race_ || race_->is_over()); }
  absl::Status OpenProblems();
  // How many doubles the search's runs may hold by the end of the next round.
  int64_t CountValues() const;
  void AdvanceStage();
  void AddSurveyPass(Round& round);
  void AddWeighingPasses(Round& round);
  absl::Status PlanStarts(Round& round);
  void SetRulesOfStarts();
  void StopHopelessRuns();
  void AddEntropyPass(Round& round);
  void BeginStarts(Range starts);
  void BeginMoves(const StartSchedule::StartBatch& start_batch);
  bool BeginStartBatch();
  void EndStartBatches();
  void BeginFinal();
  void EndMiniBatches();
  absl::Status AddScoringPass(Round& round);
  void AddEmPass(Round& round);
  const EmProblem& problem() const {
    const bool runs_starts = stage_ >= Stage::kPlanning && stage_ <= Stage::kWaiting;
    return runs_starts && sample_.session != nullptr ? sample_ : full_;
  }
  // Records a pass with this many sets of parameters, over this share of the data.
  void CountPass(double evaluations, double share);

  Cluster& cluster_;
  const FitPlan& plan_;
  const FitData& data_;
  CheckedFit fit_;
  SearchSetup setup_;
  Company company_;
  int64_t free_parameters_;
  SearchMemory memory_;
  Estimator estimator_;
  SplitMerge moves_;
  EmProblem full_;
  EmProblem sample_;
  Stage stage_ = Stage::kSurvey;

  StartSchedule schedule_;
  // The starts of the schedules before this one, and whether any left start 0 to the final stage.
  int earlier_starts_ = 0;
  bool has_reserved_start_ = false;
  // Only during the round that makes them.
  std::optional<NeighbourStarts> neighbour_starts_;
  std::optional<Initialiser> initialiser_;
  std::unique_ptr<Race> race_;
  std::unique_ptr<MiniBatches> batches_;
  // Runs that wait until `initialiser_` has made its own. They then all race under `rules_`.
  std::vector<CandidateRun> waiting_;
  Race::Rules rules_ = {};
  BestOptima optima_;
  Race::Tally tally_;
  Race::Tally tally_of_final_;

  double passes_ = 0;
  double cost_of_round_ = 0;
  std::optional<SearchResult> search_result_;
};

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_SEARCH_SEARCH_H_
