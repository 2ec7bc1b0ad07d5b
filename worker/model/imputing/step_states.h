// The states of one `hmm`, with their initial and transition probabilities, for the results that
// follow a chain themselves: forecasts and expected cells. A `sequence` is a chain of one state.
// With predictors x, the chain enters a step with
//
//   A_ij proportional to exp(intercept_ij + the sum over terms p of x_p coefficients_pij).
#ifndef EMFOLD_WORKER_MODEL_IMPUTING_STEP_STATES_H_
#define EMFOLD_WORKER_MODEL_IMPUTING_STEP_STATES_H_

#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "worker/model/compiled/model.h"
#include "worker/model/node/covariate_reader.h"

namespace emfold {

// Finds the children of a model's units.
class UnitTree {
 public:
  explicit UnitTree(const Model& model);

  const Unit& root() const { return *root_; }
  const Unit& ChildOf(const Unit& unit, int k) const {
    return *unit_of_.at(&unit.spec->children(k));
  }

 private:
  absl::flat_hash_map<const v1::ModelSpec*, const Unit*> unit_of_;
  const Unit* root_;
};

class StepStates {
 public:
  // `parameters` is the whole model's array, which must outlive it.
  StepStates(const UnitTree& tree, const Unit& unit, const double* parameters);

  const Unit& unit() const { return *unit_; }
  int size() const { return static_cast<int>(states_.size()); }
  // The distribution of a step in this state.
  const Unit& operator[](int state) const { return *states_[state]; }
  std::span<const double> initial() const { return initial_; }

  // The transitions into a step, in row-major order: the Draw's current step, or a row of a page.
  // They are NaN if a predictor is missing.
  std::vector<double> TransitionsInto(Draw& draw) const;
  std::vector<double> TransitionsInto(const Block& page, int step) const;

 private:
  std::vector<double> TransitionsGiven(const std::vector<TermValue>& terms) const;

  const Unit* unit_;
  const double* parameters_;
  CovariateReader reader_;
  std::vector<const Unit*> states_;
  std::vector<double> initial_ = {1};
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_IMPUTING_STEP_STATES_H_
