#include "worker/model/families/categorical.h"

#include <array>
#include <cmath>

#include "worker/kernels/elementwise.h"
#include "worker/model/family_parts/label_node.h"
#include "worker/model/node/predictors.h"
#include "worker/model/node/tabulated.h"
#include "worker/model/predictors/categorical_regression.h"
#include "worker/model/predictors/covariate_parameters.h"

namespace emfold {
namespace {

enum ParameterIndex : uint8_t { kProbabilities };

// Coefficients and counts are indexed by category, from 1. Entry 0 is for missing and unknown
// labels, so the kernels need no branch. The counts follow the total weight.
class Categorical final : public LabelNode, public Tabulated {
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
    const auto column = LogProbabilities(frame);
    kernels::AddLookups(LinesOf(column, frame.block.rows).data(), frame.block.rows, column.table,
                        scores);
  }

  void Accumulate(const Frame& frame, ConstTile weights, const double* totals) const override {
    const auto column = StartCounting(frame, totals);
    kernels::AccumulateLookups(LinesOf(column, frame.block.rows).data(), frame.block.rows, weights,
                               column.table);
  }

  kernels::LabelColumn<const double> LogProbabilities(const Frame& frame) const override {
    return ColumnIn(frame.block, place().coefficients.InterleavedIn(frame.coefficients));
  }

  kernels::LabelColumn<double> StartCounting(const Frame& frame,
                                             const double* totals) const override {
    const Tile sums = place().statistics.InterleavedIn(frame.statistics);
    for (int c = 0; c < place().copies; ++c) sums[0][c] += totals[c];
    return ColumnIn(frame.block, sums.Lines(1, 1 + size()));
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
  template <typename T>
  kernels::LabelColumn<T> ColumnIn(const Block& block, BasicTile<T> table) const {
    return {.codes = block.Codes(Input()),
            .line_of_code = block.inputs[Input()].category_of_code.data(),
            .table = table};
  }

  template <typename T>
  static std::array<int32_t, kBlockRows> LinesOf(kernels::LabelColumn<T> column, int rows) {
    std::array<int32_t, kBlockRows> lines{};
    for (int first = 0; first < rows; first += kRowGroup) {
#pragma GCC unroll 16
      for (int i = 0; i < kRowGroup; ++i)
        lines[first + i] = column.line_of_code[column.codes[first + i]];
    }
    return lines;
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
