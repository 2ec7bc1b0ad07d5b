#include "worker/passes/score_products_pass.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "worker/base/pausable_task.h"
#include "worker/kernels/softmax.h"
#include "worker/passes/model_passes.h"

namespace emfold {
namespace {

class ScoreProductsPass final : public Pass {
 public:
  ScoreProductsPass(OpenModel& open, const Command::ScoreProducts& command)
      : open_(open), command_(command) {
    for (const Command::Evaluations::Evaluation& point : command.points())
      coefficients_.push_back(open.Prepare(AsSpan(point.parameters())));
  }

  bool adds() const override { return true; }

  int64_t size() const override { return int64_t{scores()} * (scores() + 1) / 2; }

  absl::Status Run(Range observations, int thread, std::span<double> result) const override {
    Evaluator& evaluator = open_.EvaluatorOf(thread);
    AlignedVector<double> lines(static_cast<size_t>(scores()) * kBlockRows);
    const Tile tile = {.data = lines.data(), .lines = scores(), .stride = kBlockRows};
    for (const Range block : open_.bound().BlocksOf(observations)) {
      evaluator.Seek(block);
      WriteScores(evaluator, tile);
      size_t at = 0;
      for (int j = 0; j < scores(); ++j) {
        for (int k = 0; k <= j; ++k)
          result[at++] += kernels::WeightedSum(tile[j], tile[k], evaluator.block().rows);
      }
    }
    return absl::OkStatus();
  }

 private:
  int scores() const { return command_.steps_size(); }

  // Line j gets sqrt(w_i) s_ij for each observation i of the block, and then zeros.
  void WriteScores(Evaluator& evaluator, Tile tile) const {
    const std::span<const double> first = evaluator.Score(coefficients_[0].data());
    const std::vector<double> at_centre(first.begin(), first.end());
    std::vector<double> roots(evaluator.weights().begin(), evaluator.weights().end());
    if (!command_.squares_weights()) {
      for (double& root : roots) root = std::sqrt(root);
    }
    for (int j = 0; j < scores(); ++j) {
      PausableTask::PausePoint();
      const std::span<const double> moved = evaluator.Score(coefficients_[j + 1].data());
      const double per_step = 1 / command_.steps(j);
      std::fill_n(tile[j], evaluator.block().rows, 0.0);
      for (size_t i = 0; i < roots.size(); ++i) {
        // A row of weight 0 may have any log-density.
        if (roots[i] > 0) tile[j][i] = roots[i] * (moved[i] - at_centre[i]) * per_step;
      }
    }
  }

  OpenModel& open_;
  const Command::ScoreProducts& command_;
  std::vector<AlignedVector<double>> coefficients_;
};

}  // namespace

std::unique_ptr<Pass> MakeScoreProductsPass(OpenModel& open,
                                            const Command::ScoreProducts& command) {
  return std::make_unique<ScoreProductsPass>(open, command);
}

}  // namespace emfold
