// Weights are the probabilities with which a combinator chooses among its outcomes: the components
// of a `mixture`, the next state of an `hmm`, or whether a gate yields its special value. They are
// constants, or multinomial logits of predictors (logit_weights.h).
//
// The node that owns them counts each outcome's weight in its statistics. The Weights do the rest
// of the M-step, and WeightedNode hands them those calls.
#ifndef EMFOLD_WORKER_MODEL_COMBINATORS_WEIGHTS_H_
#define EMFOLD_WORKER_MODEL_COMBINATORS_WEIGHTS_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "emfold/v1/model.pb.h"
#include "worker/model/node/calibrated.h"
#include "worker/model/node/draw.h"
#include "worker/model/node/estimable.h"
#include "worker/model/node/node.h"
#include "worker/model/node/parameter.h"

namespace emfold {

// Where the weights lie in a copy of their owner. They come last among its parameters, and their
// counts come last among its statistics.
struct WeightsLayout {
  // The parameter's index in the family's list, and the offset of its first value.
  int parameter = 0;
  int64_t position = 0;
  // A "set" of outcomes has probabilities that add up to 1. An hmm has a set for each state.
  int sets = 1;
  int outcomes = 2;
  // A gate keeps the probability and the count of outcome 1 alone. Its Node::kTotalWeight counts
  // both outcomes.
  bool is_gate = false;
  int64_t first_count = 0;
  // How many coefficients the owner has with constant weights.
  int64_t coefficients = 0;
  // What messages call the outcomes, such as "the components".
  absl::string_view name;

  // The number of probabilities, and of counts.
  int64_t size() const { return is_gate ? 1 : int64_t{sets} * outcomes; }
};

// Every pointer that it takes is to the start of a copy's values. With C copies, line k C + c of a
// tile is for outcome k of copy c.
class Weights : public Estimable, public Calibrated {
 public:
  // Adds what the weights need to what their owner does.
  virtual Node::Needs AddNeeds(Node::Needs needs) const { return needs; }

  // Whether they differ from row to row.
  virtual bool vary() const { return false; }

  // Constant weights write the logs of their first set at the start of the coefficients.
  virtual void Prepare(const double* parameters, double* coefficients) const = 0;

  // These two are for a single set. WriteLogs gives each row's log-probabilities. AccumulateRows
  // takes each row's weight on each outcome, which must be 0 in a dropped row.
  virtual void WriteLogs(const Frame& frame, Tile logs) const = 0;
  virtual void AccumulateRows(const Frame& /*frame*/, ConstTile /*counts*/) const {}

  // The rows whose predictor is missing. Padding may be among them.
  virtual std::vector<int> DroppedRows(const Frame& /*frame*/) const { return {}; }

  // Draws an outcome of a set, or nothing if a predictor is missing.
  virtual std::optional<int> Sample(int copy, int set, Draw& draw) const = 0;

  // The pooled fit shares every row evenly, so it has nothing to refine.
  bool Refine(const Member& /*pooled*/, DataProfile& /*data_profile*/) const final { return false; }
  std::vector<double> Survey(const Member& /*pooled*/,
                             std::vector<std::string>& /*warnings*/) const final {
    return {};
  }
};

// The owner and its spec must outlive the weights.
std::unique_ptr<Weights> MakeWeights(const Node& owner, const v1::ModelSpec& spec,
                                     const WeightsLayout& layout);

// A family's parameters, from those that it has with constant weights. With predictors the last of
// those becomes an average over the rows, and the parameters of the logits follow it.
std::vector<ParameterInfo> WithPredictorsOfWeights(const v1::ModelSpec& spec,
                                                   std::vector<ParameterInfo> parameters);

// Predictors give every outcome some probability, so this refuses a starting value of the named
// parameter that rules one out.
absl::Status CheckAveragesOfWeights(const v1::ModelSpec& spec, absl::string_view name);

// A node whose parameters are its Weights.
class WeightedNode : public Node, public Estimable, public Calibrated {
 public:
  void Prepare(const double* parameters, double* coefficients) const override {
    weights_->Prepare(parameters, coefficients);
  }

  void Guess(const DataProfile& data_profile, double* parameters) const override {
    weights_->Guess(data_profile, parameters);
  }
  bool Update(const UpdateGroup& group) const override { return weights_->Update(group); }
  void Gradient(const double* statistics, const double* parameters,
                double* gradient) const override {
    weights_->Gradient(statistics, parameters, gradient);
  }
  void ExpectStatistics(const double* parameters, double* statistics) const override {
    weights_->ExpectStatistics(parameters, statistics);
  }
  void Recentre(const Member& member, double* moved) const final {
    weights_->Recentre(member, moved);
  }
  double Penalty(const double* parameters, const Prior& prior) const final {
    return weights_->Penalty(parameters, prior);
  }

  absl::Status CheckData(const Member& pooled) const final { return weights_->CheckData(pooled); }
  bool Refine(const Member& pooled, DataProfile& data_profile) const final {
    return weights_->Refine(pooled, data_profile);
  }
  std::vector<double> Survey(const Member& pooled, std::vector<std::string>& warnings) const final {
    return weights_->Survey(pooled, warnings);
  }
  std::vector<std::string> Warnings(const Member& fitted) const final {
    return weights_->Warnings(fitted);
  }

 protected:
  WeightedNode(const v1::ModelSpec& spec, const WeightsLayout& layout)
      : weights_(MakeWeights(*this, spec, layout)) {}

  const Weights& outcome_weights() const { return *weights_; }

 private:
  std::unique_ptr<Weights> weights_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_COMBINATORS_WEIGHTS_H_
