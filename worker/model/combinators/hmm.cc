#include "worker/model/combinators/hmm.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "worker/model/combinators/components.h"
#include "worker/model/combinators/hmm_chain.h"
#include "worker/model/hidden/crossing.h"
#include "worker/model/hidden/hmm_decoder.h"
#include "worker/model/hidden/trellis.h"
#include "worker/model/node/decoder.h"

namespace emfold {
namespace {

class Hmm final : public HmmChain,
                  public Latent,
                  public Decodable,
                  public Generative,
                  private WorkspaceFactory {
 public:
  explicit Hmm(NodeConfig& config) : HmmChain(config.spec()), states_(*this, config) {}

  // Each state has a line for a page's log-densities, or its weights. A start needs one more.
  // Decoding keeps a checkpoint of Viterbi's recursion before each page.
  Needs needs() const override {
    return AddNeedsOfChain({.components = size(),
                            .scratch_lines = size() + 1,
                            .values_per_decoded_page = size(),
                            .workspace = this});
  }

  void Score(const Frame& frame, Tile scores) const override {
    const auto emit = [&](const Block& page) { return ScoreStates(frame.With(page)); };
    Forward(frame, emit, scores);
  }

  void Accumulate(const Frame& frame, ConstTile weights, const double* totals) const override {
    CountSequences(frame, totals);
    const auto emit = [&](const Block& page) { return ScoreStates(frame.With(page)); };
    ForEachPageBackwards(frame, emit, [&](const Frame& page, const std::vector<Steps::Run>& runs) {
      SmoothAndCount(page, weights);
      states_.Accumulate(page, Lines(page), CountStates(page, runs, Lines(page)).data());
    });
    CountTransitions(frame, TrellisIn(frame));
  }

  void AccumulateAssigned(const Frame& frame, ConstTile weights, const double* totals,
                          Assigner& assigner) const override {
    CountSequences(frame, totals);
    const Steps steps(frame.block, place());
    const Tile shares = Lines(frame);
    const Tile step_weights = shares.Lines(shares.lines, weights.lines);
    std::vector<double> earlier(shares.lines);
    for (int64_t number = 0; number < steps.pages(); ++number) {
      const Frame page = frame.With(steps.Page(number));
      steps.SpreadWeights(number, weights, step_weights);
      if (!states_.Assign(page, step_weights, assigner, shares)) continue;
      const std::vector<Steps::Run> runs = steps.RunsIn(number);
      for (int c = 0; c < weights.lines; ++c) {
        const Tile own = states_.OfCopy(shares, c);
        CountNeighbours(page, c, runs, own, step_weights[c],
                        &earlier[static_cast<size_t>(c) * size()]);
        for (int k = 0; k < own.lines; ++k)
          std::transform(own[k], own[k] + page.block.rows, step_weights[c], own[k],
                         std::multiplies());
      }
      states_.AccumulateAssigned(page, shares, CountStates(page, runs, Lines(page)).data(),
                                 assigner);
    }
  }

  void AccumulateSplit(const Frame& frame, ConstTile weights, const double* totals,
                       const Split& split) const override {
    CountSequences(frame, totals);
    const auto emit = [&](const Block& page) { return ScoreStates(frame.With(page)); };
    ForEachPageBackwards(frame, emit, [&](const Frame& page, const std::vector<Steps::Run>& runs) {
      SmoothAndCount(page, weights);
      states_.ApplySplit(split, page.block.rows, Lines(page));
      states_.AccumulateSplit(page, Lines(page), CountStates(page, runs, Lines(page)).data(),
                              split);
    });
    CountTransitions(frame, TrellisIn(frame));
  }

  void ScoreToImpute(const Frame& frame, Tile scores, Imputer& imputer) const override {
    const auto emit = [&](const Block& page) {
      return ScoreStatesToImpute(frame.With(page), imputer);
    };
    Forward(frame, emit, scores);
  }

  void Impute(const Frame& frame, ConstTile weights, Imputer& imputer) const override {
    const bool filters = imputer.filters() && place().depth == 0;
    const auto emit = [&](const Block& page) {
      return ScoreStatesToImpute(frame.With(page), imputer);
    };
    ForEachPageBackwards(frame, emit, [&](const Frame& page, const std::vector<Steps::Run>& runs) {
      if (filters) {
        WriteFiltered(page, runs);
      } else {
        WriteSmoothed(page, weights);
      }
      states_.Impute(page, Lines(page), imputer);
    });
  }

  std::unique_ptr<Decoder> Decode(const Frame& frame, Decoder::Options options) const override {
    const auto emit = [this, frame](const Block& page) { return ScoreStates(frame.With(page)); };
    return MakeHmmDecoder(StepsIn(frame), Chain::In(size(), Coefficients(frame)[0]), emit, options,
                          TrellisIn(frame));
  }

  Transfer Cross(const Frame& frame, Transfer::Kind kind, Segment segment) const override {
    const auto emit = [&](const Block& page) { return ScoreStates(frame.With(page)); };
    return CrossSegment(Steps(frame.block, place()), segment,
                        Chain::In(size(), Coefficients(frame)[0]), transition_lines(), emit, kind);
  }

  void Sample(int copy, Draw& draw) const override {
    int state = 0;
    draw.ForEachStep(Input(), place().end_input, static_cast<double>(draw.usual_length), [&] {
      const std::optional<int> next = DrawState(copy, state, draw);
      if (!next) return;
      state = *next;
      states_.Sample(state, copy, draw);
    });
  }

 private:
  std::unique_ptr<Workspace> MakeWorkspace(int64_t cache_bytes) const override {
    return std::make_unique<Trellis>(ShapeOfTrellis(), cache_bytes);
  }
  int64_t WorkspaceBytes(int64_t steps, int64_t cache_bytes) const override {
    return Trellis(ShapeOfTrellis(), cache_bytes).Bytes(steps);
  }
  Trellis::Shape ShapeOfTrellis() const {
    return {.states = size(), .copies = place().copies, .transition_lines = transition_lines()};
  }

  // The frame's seam is for the root alone.
  static Seam SeamIn(const Frame& frame) { return frame.block.level == 0 ? frame.seam : Seam(); }
  Steps StepsIn(const Frame& frame) const { return {frame.block, place(), SeamIn(frame)}; }

  Tile Lines(const Frame& frame) const {
    return {.data = frame.scratch + place().scratch.offset, .lines = states_.lines()};
  }

  Trellis& TrellisIn(const Frame& frame) const {
    return static_cast<Trellis&>(*frame.workspaces[place().index]);
  }

  Tile ClearLines(const Frame& page) const {
    const Tile lines = Lines(page);
    for (int line = 0; line < lines.lines; ++line) std::fill_n(lines[line], page.block.rows, 0.0);
    return lines;
  }

  Emission ScoreStates(const Frame& page) const {
    states_.Score(page, ClearLines(page));
    return {.log_densities = Lines(page), .transitions = TransitionsOf(page)};
  }

  Emission ScoreStatesToImpute(const Frame& page, Imputer& imputer) const {
    states_.ScoreToImpute(page, ClearLines(page), imputer);
    return {.log_densities = Lines(page), .transitions = TransitionsOf(page)};
  }

  void Forward(const Frame& frame, Emit emit, Tile scores) const {
    std::vector<Chain> chains;
    chains.reserve(scores.lines);
    for (int c = 0; c < scores.lines; ++c)
      chains.push_back(Chain::In(size(), Coefficients(frame)[c]));
    TrellisIn(frame).Forward(StepsIn(frame), std::move(chains), emit, scores);
  }

  // After Forward with the same `emit`: selects each page of the trellis, from the last to the
  // first, and calls visit(page, runs). A page is scored again if the states need their scratch to
  // match it.
  template <typename Visit>
  void ForEachPageBackwards(const Frame& frame, Emit emit, Visit visit) const {
    const Steps steps = StepsIn(frame);
    for (int64_t page = steps.pages() - 1; page >= 0; --page) {
      if (!TrellisIn(frame).SelectPage(page, emit) && states_.remember()) emit(steps.Page(page));
      visit(frame.With(steps.Page(page)), steps.RunsIn(page));
    }
  }

  // Fills each state's line with its posteriors given the whole sequence, times the sequence's
  // weight.
  void WriteSmoothed(const Frame& page, ConstTile weights) const {
    for (int c = 0; c < weights.lines; ++c)
      TrellisIn(page).Smooth(c, weights[c], states_.OfCopy(Lines(page), c));
  }

  // The same, and counts the moves between the states.
  void SmoothAndCount(const Frame& page, ConstTile weights) const {
    for (int c = 0; c < weights.lines; ++c) {
      TrellisIn(page).Smooth(c, weights[c], states_.OfCopy(Lines(page), c));
      CountMoves(page, c, weights[c], TrellisIn(page));
    }
  }

  // The posteriors given only the steps so far, for a node of one copy.
  void WriteFiltered(const Frame& page, const std::vector<Steps::Run>& runs) const {
    const Trellis& trellis = TrellisIn(page);
    const Tile posteriors = ClearLines(page);
    for (const Steps::Run& run : runs) {
      for (int t = run.begin; t < run.end; ++t) {
        if (!std::isfinite(trellis.LogDensity(0, t))) continue;
        for (int k = 0; k < posteriors.lines; ++k) posteriors[k][t] = trellis.Filtered(0, t, k);
      }
    }
  }

  void CountSequences(const Frame& frame, const double* totals) const {
    if (!SeamIn(frame).before.empty()) return;
    for (int c = 0; c < place().copies; ++c) Statistics(frame)[c][kTotalWeight] += totals[c];
  }

  Components states_;
};

}  // namespace

Family HmmFamily() {
  return {.name = "hmm",
          .kind = Family::Kind::kChoice,
          .parameters = ChainParameters,
          .make = Make<Hmm>,
          .settings = {kGivenSetting, kInitialSetting},
          .check = CheckChain,
          .steps = Family::Steps::kInOrder,
          .support = "a path of states whose probability is above 0",
          .advice_on_size = "use fewer states"};
}

}  // namespace emfold
