#include "worker/model/combinators/weights.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "proto/cpp/api/status.h"
#include "worker/kernels/softmax.h"
#include "worker/model/combinators/logit_weights.h"
#include "worker/model/node/predictors.h"
#include "worker/model/node/simplex.h"
#include "worker/model/predictors/predictor_summary.h"

namespace emfold {
namespace {

class ConstantWeights : public Weights {
 public:
  ConstantWeights(const Node& owner, const WeightsLayout& layout)
      : owner_(owner), layout_(layout) {}

  void WriteLogs(const Frame& frame, Tile logs) const final {
    const ConstTile coefficients = owner_.place().coefficients.In(frame.coefficients);
    for (int c = 0; c < coefficients.lines; ++c) {
      kernels::FillLines(coefficients[c], frame.block.rows,
                         logs.Lines(c, layout_.outcomes, coefficients.lines));
    }
  }

  void Guess(const DataProfile& /*data_profile*/, double* parameters) const final {
    std::fill_n(parameters + layout_.position, layout_.size(), 1.0 / layout_.outcomes);
  }

 protected:
  const WeightsLayout& layout() const { return layout_; }
  const double* ParametersOfCopy(int copy, const Draw& draw) const {
    return owner_.place().parameters.In(draw.parameters)[copy];
  }

 private:
  const Node& owner_;
  WeightsLayout layout_;
};

// Each set is a simplex.
class ConstantShares final : public ConstantWeights {
 public:
  using ConstantWeights::ConstantWeights;

  void Prepare(const double* parameters, double* coefficients) const override {
    for (int k = 0; k < layout().outcomes; ++k)
      coefficients[k] = std::log(parameters[layout().position + k]);
  }

  std::optional<int> Sample(int copy, int set, Draw& draw) const override {
    const SimplexLayout simplex = SimplexOf(set);
    return DrawIndex(std::span(ParametersOfCopy(copy, draw) + simplex.position, simplex.size),
                     draw.random);
  }

  bool Update(const UpdateGroup& group) const override {
    for (int set = 0; set < layout().sets; ++set) UpdateSimplex(group, SimplexOf(set));
    return false;
  }

  void Gradient(const double* statistics, const double* parameters,
                double* gradient) const override {
    SimplexGradient(parameters + layout().position, static_cast<int>(layout().size()),
                    statistics + layout().first_count, gradient + layout().position);
  }

  void ExpectStatistics(const double* parameters, double* statistics) const override {
    for (int set = 0; set < layout().sets; ++set) {
      const SimplexLayout simplex = SimplexOf(set);
      ExpectCounts(parameters + simplex.position, simplex.size, statistics + simplex.first_count);
    }
  }

 private:
  SimplexLayout SimplexOf(int set) const {
    const int64_t first = int64_t{set} * layout().outcomes;
    return {.parameter = layout().parameter,
            .position = layout().position + first,
            .size = layout().outcomes,
            .first_count = layout().first_count + first};
  }
};

// The one probability of a gate.
class ConstantProbability final : public ConstantWeights {
 public:
  using ConstantWeights::ConstantWeights;

  void Prepare(const double* parameters, double* coefficients) const override {
    coefficients[0] = std::log1p(-parameters[layout().position]);
    coefficients[1] = std::log(parameters[layout().position]);
  }

  std::optional<int> Sample(int copy, int /*set*/, Draw& draw) const override {
    return draw.random.Uniform() < ParametersOfCopy(copy, draw)[layout().position] ? 1 : 0;
  }

  bool Update(const UpdateGroup& group) const override {
    group.ForEachFree(layout().parameter, [this](Members sharing) {
      UpdateProbability(sharing, {.parameter = layout().parameter, .position = layout().position},
                        SumOf(sharing, static_cast<int>(layout().first_count)),
                        SumOf(sharing, Node::kTotalWeight));
    });
    return false;
  }

  void Gradient(const double* statistics, const double* parameters,
                double* gradient) const override {
    const double count = statistics[layout().first_count];
    gradient[layout().position] = ProbabilityGradient(parameters[layout().position], count,
                                                      statistics[Node::kTotalWeight] - count);
  }

  void ExpectStatistics(const double* parameters, double* statistics) const override {
    statistics[layout().first_count] =
        statistics[Node::kTotalWeight] * parameters[layout().position];
  }
};

}  // namespace

std::unique_ptr<Weights> MakeWeights(const Node& owner, const v1::ModelSpec& spec,
                                     const WeightsLayout& layout) {
  if (HasPredictors(spec)) return std::make_unique<LogitWeights>(owner, spec, layout);
  if (layout.is_gate) return std::make_unique<ConstantProbability>(owner, layout);
  return std::make_unique<ConstantShares>(owner, layout);
}

std::vector<ParameterInfo> WithPredictorsOfWeights(const v1::ModelSpec& spec,
                                                   std::vector<ParameterInfo> parameters) {
  if (!HasPredictors(spec)) return parameters;
  parameters.back().is_derived = true;
  const ParameterInfo average = parameters.back();
  ParameterInfo logits = {.name = "intercept",
                          .shape = average.shape,
                          .role = ParameterRole::kIntercept,
                          .domain = average.shape.empty() ? Domain::kReal : Domain::kLogits,
                          .component_axes = average.component_axes};
  parameters.push_back(logits);
  logits.name = "coefficients";
  logits.shape.insert(logits.shape.begin(), CountTerms(spec));
  logits.role = ParameterRole::kSlopes;
  logits.takes_prior = true;
  parameters.push_back(logits);
  AddPredictorSummaries(CountTerms(spec), parameters);
  return parameters;
}

absl::Status CheckAveragesOfWeights(const v1::ModelSpec& spec, absl::string_view name) {
  const v1::Parameter* given = FindParameter(spec, name);
  if (!HasPredictors(spec) || given == nullptr) return absl::OkStatus();
  const bool is_gate = given->shape().empty();
  const auto rules_out = [is_gate](double p) { return p == 0 || (is_gate && p == 1); };
  if (std::ranges::none_of(given->values(), rules_out)) return absl::OkStatus();
  return BadInput("with given= every outcome stays possible, so ", name,
                  " cannot rule one out; leave out ", name, "= or given=");
}

}  // namespace emfold
