#include "worker/model/combinators/sequence.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "worker/kernels/products.h"
#include "worker/model/node/generative.h"
#include "worker/model/node/latent.h"
#include "worker/model/node/node.h"
#include "worker/model/node/steps.h"

namespace emfold {
namespace {

class Sequence final : public Node, public Latent, public Generative {
 public:
  explicit Sequence(NodeConfig& config)
      : step_(config.Children(0, 1)),
        length_(config.spec().children_size() > 1 ? config.Children(1, 1) : nullptr) {}

  // A copy's line holds a page's scores, or its weights.
  Needs needs() const override { return {.statistics = 1, .scratch_lines = 1}; }

  // A sequence has no parameters of its own.
  void Prepare(const double* /*parameters*/, double* /*coefficients*/) const override {}

  void Score(const Frame& frame, Tile scores) const override {
    SumSteps(frame, scores, [this](const Frame& page) { ScorePage(page); });
    if (length_ != nullptr) length_->Score(frame, scores);
  }

  void Accumulate(const Frame& frame, ConstTile weights, const double* totals) const override {
    CountSequences(frame, totals);
    const auto rescore = [this](const Frame& page) { Rescore(page); };
    ForEachPage(frame, weights, rescore,
                [&](const Frame& page, ConstTile of_steps, const double* step_totals) {
                  step_->Accumulate(page, of_steps, step_totals);
                });
    if (length_ != nullptr) length_->Accumulate(frame, weights, totals);
  }

  void AccumulateAssigned(const Frame& frame, ConstTile weights, const double* totals,
                          Assigner& assigner) const override {
    CountSequences(frame, totals);
    const auto skip_scoring = [](const Frame& /*page*/) {};
    ForEachPage(frame, weights, skip_scoring,
                [&](const Frame& page, ConstTile of_steps, const double* step_totals) {
                  AccumulateAssignedIn(*step_, page, of_steps, step_totals, assigner);
                });
    if (length_ != nullptr) AccumulateAssignedIn(*length_, frame, weights, totals, assigner);
  }

  void AccumulateSplit(const Frame& frame, ConstTile weights, const double* totals,
                       const Split& split) const override {
    CountSequences(frame, totals);
    const auto rescore = [this](const Frame& page) { Rescore(page); };
    ForEachPage(frame, weights, rescore,
                [&](const Frame& page, ConstTile of_steps, const double* step_totals) {
                  AccumulateSplitIn(*step_, page, of_steps, step_totals, split);
                });
    if (length_ != nullptr) AccumulateSplitIn(*length_, frame, weights, totals, split);
  }

  void ScoreToImpute(const Frame& frame, Tile scores, Imputer& imputer) const override {
    SumSteps(frame, scores, [&](const Frame& page) { ScorePageToImpute(page, imputer); });
    if (length_ != nullptr) length_->generative().ScoreToImpute(frame, scores, imputer);
  }

  // A list that is missing stays so, and its length is therefore not imputed.
  void Impute(const Frame& frame, ConstTile weights, Imputer& imputer) const override {
    const auto rescore = [&](const Frame& page) {
      if (step_->place().remembers) ScorePageToImpute(page, imputer);
    };
    ForEachPage(frame, weights, rescore,
                [&](const Frame& page, ConstTile of_steps, const double* /*step_totals*/) {
                  step_->generative().Impute(page, of_steps, imputer);
                });
  }

  void Sample(int copy, Draw& draw) const override {
    auto length = static_cast<double>(draw.usual_length);
    if (length_ != nullptr) {
      length_->generative().Sample(copy, draw);
      length = draw.Recall(length_->place().first_input);
    }
    draw.ForEachStep(Input(), step_->place().end_input, length,
                     [&] { step_->generative().Sample(copy, draw); });
  }

 private:
  void CountSequences(const Frame& frame, const double* totals) const {
    for (int c = 0; c < place().copies; ++c) Statistics(frame)[c][kTotalWeight] += totals[c];
  }

  // Adds the log-densities of each sequence's steps to its score. score_page(page) writes those of
  // one page to the lines.
  template <typename ScoreSteps>
  void SumSteps(const Frame& frame, Tile scores, ScoreSteps score_page) const {
    const Steps steps(frame.block, place());
    const Tile lines = Lines(frame);
    for (int64_t page = 0; page < steps.pages(); ++page) {
      score_page(frame.With(steps.Page(page)));
      for (const Steps::Run& run : steps.RunsIn(page)) {
        for (int c = 0; c < scores.lines; ++c) {
          scores[c][run.sequence] += std::reduce(lines[c] + run.begin, lines[c] + run.end);
        }
      }
    }
  }

  // Calls visit(page, weights, totals), in which each step has the weight of its sequence. The
  // child's scratch holds one page, so rescore(page) comes first, to restore it.
  template <typename Restore, typename Visit>
  void ForEachPage(const Frame& frame, ConstTile weights, Restore rescore, Visit visit) const {
    const Steps steps(frame.block, place());
    const Tile lines = Lines(frame);
    std::vector<double> step_totals(lines.lines);
    for (int64_t page = 0; page < steps.pages(); ++page) {
      const Frame inner = frame.With(steps.Page(page));
      rescore(inner);
      steps.SpreadWeights(page, weights, lines);
      kernels::SumLines(lines, inner.block.rows, step_totals.data());
      visit(inner, lines, step_totals.data());
    }
  }

  void Rescore(const Frame& page) const {
    if (step_->place().remembers) ScorePage(page);
  }
  void ScorePage(const Frame& page) const { step_->Score(page, ClearLines(page)); }
  void ScorePageToImpute(const Frame& page, Imputer& imputer) const {
    step_->generative().ScoreToImpute(page, ClearLines(page), imputer);
  }

  Tile Lines(const Frame& frame) const { return place().scratch.In(frame.scratch); }
  Tile ClearLines(const Frame& page) const {
    const Tile lines = Lines(page);
    for (int c = 0; c < lines.lines; ++c) std::fill_n(lines[c], page.block.rows, 0.0);
    return lines;
  }

  const Node* step_;
  const Node* length_;
};

}  // namespace

Family SequenceFamily() {
  return {.name = "sequence",
          .kind = Family::Kind::kWrapper,
          .parameters = [](const v1::ModelSpec&) { return std::vector<ParameterInfo>(); },
          .make = Make<Sequence>,
          .settings = {kLengthSetting},
          .steps = Family::Steps::kInOrder};
}

}  // namespace emfold
