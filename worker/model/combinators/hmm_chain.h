// HmmChain is the half of an `hmm` that concerns its Markov chain: the initial probabilities and
// the transitions, their counts and their M-step. Hmm, in hmm.cc, derives from it and adds the
// states' models and the passes over the steps.
//
// The statistics are the weight of the sequences, the steps spent in each state, the counts of the
// first states and of the transitions, and then any that the transitions' Weights add.
#ifndef EMFOLD_WORKER_MODEL_COMBINATORS_HMM_CHAIN_H_
#define EMFOLD_WORKER_MODEL_COMBINATORS_HMM_CHAIN_H_

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "emfold/v1/model.pb.h"
#include "worker/model/combinators/logit_weights.h"
#include "worker/model/combinators/weights.h"
#include "worker/model/hidden/trellis.h"
#include "worker/model/node/steps.h"

namespace emfold {

std::vector<ParameterInfo> ChainParameters(const v1::ModelSpec& spec);

// Refuses zeros in `transitions` that given= or initial=stationary cannot honour.
absl::Status CheckChain(const v1::ModelSpec& spec);

class HmmChain : public WeightedNode {
 public:
  void Prepare(const double* parameters, double* coefficients) const final;
  void Guess(const DataProfile& data_profile, double* parameters) const final;
  bool Update(const UpdateGroup& group) const final;
  void Gradient(const double* statistics, const double* parameters, double* gradient) const final;
  void ExpectStatistics(const double* parameters, double* statistics) const final;
  void Confine(const Member& member) const final;

 protected:
  explicit HmmChain(const v1::ModelSpec& spec);

  int size() const { return size_; }
  // How many lines the transitions of a copy's page have: none, unless they vary by step.
  int transition_lines() const { return logits_ == nullptr ? 0 : size_ * size_; }
  // The chain's lines of scratch follow the `scratch_lines` of `needs`, which must be K + 1.
  Needs AddNeedsOfChain(Needs needs) const;

  // Computes Emission::transitions.
  ConstTile TransitionsOf(const Frame& page) const;

  // Counts each state's steps and first steps, from the weights in its line. Returns each line's
  // sum.
  std::vector<double> CountStates(const Frame& page, std::span<const Steps::Run> runs,
                                  ConstTile lines) const;
  // Call CountMoves straight after each Trellis::Smooth, and CountTransitions after the last. The
  // first counts transitions that vary, and the second constant ones.
  void CountMoves(const Frame& page, int copy, const double* weights, Trellis& trellis) const;
  void CountTransitions(const Frame& frame, Trellis& trellis) const;
  // A start counts each pair of neighbouring steps as if their states were independent. `carried`
  // has the weighted shares of the step before the page.
  void CountNeighbours(const Frame& page, int copy, std::span<const Steps::Run> runs,
                       ConstTile shares, const double* weights, double* carried) const;

  // Draws the state of the Draw's current step, given that of the step before. Returns nothing if
  // a predictor is missing.
  std::optional<int> DrawState(int copy, int before, Draw& draw) const;

 private:
  int first_initial() const { return kComponentWeights + size_; }
  int first_transition() const { return first_initial() + size_; }
  Tile TransitionLines(const Frame& page) const;
  // A hand-written model need not give a stationary start, so it is always computed.
  std::vector<double> InitialOf(const double* parameters) const;

  int size_;
  bool is_stationary_;
  // Null if the transitions are constant.
  const LogitWeights* logits_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_COMBINATORS_HMM_CHAIN_H_
