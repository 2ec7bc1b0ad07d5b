// Draws the missing cells of a sequence in which some are the lags of later steps, for
// ConditionalSampler. Such a cell depends on the steps on both sides, through any family.
//
// It is a fully adapted particle filter (Pitt and Shephard, "Filtering via simulation: auxiliary
// particle filters", 1999). A particle is a state and the cells drawn so far. At each step the
// particles are resampled by the density of the step's known cells, and each then draws its state
// and the missing cells. One of the last particles is the result. The bias falls as 1 / kParticles.
#ifndef EMFOLD_WORKER_MODEL_IMPUTING_LAG_PARTICLES_H_
#define EMFOLD_WORKER_MODEL_IMPUTING_LAG_PARTICLES_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/functional/function_ref.h"
#include "worker/model/imputing/leaf_sampler.h"
#include "worker/model/imputing/step_states.h"

namespace emfold {

class LagParticles {
 public:
  // Draws the missing cells of one step under one state.
  using FillStep = absl::FunctionRef<void(const Unit& state, const Frame& step)>;

  // `steps` are those of one outermost sequence, and must hold no lists.
  LagParticles(const Model& model, const StepStates& states, CellWindow& window, const Frame& frame,
               Range steps);

  // Whether any lag is missing. If none is, the states can be drawn exactly without particles.
  bool AreNeeded() const;
  // `fill_step` must add to the same completion.
  void Fill(FillStep fill_step, Completion& completion);

 private:
  // A list of drawn cells, newest first. Particles with a common ancestor share its tail.
  struct History;
  struct Particle {
    int state = 0;
    std::shared_ptr<History> history;
  };

  bool LacksLag(int64_t step) const;
  bool LacksCell(int64_t step) const;
  DrawnCell CellOf(const Particle& particle, int input, int64_t step) const;
  void SetWindow(const Particle& particle, int64_t step);
  // For each particle and state: the log of the joint density of the state and the known cells.
  std::vector<std::vector<double>> Weigh(int64_t step);
  // Returns false if the step is impossible.
  bool Advance(int64_t step, FillStep fill_step, Completion& completion);

  const Model& model_;
  const StepStates& states_;
  CellWindow& window_;
  Frame frame_;
  Range steps_;
  // Those that the steps read.
  std::vector<int> inputs_;
  std::vector<Particle> particles_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_IMPUTING_LAG_PARTICLES_H_
