#include "worker/passes/binning_pass.h"

#include <cmath>
#include <vector>

#include "proto/cpp/api/status.h"
#include "worker/passes/model_passes.h"

namespace emfold {
namespace {

// Smaller posteriors are skipped. Most rows belong to a few components, and their share in the
// others would not show in a plot.
constexpr double kMinPosterior = 1e-7;

// The parts to which each row of a block belongs, with its weight in each.
class Memberships {
 public:
  struct Share {
    int part;
    double weight;
  };

  void Clear() {
    shares_.clear();
    starts_.assign(1, 0);
  }

  // With no lines of posteriors, there is one part.
  void AddRow(ConstTile posteriors, int row, double weight) {
    for (int k = 0; k < posteriors.lines; ++k) {
      if (posteriors[k][row] > kMinPosterior)
        shares_.push_back({.part = k, .weight = weight * posteriors[k][row]});
    }
    if (posteriors.lines == 0) shares_.push_back({.part = 0, .weight = weight});
    starts_.push_back(shares_.size());
  }

  std::span<const Share> Of(int row) const {
    return {shares_.data() + starts_[row], shares_.data() + starts_[row + 1]};
  }

 private:
  std::vector<Share> shares_;
  std::vector<size_t> starts_;
};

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
    Memberships memberships;
    for (const Range block : open_.bound().BlocksOf(observations)) {
      evaluator.Seek(block);
      if (command_.parts() > 1 && open_.model().HasStates()) {
        AddSteps(evaluator, memberships, result);
      } else {
        AddObservations(evaluator, memberships, result);
      }
    }
    return absl::OkStatus();
  }

 private:
  void AddObservations(Evaluator& evaluator, Memberships& memberships,
                       std::span<double> result) const {
    ConstTile posteriors;
    if (command_.parts() > 1) {
      evaluator.Score(coefficients_.data());
      posteriors = evaluator.Posteriors();
    }
    memberships.Clear();
    for (int i = 0; const double weight : evaluator.weights())
      memberships.AddRow(posteriors, i++, weight);
    AddBlock(evaluator.block(), memberships, result);
  }

  void AddSteps(Evaluator& evaluator, Memberships& memberships, std::span<double> result) const {
    evaluator.Join(seams_);
    const std::unique_ptr<Decoder> decoder =
        evaluator.Decode(coefficients_.data(), {.finds_path = false});
    while (const Decoder::Page* page = decoder->Previous()) {
      memberships.Clear();
      for (int t = 0; t < page->steps.real_rows; ++t)
        memberships.AddRow(page->posteriors, t, evaluator.WeightOfStep(page->steps, t));
      AddBlock(page->steps, memberships, result);
    }
  }

  void AddBlock(const Block& block, const Memberships& memberships,
                std::span<double> result) const {
    for (int j = 0; const Command::Bin::Column& column : command_.columns())
      AddColumn(block, column, layouts_[j++], memberships, result);
  }

  static void AddColumn(const Block& block, const Command::Bin::Column& column, BinLayout layout,
                        const Memberships& memberships, std::span<double> result) {
    const BoundInput& input = block.inputs[column.input()];
    const bool is_label = input.codes != nullptr;
    const bool is_nested = block.IsNested(column.input());
    const double low = column.low();
    const double width = column.width();
    double* distances = &result[layout.At(layout.distances(), 0)];
    for (int row = 0; row < block.real_rows; ++row) {
      const Range cells = is_nested ? block.CellsOf(column.input(), row)
                                    : Range{.end = 1}.Shifted(block.offset + row);
      for (int64_t cell = cells.begin; cell < cells.end; ++cell) {
        if (input.IsMissing(cell)) continue;
        const double distance = is_label ? 0 : input.numbers[cell] - low;
        const int slot = is_label ? column.bin_of_code(static_cast<int>(input.codes[cell]))
                                  : SlotOf(distance / width, layout);
        double* weights = &result[layout.At(slot, 0)];
        for (const auto [part, weight] : memberships.Of(row)) {
          weights[part] += weight;
          distances[part] += weight * distance;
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
