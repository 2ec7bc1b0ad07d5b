#ifndef EMFOLD_SERVER_CLUSTER_MODEL_SESSION_H_
#define EMFOLD_SERVER_CLUSTER_MODEL_SESSION_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "server/cluster/cluster.h"
#include "server/cluster/resident_dataset.h"
#include "server/cluster/round.h"
#include "server/cluster/session_memory.h"
#include "worker/model/estep/bound_model.h"
#include "worker/model/node/latent.h"
#include "worker/model/results/pattern_counts.h"
#include "worker/model/results/result_lines.h"

namespace emfold {

// Rank 0's handle on a model that is open on every rank against one dataset. Fits and score jobs
// use it to add passes to a Round. The model's structure is sent once, so that rounds carry only
// flat arrays of parameters. Destroying the session closes the model on the ranks.
//
// If an hmm has long sequences, the session opens a second one on a copy in which they are cut, and
// hands it the passes that can take segments. See worker/passes/long_sequences.h.
class ModelSession {
 public:
  // One set of parameters in an E-step.
  struct Evaluation {
    std::span<const double> parameters;
    // If set, a row of zero density is not an error, and makes the log-likelihood not finite.
    bool is_tentative = false;
    Split split;
  };
  struct Expectation {
    double log_likelihood;
    std::span<const double> statistics;
  };
  struct ScoreTotals {
    double log_likelihood;
    double weight;
    double weight_of_rows;
    // The entropy of the root's posteriors, if it was asked for.
    double entropy;
    int64_t impossible_rows;
    int64_t unseen_rows;
    // The part of the log-likelihood that comes from labels which the model has not seen.
    double log_likelihood_of_unseen;
    // The weight of the observations that lack a mixture's predictor.
    double left_out;
    // Whether any observation is impossible, even one of weight 0.
    bool meets_impossible;
  };
  // Gets a result for each set of parameters or each start. Spans are valid only during the call.
  template <typename Result>
  using Receiver = std::function<absl::Status(const std::vector<Result>&)>;

  static absl::StatusOr<std::unique_ptr<ModelSession>> Open(Cluster& cluster,
                                                            const ResidentDataset& dataset,
                                                            std::shared_ptr<const Model> model,
                                                            const JobColumns& columns);
  // Opens the same model on another dataset. The ranks keep one copy of its structure for both.
  absl::StatusOr<std::unique_ptr<ModelSession>> OpenOn(const ResidentDataset& dataset,
                                                       const JobColumns& columns) const;
  ModelSession(const ModelSession&) = delete;
  ModelSession& operator=(const ModelSession&) = delete;
  ~ModelSession();

  // Calls Cluster::Compute, for work on this many sets of the model's parameters.
  absl::Status Compute(size_t sets, Cluster::Work work) const;

  // Replaces the modelled cells, for this session alone, by some that are drawn from `generator`.
  // That must be open on the same dataset, and never be simulated itself. The caller claims the
  // memory: see BytesToSimulate.
  absl::Status Simulate(const ModelSession& generator, std::span<const double> parameters,
                        uint64_t random_key);

  // Claims in advance what an E-step under this many sets of parameters will take.
  absl::Status ClaimToExpect(int64_t evaluations);

  // Each of the next methods claims memory for one pass and adds the pass to a round. `receive` is
  // called when the round runs. Expect is the E-step, for any number of sets of parameters.
  void Expect(Round& round, const std::vector<Evaluation>& evaluations,
              Receiver<Expectation> receive,
              const std::optional<Command::Resampling>& resampling = std::nullopt);
  // Assigns the rows to components for some starts, and gives each start's statistics.
  void Assign(Round& round, Command::Assign request, std::span<const double> guess,
              Receiver<std::span<const double>> receive);
  // Like Assign, for a request with a search for seeds. Each start gives `values` values.
  void Sample(Round& round, Command::Assign request, std::span<const double> guess, int64_t values,
              Receiver<std::span<const double>> receive);
  // Like Assign, by the posteriors of `neighbour` under `parameters`. That must be open on the same
  // dataset, and have claimed for an E-step.
  void AssignByNeighbour(Round& round, Command::AssignByNeighbour request,
                         std::span<const double> guess, const ModelSession& neighbour,
                         std::span<const double> parameters,
                         Receiver<std::span<const double>> receive);
  // Gives the sample of a ComponentSurvey for this many rows.
  void SurveyComponents(Round& round, std::span<const double> parameters, int64_t rows,
                        Receiver<std::span<const double>> receive);
  void Score(Round& round, std::span<const double> parameters, bool with_entropy,
             Receiver<ScoreTotals> receive);
  // Like Score, for several sets of parameters, which `parameters_of` makes one at a time inside
  // Compute.
  void ScoreEach(Round& round, size_t evaluations,
                 absl::FunctionRef<std::vector<double>(size_t evaluation)> parameters_of,
                 Receiver<ScoreTotals> receive);
  // Gives the lower triangle of the sum of the scores' outer products. The request has its steps,
  // and `parameters_of` makes its points one at a time inside Compute.
  void SumScoreProducts(Round& round, Command::ScoreProducts request,
                        absl::FunctionRef<std::vector<double>(int point)> parameters_of,
                        Receiver<std::span<const double>> receive);
  // Gives histograms. `parameters` is used only if the request has several parts.
  void Bin(Round& round, Command::Bin request, std::span<const double> parameters,
           Receiver<std::span<const double>> receive);
  void CountPatterns(Round& round, const PatternCounts& layout,
                     Receiver<std::span<const double>> receive);
  void FindLeastLikely(Round& round, Command::LeastLikely request,
                       Receiver<std::span<const double>> receive);
  // ReadSampledRows decodes the result.
  void SampleScoredRows(Round& round, Command::ScoredSample request,
                        std::span<const double> parameters,
                        Receiver<std::span<const double>> receive);

  // Scores in a round of its own. Only this counts a long sequence that is impossible as one, and
  // it must come before ScoreRows.
  absl::StatusOr<ScoreTotals> ScoreNow(std::span<const double> parameters);
  // Returns the next batch of per-row results from every shard, or an empty vector at the end.
  absl::StatusOr<std::vector<ResultLines>> ScoreRows(std::span<const double> parameters,
                                                     const v1::ScoreOptions& options,
                                                     absl::string_view future_csv);

 private:
  struct Request {
    size_t evaluations = 1;
    SessionMemory::Pass needs;
    double* seconds_for_evaluation = nullptr;
    // Whether its segments need seams. For a start it is enough to take each as a sequence.
    bool is_exact = true;
  };
  using Writer = absl::FunctionRef<void(Command::Round::Part&)>;

  ModelSession(Cluster& cluster, const Schema& schema, std::shared_ptr<const Model> model,
               SessionMemory memory);

  absl::StatusOr<std::unique_ptr<ModelSession>> OpenUncut(const ResidentDataset& dataset,
                                                          const JobColumns& columns) const;
  absl::Status SendStructure();
  absl::Status CutLongSequences(const ResidentDataset& dataset, const JobColumns& columns);
  // The number of values that it takes to join the segments for one set of parameters.
  int64_t ValuesToJoin() const;
  absl::StatusOr<CommandSeconds> Join(Command::Cross request,
                                      google::protobuf::RepeatedPtrField<Command::Seams>& seams);
  absl::Status Bind(const ResidentDataset& dataset, const JobColumns& columns, uint64_t same_as);
  absl::StatusOr<SessionMemory::Workloads> Measure(const v1::ScoreOptions* options,
                                                   absl::string_view future_csv);
  // `write` runs once the memory is claimed.
  template <typename Result>
  void Add(Round& round, const Request& request, Writer write,
           Result (*read)(std::span<const double>), Receiver<Result> receive);
  void AddAssignment(Round& round, Command::Assign request, std::span<const double> guess,
                     SessionMemory::Pass needs, Receiver<std::span<const double>> receive);
  void AddScoring(Round& round, size_t evaluations, Writer write, Receiver<ScoreTotals> receive);
  absl::Status PrepareToScoreRows(std::span<const double> parameters, Command::ScoreRows& request);
  bool cuts_sequences() const { return of_segments_ != nullptr; }
  // The session for a pass that can take segments.
  ModelSession& InSegments() { return cuts_sequences() ? *of_segments_ : *this; }
  absl::StatusOr<Cluster::Result> Run(Command command);

  Cluster& cluster_;
  uint64_t handle_;
  std::shared_ptr<const Model> model_;
  int64_t steps_;
  // The latest time for one set of parameters in each kind of pass. It predicts long commands.
  double seconds_assigning_;
  double seconds_expecting_;
  double seconds_scoring_;
  double seconds_for_score_products_ = 0;
  SessionMemory memory_;
  // This session's passes in the round that has yet to run.
  std::vector<SessionMemory::Pass> pending_;
  bool is_scoring_rows_ = false;
  int64_t longest_to_cut_ = 0;
  // In a session on a cut dataset: that dataset, and a bound on the number of its segments.
  Resident cut_;
  int64_t segments_ = 0;
  double seconds_crossing_;
  // The session on the cut dataset, or null.
  std::unique_ptr<ModelSession> of_segments_;
};

}  // namespace emfold

#endif  // EMFOLD_SERVER_CLUSTER_MODEL_SESSION_H_
