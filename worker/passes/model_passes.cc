#include "worker/passes/model_passes.h"

#include <array>
#include <cmath>
#include <deque>
#include <vector>

#include "proto/cpp/api/status.h"
#include "worker/kernels/elementwise.h"
#include "worker/kernels/lines.h"
#include "worker/model/estep/unseen_labels.h"
#include "worker/model/estep/zero_density.h"
#include "worker/model/starts/assigners.h"
#include "worker/passes/binning_pass.h"
#include "worker/passes/least_likely_pass.h"
#include "worker/passes/long_sequences.h"
#include "worker/passes/neighbour_passes.h"
#include "worker/passes/pattern_pass.h"
#include "worker/passes/score_products_pass.h"
#include "worker/passes/scored_sample_pass.h"

namespace emfold {
namespace {

std::vector<AlignedVector<double>> PrepareAll(const OpenModel& open,
                                              const Command::Evaluations& command) {
  std::vector<AlignedVector<double>> coefficients;
  for (const Command::Evaluations::Evaluation& evaluation : command.evaluations())
    coefficients.push_back(open.Prepare(AsSpan(evaluation.parameters())));
  return coefficients;
}

class ExpectationPass final : public Pass {
 public:
  ExpectationPass(OpenModel& open, const Command::Round::Part& part)
      : open_(open),
        part_(part),
        command_(part.expect()),
        coefficients_(PrepareAll(open, command_)) {}

  bool adds() const override { return true; }

  int64_t size() const override { return std::ssize(coefficients_) * stride(); }

  absl::Status Run(Range observations, int thread, std::span<double> result) const override {
    Evaluator& evaluator = open_.EvaluatorOf(thread);
    for (const Range block : open_.bound().BlocksOf(observations)) {
      evaluator.Seek(block);
      for (int r = 0; const Command::Evaluations::Evaluation& evaluation : command_.evaluations()) {
        if (command_.has_resampling()) {
          evaluator.Resample(KeyedRandom(command_.resampling().random_keys(r)),
                             command_.resampling().are_copies());
        }
        evaluator.Join(TableOf(part_, r));
        const std::span<double> sums = result.subspan(r * stride(), stride());
        const std::span<const double> log_densities = evaluator.Score(coefficients_[r++].data());
        const double log_likelihood = evaluator.LogLikelihood();
        sums.back() += log_likelihood;
        if (std::isfinite(log_likelihood)) {
          Accumulate(evaluator,
                     {.node = evaluation.split(0),
                      .copy = evaluation.split(1),
                      .first = evaluation.split(2),
                      .second = evaluation.split(3)},
                     sums.data());
        } else if (!evaluation.is_tentative()) {
          return ExplainImpossible(evaluator, log_densities);
        }
      }
    }
    return absl::OkStatus();
  }

 private:
  static void Accumulate(Evaluator& evaluator, const Split& split, double* statistics) {
    if (split.node < 0) {
      evaluator.Accumulate(statistics);
    } else {
      evaluator.AccumulateSplit(split, statistics);
    }
  }

  int64_t stride() const { return 1 + open_.model().sizes().statistics; }

  OpenModel& open_;
  const Command::Round::Part& part_;
  const Command::Evaluations& command_;
  std::vector<AlignedVector<double>> coefficients_;
};

class AssignmentPass final : public Pass {
 public:
  AssignmentPass(OpenModel& open, const Command::Assign& command)
      : open_(open),
        command_(command),
        coefficients_(open.Prepare(AsSpan(command.guess()))),
        layout_(open.model(), AsSpan(command.rows())),
        stride_(command.has_search() ? layout_.samples_size() : open.model().sizes().statistics) {}

  int64_t size() const override { return command_.starts_size() * stride_; }

  absl::Status Run(Range observations, int thread, std::span<double> result) const override {
    Evaluator& evaluator = open_.EvaluatorOf(thread);
    // While a mixture's seeds are sought, the nodes beside it still accumulate, into this scratch
    // array.
    std::vector<double> unwanted(command_.has_search() ? open_.model().sizes().statistics : 0);
    for (const Range block : open_.bound().BlocksOf(observations)) {
      evaluator.Seek(block);
      for (int s = 0; s < command_.starts_size(); ++s) {
        const std::span<double> own = result.subspan(s * stride_, stride_);
        if (command_.fraction() > 0) {
          evaluator.Seek(block);
          evaluator.Thin(KeyedRandom(command_.starts(s).random_key()).For(-1), command_.fraction());
        }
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
      layout_.MergeSamples(left.subspan(first), right.subspan(first));
    }
  }

  bool adds() const override { return !command_.has_search(); }

 private:
  std::unique_ptr<Assigner> MakeAssigner(const Command::Assign::Start& start,
                                         std::span<double> result) const {
    const KeyedRandom random(start.random_key());
    if (start.kind() == v1::FitOptions::INIT_UNSPECIFIED) return std::make_unique<EvenAssigner>();
    if (start.kind() != v1::FitOptions::INIT_KMEANS_PLUS_PLUS &&
        start.kind() != v1::FitOptions::INIT_RANDOM_ROWS) {
      std::vector<PartitionAssigner::Partition> partitions(open_.model().nodes().size());
      for (const auto& [node, sent] : start.partitions()) {
        partitions[node] = {.input = sent.input(),
                            .cuts = AsSpan(sent.cuts()),
                            .component_of_category = AsSpan(sent.components())};
        if (sent.has_heap()) partitions[node].heap = sent.heap();
      }
      return std::make_unique<PartitionAssigner>(std::move(partitions),
                                                 RandomAssigner(random, AsSpan(command_.rows())));
    }
    const Coordinates::Scales scales = {.means = AsSpan(command_.means()),
                                        .variances = AsSpan(command_.variances())};
    if (!command_.has_search())
      return std::make_unique<NearestSeedAssigner>(layout_, scales, AsSpan(start.seeds()));
    const SeedPass pass = {.depth = command_.search().depth(),
                           .is_second = command_.search().is_second()};
    return std::make_unique<SeedSampler>(layout_, scales, AsSpan(start.seeds()), pass, random,
                                         result);
  }

  OpenModel& open_;
  const Command::Assign& command_;
  AlignedVector<double> coefficients_;
  SeedLayout layout_;
  int64_t stride_;
};

// The entropy of each row's posteriors.
std::array<double, kBlockRows> EntropiesOf(ConstTile posteriors, int rows) {
  std::array<double, kBlockRows> entropies = {};
  std::array<double, kBlockRows> terms = {};
  for (int k = 0; k < posteriors.lines; ++k) {
    kernels::LogProbabilities(posteriors[k], rows, terms.data());
    kernels::Weigh(posteriors[k], rows, terms.data());
    kernels::Subtract(entropies.data(), terms.data(), rows, entropies.data());
  }
  return entropies;
}

// Returns the weighted entropy of the block's posteriors, or for an hmm of its steps' posteriors.
// Call it after Evaluator::Score.
double WeightedEntropy(Evaluator& evaluator, const double* coefficients) {
  double sum = 0;
  if (!evaluator.bound().model().HasStates()) {
    const auto entropies = EntropiesOf(evaluator.Posteriors(), evaluator.block().rows);
    for (int i = 0; const double weight : evaluator.weights()) sum += weight * entropies[i++];
    return sum;
  }
  const std::unique_ptr<Decoder> decoder = evaluator.Decode(coefficients, {.finds_path = false});
  while (const Decoder::Page* page = decoder->Previous()) {
    const auto entropies = EntropiesOf(page->posteriors, page->steps.rows);
    for (int t = 0; t < page->steps.real_rows; ++t)
      sum += evaluator.WeightOfStep(page->steps, t) * entropies[t];
  }
  return sum;
}

class ScoringPass final : public Pass {
 public:
  ScoringPass(OpenModel& open, const Command::Round::Part& part)
      : open_(open),
        part_(part),
        command_(part.score()),
        coefficients_(PrepareAll(open, command_)) {}

  int64_t size() const override { return std::ssize(coefficients_) * kScoreTotals; }

  absl::Status Run(Range observations, int thread, std::span<double> result) const override {
    EMFOLD_RETURN_IF_ERROR(open_.bound().weights().CheckSigns(observations));
    Evaluator& evaluator = open_.EvaluatorOf(thread);
    std::deque<UnseenLabels> unseen;
    for (int r = 0; const Command::Evaluations::Evaluation& evaluation : command_.evaluations())
      unseen.emplace_back(open_.bound(), evaluation.parameters().data(), coefficients_[r++].data());
    for (const Range block : open_.bound().BlocksOf(observations)) {
      evaluator.Seek(block);
      for (int r = 0; r < std::ssize(coefficients_); ++r) {
        evaluator.Join(TableOf(part_, r));
        Add(evaluator, block, coefficients_[r].data(), unseen[r],
            result.subspan(size_t{kScoreTotals} * r));
      }
    }
    return absl::OkStatus();
  }

 private:
  void Add(Evaluator& evaluator, Range block, const double* coefficients, UnseenLabels& unseen,
           std::span<double> totals) const {
    const int unseen_rows = unseen.Weigh(evaluator);
    const std::span<const double> log_densities = evaluator.Score(coefficients);
    totals[kLogLikelihood] += evaluator.LogLikelihood();
    if (evaluator.segment().opens) totals[kScoredWeight] += evaluator.total_weight();
    double rows = 0;
    int impossible = 0;
    for (int i = 0; const double weight : evaluator.weights()) {
      rows += weight * static_cast<double>(open_.bound().weights().RowsOf(block.begin + i));
      if (std::isfinite(log_densities[i++])) continue;
      ++totals[kImpossibleOfAnyWeight];
      impossible += weight > 0 ? 1 : 0;
    }
    totals[kScoredRows] += rows;
    totals[kImpossibleRows] += impossible;
    totals[kLeftOutWeight] += open_.bound().weights().WeightLeftOut(block);
    totals[kUnseenRows] += unseen_rows;
    double of_unseen = 0;
    for (int i = 0; unseen_rows > 0 && i < block.size(); ++i)
      of_unseen += evaluator.weights()[i] * unseen.LogProbabilityIn(evaluator.block(), i);
    totals[kLogLikelihood] += of_unseen;
    totals[kLogLikelihoodOfUnseen] += of_unseen;
    if (command_.with_entropy()) totals[kEntropy] += WeightedEntropy(evaluator, coefficients);
  }

  OpenModel& open_;
  const Command::Round::Part& part_;
  const Command::Evaluations& command_;
  std::vector<AlignedVector<double>> coefficients_;
};

}  // namespace

std::unique_ptr<Pass> MakePass(OpenModel& open, const Command::Round::Part& part,
                               OpenModel* neighbour) {
  if (neighbour != nullptr) return MakeNeighbourPass(open, *neighbour, part.assign_by_neighbour());
  if (part.has_survey_components()) return MakeSurveyPass(open, part.survey_components());
  if (part.has_assign()) return std::make_unique<AssignmentPass>(open, part.assign());
  if (part.has_expect()) return std::make_unique<ExpectationPass>(open, part);
  if (part.has_score_products()) return MakeScoreProductsPass(open, part.score_products());
  if (part.has_bin()) return MakeBinningPass(open, part.bin(), TableOf(part, 0));
  if (part.has_count_patterns()) return MakePatternPass(open, part.count_patterns());
  if (part.has_least_likely()) return MakeLeastLikelyPass(open, part);
  if (part.has_scored_sample())
    return MakeScoredSamplePass(open, part.scored_sample(), TableOf(part, 0));
  return std::make_unique<ScoringPass>(open, part);
}

}  // namespace emfold
