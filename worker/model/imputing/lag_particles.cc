#include "worker/model/imputing/lag_particles.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "worker/base/pausable_task.h"
#include "worker/model/estep/working_memory.h"
#include "worker/model/imputing/random_choices.h"
#include "worker/model/imputing/step_chains.h"

namespace emfold {
namespace {

// Systematic resampling: returns each new particle's parent. The weights' exponentials add up to 1.
std::vector<size_t> Resample(const std::vector<double>& log_weights, KeyedRandom& random) {
  const auto count = static_cast<double>(log_weights.size());
  std::vector<size_t> parents;
  double due = random.Uniform();
  for (size_t n = 0; n < log_weights.size(); ++n) {
    due += count * std::exp(log_weights[n]);
    parents.insert(parents.end(), static_cast<size_t>(due), n);
    due -= std::floor(due);
  }
  return parents;
}

}  // namespace

struct LagParticles::History {
  History(const FilledCell& cell, std::shared_ptr<History> rest)
      : filled(cell), earlier(std::move(rest)) {}
  History(const History&) = delete;
  History& operator=(const History&) = delete;
  // Freeing a long list by recursion would overflow the stack.
  ~History() {
    while (earlier.use_count() == 1) earlier = std::move(earlier->earlier);
  }

  FilledCell filled;
  std::shared_ptr<History> earlier;
};

LagParticles::LagParticles(const Model& model, const StepStates& states, CellWindow& window,
                           const Frame& frame, Range steps)
    : model_(model), states_(states), window_(window), frame_(frame), steps_(steps) {
  const int end = states[states.size() - 1].node->place().end_input;
  for (int input = states[0].node->place().first_input; input < end; ++input)
    inputs_.push_back(input);
}

bool LagParticles::AreNeeded() const {
  for (int64_t step = steps_.begin; step < steps_.end; ++step) {
    if (LacksLag(step)) return true;
  }
  return false;
}

bool LagParticles::LacksLag(int64_t step) const {
  return std::ranges::any_of(inputs_, [&](int input) {
    const int lag = model_.inputs()[input].covariate.lag;
    return lag > 0 && step - lag >= steps_.begin &&
           frame_.block.inputs[input].IsMissing(step - lag);
  });
}

bool LagParticles::LacksCell(int64_t step) const {
  return std::ranges::any_of(inputs_, [&](int input) {
    return !model_.inputs()[input].is_predictor && frame_.block.inputs[input].IsMissing(step);
  });
}

void LagParticles::Fill(FillStep fill_step, Completion& completion) {
  particles_.assign(kParticles, Particle());
  for (int64_t step = steps_.begin; step < steps_.end; ++step) {
    PausableTask::PausePoint();
    if (states_.size() == 1 && !LacksLag(step) && !LacksCell(step)) continue;
    if (!Advance(step, fill_step, completion)) return;
  }
  const Particle& chosen = particles_[completion.random() % particles_.size()];
  for (const History* each = chosen.history.get(); each != nullptr; each = each->earlier.get())
    completion.cells.push_back(each->filled);
}

DrawnCell LagParticles::CellOf(const Particle& particle, int input, int64_t step) const {
  const int64_t cell = step - model_.inputs()[input].covariate.lag;
  if (cell < steps_.begin) return {};
  const BoundInput& column = frame_.block.inputs[input];
  for (const History* each = particle.history.get(); each != nullptr && each->filled.cell >= cell;
       each = each->earlier.get()) {
    const FilledCell& filled = each->filled;
    if (filled.cell == cell && frame_.block.inputs[filled.input].source == column.source)
      return filled.value;
  }
  return ReadCell(model_.inputs()[input], column, cell);
}

void LagParticles::SetWindow(const Particle& particle, int64_t step) {
  for (const int input : inputs_) window_.Set(input, CellOf(particle, input, step));
}

std::vector<std::vector<double>> LagParticles::Weigh(int64_t step) {
  // The steps before this one are only predictors, and are not scored.
  const int64_t first = steps_.begin + states_.unit().node->place().lags;
  const Block block = {.inputs = frame_.block.inputs, .offset = step, .level = 1};
  const std::vector<double> transitions = states_.TransitionsInto(block, 0);
  const bool differs_by_particle = LacksLag(step);
  const auto size = static_cast<size_t>(states_.size());
  std::vector<double> emitted(size);
  std::vector<std::vector<double>> joint;
  for (const Particle& particle : particles_) {
    if (step >= first && (joint.empty() || differs_by_particle)) {
      SetWindow(particle, step);
      for (int k = 0; k < states_.size(); ++k) emitted[k] = window_.LogDensity(states_[k], frame_);
    }
    const double* prior =
        step > first ? &transitions[particle.state * size] : states_.initial().data();
    std::vector<double>& logs = joint.emplace_back(emitted);
    for (size_t k = 0; k < size; ++k) logs[k] += std::log(prior[k]);
  }
  return joint;
}

bool LagParticles::Advance(int64_t step, FillStep fill_step, Completion& completion) {
  std::vector<std::vector<double>> joint = Weigh(step);
  std::vector<double> log_weights;
  log_weights.reserve(joint.size());
  for (std::vector<double>& logs : joint) log_weights.push_back(NormaliseLogs(logs));
  if (!std::isfinite(NormaliseLogs(log_weights))) return false;

  const bool lacks_cell = LacksCell(step);
  const size_t settled = completion.cells.size();
  std::vector<Particle> children;
  for (const size_t parent : Resample(log_weights, completion.random)) {
    Particle& child = children.emplace_back(particles_[parent]);
    child.state = DrawFromLogs(joint[parent], completion.random).value_or(0);
    if (!lacks_cell) continue;
    SetWindow(child, step);
    const Unit& state = states_[child.state];
    fill_step(state, window_.FrameFor(state, frame_));
    completion.MoveTo(settled, step);
    for (size_t n = settled; n < completion.cells.size(); ++n)
      child.history = std::make_shared<History>(completion.cells[n], std::move(child.history));
    completion.cells.resize(settled);
  }
  particles_ = std::move(children);
  return true;
}

}  // namespace emfold
