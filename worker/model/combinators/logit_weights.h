// LogitWeights are the Weights of a node with given=. Each set of outcomes is a MultinomialLogit of
// the same predictors, and takes one Newton step in each M-step. For a mixture this is the
// "concomitant variable" model of Dayton and Macready (1988).
//
// The parameter that constant weights would have reports the average over the rows. A pseudo-count
// acts as imaginary rows whose predictors are at their means.
#ifndef EMFOLD_WORKER_MODEL_COMBINATORS_LOGIT_WEIGHTS_H_
#define EMFOLD_WORKER_MODEL_COMBINATORS_LOGIT_WEIGHTS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "worker/model/combinators/weights.h"
#include "worker/model/node/covariate_reader.h"
#include "worker/model/predictors/design.h"
#include "worker/model/predictors/design_block.h"
#include "worker/model/predictors/multinomial_logit.h"
#include "worker/model/predictors/predictor_summary.h"

namespace emfold {

class LogitWeights final : public Weights {
 public:
  // Fills a line for each outcome of a set.
  using WriteSet = absl::FunctionRef<void(int set, Tile lines)>;

  LogitWeights(const Node& owner, const v1::ModelSpec& spec, const WeightsLayout& layout);
  // Its members refer to its Design.
  LogitWeights(const LogitWeights&) = delete;
  LogitWeights& operator=(const LogitWeights&) = delete;

  Node::Needs AddNeeds(Node::Needs needs) const override;
  bool vary() const override { return true; }
  void Prepare(const double* parameters, double* coefficients) const override;
  void WriteLogs(const Frame& frame, Tile logs) const override;
  void AccumulateRows(const Frame& frame, ConstTile counts) const override;
  std::vector<int> DroppedRows(const Frame& frame) const override;
  std::optional<int> Sample(int copy, int set, Draw& draw) const override;

  // With S sets of K outcomes, line (c S + s) K + k gets the probability of outcome k in set s of
  // copy c, or kSmallestEstimate if that is more.
  void WriteProbabilities(const Frame& frame, Tile probabilities) const;
  // AccumulateRows for every set of one copy. A caller that has kept the probabilities can save
  // computing them again. Neither function may use Frame::temporary.
  void AccumulateSets(const Frame& frame, int copy, WriteSet write_counts,
                      std::optional<WriteSet> write_probabilities = std::nullopt) const;
  // The terms of the row being drawn. It draws the predictors that nothing else supplies.
  std::vector<TermValue> DrawTerms(int copy, Draw& draw) const;

  void Guess(const DataProfile& data_profile, double* parameters) const override;
  bool Update(const UpdateGroup& group) const override;
  void Gradient(const double* statistics, const double* parameters,
                double* gradient) const override;
  void ExpectStatistics(const double* parameters, double* statistics) const override;
  void Recentre(const Member& member, double* moved) const override;
  double Penalty(const double* parameters, const Prior& prior) const override;

  absl::Status CheckData(const Member& pooled) const override;
  std::vector<std::string> Warnings(const Member& fitted) const override;

 private:
  DesignBlock BlockOf(const Frame& frame) const;
  const double* Prepared(const Frame& frame, int copy, int set) const;

  // A set's values among the probabilities or the counts at `values`. `total` is their sum, from
  // which a gate's outcome 0 follows.
  std::vector<double> ReadSet(const double* values, int set, double total) const;
  std::vector<double> ProbabilitiesAtMeans(const double* parameters, int set) const;
  void AddPriorRows(const Member& member, int set, double* statistics) const;
  void UpdateAverages(Members sharing) const;

  const Node& owner_;
  WeightsLayout layout_;
  Design design_;
  CovariateReader reader_;
  // The offsets of predictor_mean, and of the summary's statistics.
  int64_t means_at_;
  int64_t summary_at_;
  PredictorSummary summary_;
  std::vector<MultinomialLogit> logits_;
  // The number of a copy's statistics, including its owner's.
  int64_t statistics_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_COMBINATORS_LOGIT_WEIGHTS_H_
