#include "worker/model/families/categorical.h"

#include <array>
#include <cmath>

#include "worker/kernels/elementwise.h"
#include "worker/model/family_parts/label_node.h"
#include "worker/model/node/predictors.h"
#include "worker/model/predictors/categorical_regression.h"
#include "worker/model/predictors/covariate_parameters.h"

namespace emfold {
namespace {

enum ParameterIndex : uint8_t { kProbabilities };

// Coefficients and counts are indexed by category, from 1. Entry 0 is for missing and unknown
// labels, so the kernels need no branch. The counts follow the total weight.
class Categorical final : public LabelNode {
 public:
  explicit Categorical(NodeConfig& config) : LabelNode(config) {}

  Needs needs() const override {
    return {.coefficients = 1 + size(), .statistics = 2 + size(), .is_interleaved = true};
  }

  void Prepare(const double* probabilities, double* logs) const override {
    logs[0] = 0;
    kernels::LogProbabilities(probabilities, size(), logs + 1);
  }

  void Score(const Frame& frame, Tile scores) const override {
    kernels::AddLookups(CategoriesIn(frame.block).data(), frame.block.rows,
                        place().coefficients.InterleavedIn(frame.coefficients), scores);
  }

  void Accumulate(const Frame& frame, ConstTile weights, const double* totals) const override {
    const Tile sums = place().statistics.InterleavedIn(frame.statistics);
    for (int c = 0; c < weights.lines; ++c) sums[0][c] += totals[c];
    kernels::AccumulateLookups(CategoriesIn(frame.block).data(), frame.block.rows, weights,
                               sums.Lines(1, 1 + size()));
  }

  bool Update(const UpdateGroup& group) const override {
    UpdateSimplex(group, {.parameter = kProbabilities, .size = size(), .first_count = 2});
    return false;
  }

  void Gradient(const double* statistics, const double* probabilities,
                double* gradient) const override {
    SimplexGradient(probabilities, size(), statistics + 2, gradient);
  }

  void ExpectStatistics(const double* probabilities, double* statistics) const override {
    ExpectCounts(probabilities, size(), statistics + 2);
  }

  void Sample(int copy, Draw& draw) const override { DrawLabel(Parameters(draw, copy), draw); }

 private:
  using Categories = std::array<int32_t, kBlockRows>;

  Categories CategoriesIn(const Block& block) const {
    Categories categories{};
    const uint32_t* codes = block.Codes(Input());
    const int32_t* category_of_code = block.inputs[Input()].category_of_code.data();
    for (int first = 0; first < block.rows; first += kRowGroup) {
#pragma GCC unroll 16
      for (int i = 0; i < kRowGroup; ++i)
        categories[first + i] = category_of_code[codes[first + i]];
    }
    return categories;
  }
};

std::vector<ParameterInfo> Parameters(const v1::ModelSpec& spec) {
  const ParameterInfo probabilities = {.name = "probabilities",
                                       .shape = {spec.categories_size()},
                                       .role = ParameterRole::kProbabilities,
                                       .domain = Domain::kSimplex,
                                       .category_axes = 1};
  if (HasPredictors(spec)) return ParametersWithPredictors(spec, probabilities, {});
  return {probabilities};
}

std::unique_ptr<Node> MakeNode(NodeConfig& config) {
  return HasPredictors(config.spec()) ? MakeCategoricalRegression(config)
                                      : Make<Categorical>(config);
}

}  // namespace

Family CategoricalFamily() {
  return {.name = "categorical",
          .kind = Family::Kind::kScalar,
          .parameters = Parameters,
          .make = MakeNode,
          .settings = {kGivenSetting, kLagsSetting},
          .reads_labels = true,
          .support = "a label whose probability is above 0"};
}

}  // namespace emfold
