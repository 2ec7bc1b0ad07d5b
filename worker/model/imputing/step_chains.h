// All the states that can describe a column's steps, as one chain, for StepsWithoutCell and
// LaggedCell. A mixture of hmms is a chain whose transitions never leave a component. Its initial
// probabilities take in the mixture's weights, and the density of whatever lies beside the steps.
// Probabilities of states are kept in logs.
#ifndef EMFOLD_WORKER_MODEL_IMPUTING_STEP_CHAINS_H_
#define EMFOLD_WORKER_MODEL_IMPUTING_STEP_CHAINS_H_

#include <span>
#include <vector>

#include "worker/model/imputing/step_states.h"
#include "worker/model/node/frame.h"

namespace emfold {

class StepChains {
 public:
  using Logs = std::vector<double>;

  // `inputs` are those that describe the column. The parameters must outlive it.
  StepChains(const Model& model, std::vector<int> inputs, const double* parameters);

  int size() const { return static_cast<int>(states_.size()); }
  const Unit& operator[](int state) const { return *states_[state]; }
  const UnitTree& tree() const { return tree_; }
  const std::vector<int>& inputs() const { return inputs_; }

  // For one observation of the frame: the joint density of each first state and of the cells
  // outside the chain. All are impossible if a mixture lacks its predictor.
  Logs Initial(const Frame& frame, int row) const;
  // The transitions into a row of a page, in row-major order and not in logs.
  std::vector<double> TransitionsInto(const Block& page, int step) const;

  // These two multiply by transitions: on the right to go forward, and on the left to go back.
  static Logs Forward(const Logs& logs, const std::vector<double>& transitions);
  static Logs Back(const Logs& logs, const std::vector<double>& transitions);

 private:
  bool Describes(const Unit& unit) const;
  void FindChains(const Unit& unit, const double* parameters);
  void AddInitial(const Unit& unit, const Frame& frame, double log_weight, Logs& logs) const;

  UnitTree tree_;
  std::vector<int> inputs_;
  std::vector<StepStates> chains_;
  std::vector<const Unit*> states_;
};

// The logs of a mixture's weights for the frame's first row. They are NaN if it lacks a predictor.
std::vector<double> LogWeightsOf(const Unit& mixture, const Frame& frame);

// Subtracts the log of the sum of the exponentials and returns it, unless that is not finite.
double NormaliseLogs(std::span<double> logs);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_IMPUTING_STEP_CHAINS_H_
