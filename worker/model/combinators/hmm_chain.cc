#include "worker/model/combinators/hmm_chain.h"

#include <algorithm>
#include <functional>

#include "proto/cpp/api/status.h"
#include "worker/kernels/products.h"
#include "worker/model/hidden/stationary.h"
#include "worker/model/node/family.h"
#include "worker/model/node/predictors.h"
#include "worker/model/node/simplex.h"

namespace emfold {
namespace {

enum ParameterIndex : uint8_t { kInitial, kTransitions };

WeightsLayout LayoutOfTransitions(int states) {
  return {.parameter = kTransitions,
          .position = states,
          .sets = states,
          .outcomes = states,
          .first_count = Node::kComponentWeights + (2 * int64_t{states}),
          .coefficients = Chain::Length(states),
          .name = "the transitions"};
}

}  // namespace

std::vector<ParameterInfo> ChainParameters(const v1::ModelSpec& spec) {
  const int states = ComponentCount(spec);
  return WithPredictorsOfWeights(spec, {{.name = "initial",
                                         .shape = {states},
                                         .role = ParameterRole::kInitial,
                                         .domain = Domain::kSimplex,
                                         .is_derived = StartsStationary(spec),
                                         .component_axes = 1},
                                        {.name = "transitions",
                                         .shape = {states, states},
                                         .role = ParameterRole::kTransitions,
                                         .domain = Domain::kSimplex,
                                         .component_axes = 2}});
}

absl::Status CheckChain(const v1::ModelSpec& spec) {
  EMFOLD_RETURN_IF_ERROR(CheckAveragesOfWeights(spec, "transitions"));
  const v1::Parameter* transitions = FindParameter(spec, "transitions");
  const int states = ComponentCount(spec);
  // A value of the wrong shape gets its own error later.
  if (StartsStationary(spec) && transitions != nullptr &&
      transitions->values_size() == int64_t{states} * states &&
      !IsIrreducible(states, transitions->values().data())) {
    return BadInput(
        "initial=stationary needs every state to be reachable from every other, which the zeros in "
        "transitions prevent; change them, or leave out initial=stationary");
  }
  return absl::OkStatus();
}

HmmChain::HmmChain(const v1::ModelSpec& spec)
    : WeightedNode(spec, LayoutOfTransitions(ComponentCount(spec))),
      size_(ComponentCount(spec)),
      is_stationary_(StartsStationary(spec)),
      logits_(dynamic_cast<const LogitWeights*>(&outcome_weights())) {}

Node::Needs HmmChain::AddNeedsOfChain(Needs needs) const {
  needs.coefficients = Chain::Length(size_);
  needs.statistics = first_transition() + (int64_t{size_} * size_);
  needs.scratch_lines += transition_lines();
  needs.temporary_lines = size_;
  return outcome_weights().AddNeeds(needs);
}

std::vector<double> HmmChain::InitialOf(const double* parameters) const {
  if (is_stationary_) return StationaryDistribution(size_, parameters + size_);
  return {parameters, parameters + size_};
}

// The Chain is the prepared form of constant transitions.
void HmmChain::Prepare(const double* parameters, double* coefficients) const {
  Chain::Prepare(InitialOf(parameters), parameters + size_, coefficients);
  if (logits_ != nullptr) logits_->Prepare(parameters, coefficients);
}

void HmmChain::Guess(const DataProfile& data_profile, double* parameters) const {
  std::fill_n(parameters, size_, 1.0 / size_);
  outcome_weights().Guess(data_profile, parameters);
}

bool HmmChain::Update(const UpdateGroup& group) const {
  if (is_stationary_) {
    UpdateStationaryChain(group, {.initial = kInitial,
                                  .transitions = kTransitions,
                                  .states = size_,
                                  .first_count = first_initial()});
    return false;
  }
  UpdateSimplex(group, {.parameter = kInitial, .size = size_, .first_count = first_initial()});
  return outcome_weights().Update(group);
}

void HmmChain::Gradient(const double* statistics, const double* parameters,
                        double* gradient) const {
  if (is_stationary_) {
    StationaryChainGradient(parameters, size_, statistics + first_initial(), gradient);
    return;
  }
  SimplexGradient(parameters, size_, statistics + first_initial(), gradient);
  outcome_weights().Gradient(statistics, parameters, gradient);
}

void HmmChain::ExpectStatistics(const double* parameters, double* statistics) const {
  ExpectCounts(InitialOf(parameters).data(), size_, statistics + first_initial());
  outcome_weights().ExpectStatistics(parameters, statistics);
}

// Extrapolation moves the transitions alone.
void HmmChain::Confine(const Member& member) const {
  std::ranges::copy(InitialOf(member.parameters), member.parameters);
}

Tile HmmChain::TransitionLines(const Frame& page) const {
  const Tile scratch = {.data = page.scratch + place().scratch.offset};
  return scratch.Lines((size_ + 1) * place().copies, transition_lines() * place().copies);
}

ConstTile HmmChain::TransitionsOf(const Frame& page) const {
  if (logits_ != nullptr) logits_->WriteProbabilities(page, TransitionLines(page));
  return TransitionLines(page);
}

std::vector<double> HmmChain::CountStates(const Frame& page, std::span<const Steps::Run> runs,
                                          ConstTile lines) const {
  std::vector<double> totals(lines.lines);
  kernels::SumLines(lines, page.block.rows, totals.data());
  for (int line = 0; line < lines.lines; ++line) {
    double* statistics = Statistics(page)[line % place().copies];
    const int state = line / place().copies;
    statistics[kComponentWeights + state] += totals[line];
    for (const Steps::Run& run : runs)
      statistics[first_initial() + state] += run.opens ? lines[line][run.begin] : 0;
  }
  return totals;
}

void HmmChain::CountMoves(const Frame& page, int copy, const double* weights,
                          Trellis& trellis) const {
  if (logits_ == nullptr) return;
  const Tile counts = {.data = Statistics(page)[copy] + first_transition(), .stride = size_};
  std::vector<double> totals(size_);
  const auto write_moves = [&](int from, Tile moves) {
    trellis.Moves(copy, weights, from, moves);
    kernels::SumLines(moves, page.block.rows, totals.data());
    for (size_t to = 0; to < totals.size(); ++to) counts[from][to] += totals[to];
  };
  const auto write_transitions = [&](int from, Tile lines) {
    trellis.Transitions(copy, from, lines);
  };
  logits_->AccumulateSets(page, copy, write_moves, LogitWeights::WriteSet(write_transitions));
}

void HmmChain::CountTransitions(const Frame& frame, Trellis& trellis) const {
  for (int c = 0; logits_ == nullptr && c < place().copies; ++c)
    trellis.AddTransitions(c, Statistics(frame)[c] + first_transition());
}

void HmmChain::CountNeighbours(const Frame& page, int copy, std::span<const Steps::Run> runs,
                               ConstTile shares, const double* weights, double* carried) const {
  const int rows = page.block.rows;
  // The logits need the temporary lines for themselves.
  const Tile before = (logits_ == nullptr ? page.temporary : TransitionLines(page)).Lines(0, size_);
  for (int k = 0; k < size_; ++k) {
    before[k][0] = carried[k];
    std::transform(shares[k], shares[k] + rows, weights, before[k] + 1, std::multiplies());
    carried[k] = before[k][page.block.real_rows];
    for (const Steps::Run& run : runs) {
      if (run.opens) before[k][run.begin] = 0;
    }
  }
  Steps::ClearGaps(runs, rows, before);
  kernels::AccumulateDots(
      shares, rows, before,
      {.data = Statistics(page)[copy] + first_transition(), .lines = size_, .stride = size_});
  if (logits_ == nullptr) return;
  logits_->AccumulateSets(page, copy, [&](int from, Tile moves) {
    for (int k = 0; k < size_; ++k)
      std::transform(shares[k], shares[k] + rows, before[from], moves[k], std::multiplies());
  });
}

// The chain starts after the lags. Its first state also draws the steps before that.
std::optional<int> HmmChain::DrawState(int copy, int before, Draw& draw) const {
  if (draw.step() > place().lags) return outcome_weights().Sample(copy, before, draw);
  if (logits_ != nullptr) logits_->DrawTerms(copy, draw);
  if (draw.step() > 0) return before;
  return DrawIndex(InitialOf(Parameters(draw, copy)), draw.random);
}

}  // namespace emfold
