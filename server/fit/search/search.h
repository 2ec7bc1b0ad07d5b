#ifndef EMFOLD_SERVER_FIT_SEARCH_SEARCH_H_
#define EMFOLD_SERVER_FIT_SEARCH_SEARCH_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "emfold/v1/job.pb.h"
#include "server/fit/plan/data_checks.h"
#include "server/fit/plan/fit_data.h"
#include "server/fit/search/initialiser.h"
#include "server/fit/search/mini_batches.h"
#include "server/fit/search/race.h"
#include "server/fit/search/search_memory.h"
#include "server/fit/search/start_schedule.h"
#include "worker/base/archive.h"
#include "worker/model/compiled/distribution.h"
#include "worker/model/starts/split_merge.h"

namespace emfold {

// What a search found: the best fit of one model, and the figures that FitResult reports.
struct SearchResult {
  // As in CountChoice.
  std::vector<int> counts;
  std::string text;
  std::shared_ptr<const Distribution> distribution;
  EmRun em_run;
  int iterations = 0;
  v1::FitResult::StopReason stop_reason = {};
  // The fitted model's score on the whole data, including any rows that a fraction held out.
  ModelSession::ScoreTotals totals = {};
  // The least share of the weight that a top-level component has.
  double smallest_share = 0;
  // What the criteria multiply the weights by. See WeightKind.
  double scale = 1;
  int64_t free_parameters = 0;
  std::vector<std::string> warnings;
  int starts = 0;
  int starts_at_best = 0;
  Race::Tally tally;

  // Without the distribution, which follows from the run.
  void Serialise(Archive& archive);
};

// Searches for the best parameters of one model, from many starts. It is a state machine that
// ModelSelection advances, by calling AddToRound for each round until search_result() is set. The
// stages are:
//
//   kSurvey        Fits every component to all the rows, which gives the pooled fit.
//   kWeighing      Scores the pooled fit, and finds the weight of the subsample.
//   kStartBatches  Races fresh starts and then split-and-merge moves, as StartSchedule directs.
//                  They run to a loose tolerance, and on the subsample if there is one.
//   kMiniBatches   Only with --batch-size: runs online EM from the best start.
//   kFinal         Runs the best few optima on to the real tolerance, on all the training data.
//                  After kMiniBatches it only evaluates the result.
//   kScoring       Puts the winner's components in order, and scores it on the whole data.
class Search {
 public:
  // The plan and the data must outlive the search. `choices` models share the budget of passes.
  static absl::StatusOr<std::unique_ptr<Search>> Begin(Cluster& cluster, const FitPlan& plan,
                                                       const FitData& data, CheckedFit fit,
                                                       int choices);

  // Adds the search's next passes to the round, and returns their cost in the units of CostOfPass.
  absl::StatusOr<double> AddToRound(Round& round);

  // Call after each round. Closes the session on the ranks once the search has finished.
  void CloseIfDone();
  // Stops a final stage that has run for long and seems unable to reach this log-likelihood.
  void StopIfCannotReach(double log_likelihood);
  // Whether the search's part of the last round was an iteration of EM.
  bool is_improving() const {
    return stage_ != Stage::kScoring && race_ != nullptr && !initialiser_;
  }
  const CheckedFit& fit() const { return fit_; }
  const Estimator& estimator() const { return estimator_; }
  int64_t free_parameters() const { return free_parameters_; }
  double passes() const { return passes_; }
  int starts() const { return schedule_.starts(); }
  int finished_starts() const;
  // Sets the figures of the best start so far, and returns whether there is one.
  bool DescribeLeader(v1::FitProgress& progress) const;
  const std::optional<SearchResult>& search_result() const { return search_result_; }

  // Between rounds: writes all that its rounds have changed, or reads that into a new search.
  absl::Status Serialise(Archive& archive);

 private:
  enum class Stage : uint8_t { kSurvey, kWeighing, kStartBatches, kMiniBatches, kFinal, kScoring };

  Search(Cluster& cluster, const FitPlan& plan, const FitData& data, CheckedFit fit, int choices,
         SearchMemory memory);

  bool is_idle() const { return !initialiser_ && (!race_ || race_->is_over()); }
  absl::Status OpenProblems();
  // How many doubles the search's runs may hold by the end of the next round.
  int64_t CountValues() const;
  void AdvanceStage();
  void AddSurveyPass(Round& round);
  void AddWeighingPasses(Round& round);
  void PlanStarts();
  StartSchedule::Outline OutlineStartBatches();
  void AddEntropyPass(Round& round);
  void BeginStarts(Range starts);
  void BeginMoves(const StartSchedule::StartBatch& start_batch);
  bool BeginStartBatch();
  void EndStartBatches();
  void BeginFinal();
  void EndMiniBatches();
  absl::Status AddScoringPass(Round& round);
  absl::StatusOr<std::shared_ptr<const Distribution>> BuildResult(const Point& point) const;
  void AddEmPass(Round& round);
  const EmProblem& problem() const {
    return stage_ == Stage::kStartBatches && sample_.session != nullptr ? sample_ : full_;
  }
  // Records a pass with this many sets of parameters, over this share of the data.
  void CountPass(double evaluations, double share);

  Cluster& cluster_;
  const FitPlan& plan_;
  const FitData& data_;
  CheckedFit fit_;
  int choices_;
  int64_t free_parameters_;
  SearchMemory memory_;
  Estimator estimator_;
  SplitMerge moves_;
  EmProblem full_;
  EmProblem sample_;
  // The subsample's session, if the subsample turned out to have no weight. That is found out in a
  // round's receiver, which must not close a session.
  std::unique_ptr<ModelSession> unused_session_;
  Stage stage_ = Stage::kSurvey;

  StartSchedule schedule_;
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
