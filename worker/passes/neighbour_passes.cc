#include "worker/passes/neighbour_passes.h"

#include <algorithm>
#include <array>
#include <vector>

#include "worker/model/starts/component_survey.h"
#include "worker/model/starts/neighbour_assigner.h"
#include "worker/passes/model_passes.h"

namespace emfold {
namespace {

class SurveyPass final : public Pass {
 public:
  SurveyPass(OpenModel& open, const Command::SurveyComponents& command)
      : open_(open),
        coefficients_(open.Prepare(AsSpan(command.parameters()))),
        survey_(open.model(), command.rows()) {}

  int64_t size() const override { return survey_.size(); }

  absl::Status Run(Range observations, int thread, std::span<double> result) const override {
    Evaluator& evaluator = open_.EvaluatorOf(thread);
    for (const Range block : open_.bound().BlocksOf(observations)) {
      evaluator.Seek(block);
      if (open_.model().HasStates()) {
        OfferSteps(evaluator, result.data());
      } else {
        evaluator.Score(coefficients_.data());
        survey_.Offer(evaluator.block(), evaluator.weights(), evaluator.Posteriors(),
                      result.data());
      }
    }
    return absl::OkStatus();
  }

  void Combine(std::span<double> left, std::span<const double> right) const override {
    survey_.Merge(right.data(), left.data());
  }

 private:
  void OfferSteps(Evaluator& evaluator, double* sample) const {
    const std::unique_ptr<Decoder> decoder = evaluator.Decode(coefficients_.data(), {});
    std::array<double, kBlockRows> weights = {};
    while (const Decoder::Page* page = decoder->Previous()) {
      for (int t = 0; t < page->steps.real_rows; ++t)
        weights[t] = evaluator.WeightOfStep(page->steps, t);
      survey_.Offer(page->steps, weights, page->posteriors, sample);
    }
  }

  OpenModel& open_;
  AlignedVector<double> coefficients_;
  ComponentSurvey survey_;
};

// A neighbour's posteriors for one block at a time. Those of an hmm are rounded: a step belongs to
// its state on the likeliest path, and faintly to the best other, which takes over if that state is
// dropped.
class BlockPosteriors {
 public:
  BlockPosteriors(Evaluator& evaluator, const double* coefficients)
      : evaluator_(evaluator),
        coefficients_(coefficients),
        has_states_(evaluator.bound().model().HasStates()),
        states_(evaluator.bound().model().root().components()),
        page_(has_states_ ? states_ * kLineStride : 0) {}

  void Seek(Range observations) {
    evaluator_.Seek(observations);
    if (has_states_) {
      Decode();
    } else {
      evaluator_.Score(coefficients_);
      of_rows_ = evaluator_.Posteriors();
    }
  }

  // For the block itself or, if the neighbour is an hmm, for one of its pages.
  ConstTile Of(const Block& block) {
    if (!has_states_) return of_rows_;
    constexpr double kFaint = 1e-9;
    std::ranges::fill(page_, 0);
    const Tile posteriors = {.data = page_.data(), .lines = states_};
    for (int t = 0; t < block.real_rows; ++t) {
      const auto [state, runner_up] = steps_[block.offset - first_step_ + t];
      posteriors[runner_up][t] = kFaint;
      posteriors[state][t] = 1;
    }
    return posteriors;
  }

 private:
  struct Step {
    uint8_t state = 0;
    uint8_t runner_up = 0;
  };
  static_assert(sizeof(Step) == kBytesOfDecodedStep);

  static Step StepOf(const Decoder::Page& page, int t) {
    const int state = std::max(page.states[t], 0);
    int other = state;
    for (int k = 0; k < page.posteriors.lines; ++k) {
      if (k != state && (other == state || page.posteriors[k][t] > page.posteriors[other][t]))
        other = k;
    }
    return {.state = static_cast<uint8_t>(state), .runner_up = static_cast<uint8_t>(other)};
  }

  void Decode() {
    const Block& block = evaluator_.block();
    const auto& starts = block.inputs[0].levels[0]->starts;
    first_step_ = starts[block.offset];
    steps_.resize(starts[block.offset + block.real_rows] - first_step_);
    const std::unique_ptr<Decoder> decoder = evaluator_.Decode(coefficients_, {});
    while (const Decoder::Page* page = decoder->Previous()) {
      for (int t = 0; t < page->steps.real_rows; ++t)
        steps_[page->steps.offset - first_step_ + t] = StepOf(*page, t);
    }
  }

  Evaluator& evaluator_;
  const double* coefficients_;
  bool has_states_;
  int states_;
  ConstTile of_rows_;
  int64_t first_step_ = 0;
  std::vector<Step> steps_;
  std::vector<double> page_;
};

ComponentChange ChangeOf(const Command::AssignByNeighbour::Start& start) {
  if (start.has_dropped()) return {.dropped = start.dropped()};
  if (!start.has_cut()) return {};
  const Command::AssignByNeighbour::Cut& cut = start.cut();
  return {.cut = Cut{.component = cut.component(),
                     .centres = {cut.centres().begin(), cut.centres().end()},
                     .slopes = {cut.slopes().begin(), cut.slopes().end()},
                     .threshold = cut.threshold()}};
}

class NeighbourPass final : public Pass {
 public:
  NeighbourPass(OpenModel& open, OpenModel& neighbour, const Command::AssignByNeighbour& command)
      : open_(open),
        neighbour_(neighbour),
        command_(command),
        guess_(open.Prepare(AsSpan(command.guess()))),
        fitted_(neighbour.Prepare(AsSpan(command.parameters()))),
        coordinates_(neighbour.model()) {
    for (const auto& start : command.starts()) changes_.push_back(ChangeOf(start));
  }

  bool adds() const override { return true; }

  int64_t size() const override { return command_.starts_size() * stride(); }

  absl::Status Run(Range observations, int thread, std::span<double> result) const override {
    Evaluator& evaluator = open_.EvaluatorOf(thread);
    BlockPosteriors posteriors(neighbour_.EvaluatorOf(thread), fitted_.data());
    const auto posteriors_of = [&posteriors](const Block& block) { return posteriors.Of(block); };
    const NeighbourAssigner::Source source = {.root = neighbour_.model().root(),
                                              .coordinates = coordinates_,
                                              .inputs = neighbour_.bound().inputs(),
                                              .posteriors_of = posteriors_of};
    while (!observations.empty()) {
      // Either model may need the shorter block.
      const Range block = neighbour_.bound().FirstBlockOf(open_.bound().FirstBlockOf(observations));
      observations.begin = block.end;
      posteriors.Seek(block);
      evaluator.Seek(block);
      for (int s = 0; s < command_.starts_size(); ++s) {
        NeighbourAssigner assigner(
            open_.model().root(), source, changes_[s],
            RandomAssigner(KeyedRandom(command_.starts(s).random_key()), AsSpan(command_.rows())));
        evaluator.AccumulateAssigned(guess_.data(), assigner, &result[s * stride()]);
      }
    }
    return absl::OkStatus();
  }

 private:
  int64_t stride() const { return open_.model().sizes().statistics; }

  OpenModel& open_;
  OpenModel& neighbour_;
  const Command::AssignByNeighbour& command_;
  AlignedVector<double> guess_;
  AlignedVector<double> fitted_;
  RootCoordinates coordinates_;
  std::vector<ComponentChange> changes_;
};

}  // namespace

std::unique_ptr<Pass> MakeSurveyPass(OpenModel& neighbour,
                                     const Command::SurveyComponents& command) {
  return std::make_unique<SurveyPass>(neighbour, command);
}

std::unique_ptr<Pass> MakeNeighbourPass(OpenModel& open, OpenModel& neighbour,
                                        const Command::AssignByNeighbour& command) {
  return std::make_unique<NeighbourPass>(open, neighbour, command);
}

}  // namespace emfold
