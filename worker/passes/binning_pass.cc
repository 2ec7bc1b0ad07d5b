#include "worker/passes/binning_pass.h"

#include <cmath>
#include <utility>

#include "proto/cpp/api/status.h"
#include "worker/passes/model_passes.h"

namespace emfold {
namespace {

// Smaller posteriors are skipped. Most rows belong to a few components, and their share in the
// others would not show in a plot.
constexpr double kMinPosterior = 1e-7;

// The parts to which one row belongs, with its weight in each.
using Memberships = std::vector<std::pair<int, double>>;

void ReadMemberships(ConstTile posteriors, int row, double weight, Memberships& memberships) {
  memberships.clear();
  for (int k = 0; k < posteriors.lines; ++k) {
    if (posteriors[k][row] > kMinPosterior)
      memberships.emplace_back(k, weight * posteriors[k][row]);
  }
}

class BinningPass final : public Pass {
 public:
  BinningPass(OpenModel& open, const Command::Bin& command, SeamTable seams)
      : open_(open), command_(command), seams_(seams), layouts_(LayOutBins(command)) {
    if (command.parts() > 1) coefficients_ = open.Prepare(AsSpan(command.parameters()));
  }

  int64_t size() const override { return layouts_.back().end(); }

  absl::Status Run(Range observations, int thread, std::span<double> result) const override {
    EMFOLD_RETURN_IF_ERROR(open_.bound().weights().CheckSigns(observations));
    Evaluator& evaluator = open_.EvaluatorOf(thread);
    for (const Range block : open_.bound().BlocksOf(observations)) {
      evaluator.Seek(block);
      if (command_.parts() > 1 && open_.model().HasStates()) {
        AddSteps(evaluator, result);
      } else {
        AddObservations(evaluator, result);
      }
    }
    return absl::OkStatus();
  }

 private:
  void AddObservations(Evaluator& evaluator, std::span<double> result) const {
    ConstTile posteriors;
    if (command_.parts() > 1) {
      evaluator.Score(coefficients_.data());
      posteriors = evaluator.Posteriors();
    }
    Memberships memberships;
    for (int i = 0; i < evaluator.block().real_rows; ++i) {
      const double weight = evaluator.weights()[i];
      ReadMemberships(posteriors, i, weight, memberships);
      if (command_.parts() == 1) memberships.emplace_back(0, weight);
      AddRow(evaluator.block(), i, memberships, result);
    }
  }

  void AddSteps(Evaluator& evaluator, std::span<double> result) const {
    evaluator.Join(seams_);
    const std::unique_ptr<Decoder> decoder =
        evaluator.Decode(coefficients_.data(), {.finds_path = false});
    Memberships memberships;
    while (const Decoder::Page* page = decoder->Previous()) {
      for (int t = 0; t < page->steps.real_rows; ++t) {
        ReadMemberships(page->posteriors, t, evaluator.WeightOfStep(page->steps, t), memberships);
        AddRow(page->steps, t, memberships, result);
      }
    }
  }

  void AddRow(const Block& block, int row, const Memberships& memberships,
              std::span<double> result) const {
    for (int j = 0; const Command::Bin::Column& column : command_.columns()) {
      const BinLayout& layout = layouts_[j++];
      const BoundInput& input = block.inputs[column.input()];
      const Range cells = block.CellsOf(column.input(), row);
      for (int64_t cell = cells.begin; cell < cells.end; ++cell) {
        if (input.IsMissing(cell)) continue;
        const bool is_label = input.codes != nullptr;
        const double distance = is_label ? 0 : input.numbers[cell] - column.low();
        const int slot = is_label ? column.bin_of_code(static_cast<int>(input.codes[cell]))
                                  : SlotOf(distance / column.width(), layout);
        for (const auto& [part, weight] : memberships) {
          result[layout.At(slot, part)] += weight;
          result[layout.At(layout.distances(), part)] += weight * distance;
        }
      }
    }
  }

  // The last bin includes its upper edge, and values that rounding puts just beyond it.
  static int SlotOf(double position, const BinLayout& layout) {
    if (position < 0) return layout.below();
    if (position < layout.bins) return static_cast<int>(position);
    return position <= layout.bins + 1e-9 ? layout.bins - 1 : layout.above();
  }

  OpenModel& open_;
  const Command::Bin& command_;
  SeamTable seams_;
  std::vector<BinLayout> layouts_;
  AlignedVector<double> coefficients_;
};

}  // namespace

std::vector<BinLayout> LayOutBins(const Command::Bin& command) {
  std::vector<BinLayout> layouts;
  for (const Command::Bin::Column& column : command.columns()) {
    layouts.push_back({.offset = layouts.empty() ? 0 : layouts.back().end(),
                       .bins = column.bins(),
                       .parts = command.parts()});
  }
  return layouts;
}

std::unique_ptr<Pass> MakeBinningPass(OpenModel& open, const Command::Bin& command,
                                      SeamTable seams) {
  return std::make_unique<BinningPass>(open, command, seams);
}

}  // namespace emfold
