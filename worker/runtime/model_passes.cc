#include "worker/runtime/model_passes.h"

#include <cmath>
#include <optional>
#include <vector>

#include "proto/support/status.h"
#include "worker/model/assigners.h"
#include "worker/model/blame.h"

namespace emfold {
namespace {

class ExpectationPass final : public Pass {
 public:
  ExpectationPass(OpenModel& open, const Command::Parameters& command) : open_(open) {
    const int64_t size = open.model().sizes().parameters;
    for (int m = 0; m < command.models(); ++m) {
      coefficients_.push_back(
          open.model().Prepare(AsSpan(command.values()).subspan(m * size, size)));
    }
  }

  int64_t size() const override { return std::ssize(coefficients_) * stride(); }

  absl::Status Run(Range observations, int thread, std::span<double> result) const override {
    Evaluator& evaluator = open_.EvaluatorOf(thread);
    for (const Range block : open_.bound().BlocksOf(observations)) {
      evaluator.Seek(block);
      for (double* sums = result.data(); const std::vector<double>& coefficients : coefficients_) {
        const std::span<const double> log_densities = evaluator.Score(coefficients.data());
        const double log_likelihood = evaluator.LogLikelihood();
        if (!std::isfinite(log_likelihood)) return ExplainImpossible(evaluator, log_densities);
        sums[0] += log_likelihood;
        evaluator.Accumulate(sums + 1);
        sums += stride();
      }
    }
    return absl::OkStatus();
  }

 private:
  int64_t stride() const { return 1 + open_.model().sizes().statistics; }

  OpenModel& open_;
  std::vector<std::vector<double>> coefficients_;
};

class AssignmentPass final : public Pass {
 public:
  AssignmentPass(OpenModel& open, const Command::Assign& command)
      : open_(open),
        command_(command),
        coefficients_(open.model().Prepare(AsSpan(command.guess()))),
        stride_(command.has_search() ? open.seed_layout().candidates_size()
                                     : open.model().sizes().statistics) {}

  int64_t size() const override { return command_.starts_size() * stride_; }

  absl::Status Run(Range observations, int thread, std::span<double> result) const override {
    Evaluator& evaluator = open_.EvaluatorOf(thread);
    // Nodes beside a mixture still accumulate while its seeds are sought.
    std::vector<double> unwanted(command_.has_search() ? open_.model().sizes().statistics : 0);
    for (const Range block : open_.bound().BlocksOf(observations)) {
      evaluator.Seek(block);
      for (int s = 0; s < command_.starts_size(); ++s) {
        const std::span<double> own = result.subspan(s * stride_, stride_);
        evaluator.AccumulateAssigned(coefficients_.data(), *MakeAssigner(command_.starts(s), own),
                                     command_.has_search() ? unwanted.data() : own.data());
      }
    }
    return absl::OkStatus();
  }

  void Combine(std::span<double> left, std::span<const double> right) const override {
    if (!command_.has_search()) {
      Pass::Combine(left, right);
      return;
    }
    for (int64_t first = 0; first < size(); first += stride_) {
      open_.seed_layout().KeepBest(left.subspan(first), right.subspan(first));
    }
  }

 private:
  std::unique_ptr<Assigner> MakeAssigner(const Command::Assign::Start& start,
                                         std::span<double> result) const {
    const KeyedRandom random(start.random_key());
    if (start.kind() == v1::FitOptions::INIT_UNSPECIFIED) return std::make_unique<EvenAssigner>();
    if (start.kind() == v1::FitOptions::INIT_RANDOM_RESPONSIBILITIES) {
      return std::make_unique<RandomAssigner>(
          random, std::span(command_.rows().data(), command_.rows_size()));
    }
    std::optional<NearestSeedAssigner::Search> search;
    if (command_.has_search()) {
      search = {.step = {.depth = command_.search().depth(), .seed = command_.search().seed()},
                .random = random,
                .favours_far_rows = start.kind() == v1::FitOptions::INIT_KMEANS_PLUS_PLUS,
                .candidates = result};
    }
    const Coordinates::Scales scales = {.means = AsSpan(command_.means()),
                                        .variances = AsSpan(command_.variances())};
    return std::make_unique<NearestSeedAssigner>(open_.seed_layout(), scales, AsSpan(start.seeds()),
                                                 search);
  }

  OpenModel& open_;
  const Command::Assign& command_;
  std::vector<double> coefficients_;
  int64_t stride_;
};

class ScoringPass final : public Pass {
 public:
  ScoringPass(OpenModel& open, const Command::Parameters& command)
      : open_(open), coefficients_(open.model().Prepare(AsSpan(command.values()))) {}

  int64_t size() const override { return kScoreTotals; }

  absl::Status Run(Range observations, int thread, std::span<double> totals) const override {
    EMFOLD_RETURN_IF_ERROR(open_.bound().weights().CheckSigns(observations));
    Evaluator& evaluator = open_.EvaluatorOf(thread);
    for (const Range block : open_.bound().BlocksOf(observations)) {
      evaluator.Seek(block);
      const std::span<const double> log_densities = evaluator.Score(coefficients_.data());
      totals[kLogLikelihood] += evaluator.LogLikelihood();
      for (int i = 0; i < std::ssize(log_densities); ++i) {
        const double weight = evaluator.weights()[i];
        totals[kScoredWeight] += weight;
        totals[kScoredRows] +=
            weight * static_cast<double>(open_.bound().weights().RowsOf(block.begin + i));
        if (HasUnseenLabel(evaluator.block(), i)) ++totals[kUnseenRows];
        if (weight > 0 && !std::isfinite(log_densities[i])) ++totals[kImpossibleRows];
      }
    }
    return absl::OkStatus();
  }

 private:
  OpenModel& open_;
  std::vector<double> coefficients_;
};

}  // namespace

std::unique_ptr<Pass> MakeExpectationPass(OpenModel& open, const Command::Parameters& command) {
  return std::make_unique<ExpectationPass>(open, command);
}

std::unique_ptr<Pass> MakeAssignmentPass(OpenModel& open, const Command::Assign& command) {
  return std::make_unique<AssignmentPass>(open, command);
}

std::unique_ptr<Pass> MakeScoringPass(OpenModel& open, const Command::Parameters& command) {
  return std::make_unique<ScoringPass>(open, command);
}

}  // namespace emfold
