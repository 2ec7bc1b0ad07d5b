#include "worker/model/families/multinomial.h"

#include <cmath>

#include "worker/kernels/elementwise.h"
#include "worker/model/family_parts/label_node.h"
#include "worker/model/math/special_functions.h"

namespace emfold {
namespace {

enum ParameterIndex : uint8_t { kProbabilities };

class Multinomial final : public LabelNode {
 public:
  explicit Multinomial(NodeConfig& config) : LabelNode(config) {}

  Needs needs() const override {
    return {.coefficients = size(),
            .statistics = 1 + size(),
            .is_interleaved = true,
            .values_per_distinct_label = Terms::kValuesPerLabel};
  }

  void Prepare(const double* probabilities, double* logs) const override {
    kernels::LogProbabilities(probabilities, size(), logs);
  }

  void Score(const Frame& frame, Tile scores) const override {
    const ConstTile logs = place().coefficients.InterleavedIn(frame.coefficients);
    Terms terms;
    std::vector<double> sums(scores.lines);
    for (int i = 0; i < frame.block.real_rows; ++i) {
      FindTerms(frame.block, i, terms);
      std::ranges::fill(sums, LogMultinomialCoefficient(terms));
      kernels::AddSparseProduct(terms.row(), logs, sums.data());
      for (int c = 0; c < scores.lines; ++c) scores[c][i] += sums[c];
    }
  }

  void Accumulate(const Frame& frame, ConstTile weights, const double* totals) const override {
    const Tile sums = place().statistics.InterleavedIn(frame.statistics);
    for (int c = 0; c < weights.lines; ++c) sums[0][c] += totals[c];
    Terms terms;
    std::vector<double> of_row(weights.lines);
    for (int i = 0; i < frame.block.real_rows; ++i) {
      FindTerms(frame.block, i, terms);
      for (int c = 0; c < weights.lines; ++c) of_row[c] = weights[c][i];
      kernels::AccumulateSparse(terms.row(), of_row.data(), sums.Lines(1, size()));
    }
  }

  bool Update(const UpdateGroup& group) const override {
    UpdateSimplex(group, {.parameter = kProbabilities, .size = size(), .first_count = 1});
    return false;
  }

  void Gradient(const double* statistics, const double* probabilities,
                double* gradient) const override {
    SimplexGradient(probabilities, size(), statistics + 1, gradient);
  }

  void ExpectStatistics(const double* probabilities, double* statistics) const override {
    ExpectCounts(probabilities, size(), statistics + 1);
  }

  void Sample(int copy, Draw& draw) const override {
    DrawSteps(draw, [&] { DrawLabel(Parameters(draw, copy), draw); });
  }

 private:
  static double LogMultinomialCoefficient(const Terms& terms) {
    double length = 0;
    double repeats = 0;
    for (const double count : terms.counts) {
      length += count;
      if (count > 1) repeats += LogFactorial(count);
    }
    return LogFactorial(length) - repeats;
  }
};

std::vector<ParameterInfo> Parameters(const v1::ModelSpec& spec) {
  return {{.name = "probabilities",
           .shape = {spec.categories_size()},
           .role = ParameterRole::kProbabilities,
           .domain = Domain::kSimplex,
           .category_axes = 1}};
}

}  // namespace

Family MultinomialFamily() {
  return {.name = "multinomial",
          .kind = Family::Kind::kScalar,
          .parameters = Parameters,
          .make = Make<Multinomial>,
          .steps = Family::Steps::kCounted,
          .reads_labels = true,
          .support = "labels whose probabilities are above 0"};
}

}  // namespace emfold
