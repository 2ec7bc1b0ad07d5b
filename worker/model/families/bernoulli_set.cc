#include "worker/model/families/bernoulli_set.h"

#include <cmath>

#include "absl/container/flat_hash_set.h"
#include "worker/model/family_parts/label_node.h"

namespace emfold {
namespace {

enum ParameterIndex : uint8_t { kProbabilities };

// The log-density is that of the empty set plus the log-odds of each member, so it costs nothing
// for the labels that are absent. A label of probability 1 has infinite odds, and is counted apart.
enum Coefficient : uint8_t { kLogOfEmpty, kCertainLabels, kLogOdds };

class BernoulliSet final : public LabelNode {
 public:
  explicit BernoulliSet(NodeConfig& config) : LabelNode(config) {}

  Needs needs() const override {
    return {.coefficients = kLogOdds + size(),
            .statistics = 1 + size(),
            .values_per_distinct_label = Terms::kValuesPerLabel};
  }

  void Prepare(const double* probabilities, double* coefficients) const override {
    for (int j = 0; j < size(); ++j) {
      const double log_absent = std::log1p(-probabilities[j]);
      coefficients[kLogOdds + j] = std::log(probabilities[j]) - log_absent;
      if (probabilities[j] == 1) {
        ++coefficients[kCertainLabels];
      } else {
        coefficients[kLogOfEmpty] += log_absent;
      }
    }
  }

  void Score(const Frame& frame, Tile scores) const override {
    ForEachSet(frame.block, [&](int i, std::span<const int32_t> members) {
      for (int c = 0; c < scores.lines; ++c)
        scores[c][i] += LogDensity(Coefficients(frame)[c], members);
    });
  }

  void Accumulate(const Frame& frame, ConstTile weights, const double* /*totals*/) const override {
    ForEachSet(frame.block, [&](int i, std::span<const int32_t> members) {
      for (int c = 0; c < weights.lines; ++c) {
        double* statistics = Statistics(frame)[c];
        statistics[0] += weights[c][i];
        for (const int member : members) statistics[1 + member] += weights[c][i];
      }
    });
  }

  bool Update(const UpdateGroup& group) const override {
    group.ForEachFree(kProbabilities, [this](Members sharing) {
      for (int j = 0; j < size(); ++j) {
        UpdateProbability(sharing, {.parameter = kProbabilities, .position = j},
                          SumOf(sharing, 1 + j), SumOf(sharing, kTotalWeight));
      }
    });
    return false;
  }

  void Gradient(const double* statistics, const double* probabilities,
                double* gradient) const override {
    for (int j = 0; j < size(); ++j) {
      const double present = statistics[1 + j];
      gradient[j] =
          ProbabilityGradient(probabilities[j], present, statistics[kTotalWeight] - present);
    }
  }

  void ExpectStatistics(const double* probabilities, double* statistics) const override {
    for (int j = 0; j < size(); ++j) statistics[1 + j] = statistics[0] * probabilities[j];
  }

  void Sample(int copy, Draw& draw) const override {
    std::vector<int> members;
    for (int j = 0; j < size(); ++j) {
      if (draw.random.Uniform() < Parameters(draw, copy)[j]) members.push_back(j);
    }
    auto next = members.begin();
    draw.ForEachStep(Input(), Input() + 1, static_cast<double>(members.size()),
                     [&] { SetLabel(*next++, draw); });
  }

  void Guess(const DataProfile& /*data_profile*/, double* probabilities) const override {
    std::fill_n(probabilities, size(), 0.5);
  }

 private:
  // A missing cell is no member, so there is nothing to fill in. An unseen label is one, once.
  void Impute(const Frame& frame, ConstTile weights, Imputer& imputer) const override {
    const BoundInput& input = frame.block.inputs[Input()];
    for (int i = 0; input.has_unseen_labels && i < frame.block.real_rows; ++i) {
      absl::flat_hash_set<uint32_t> met;
      const Range cells = frame.block.CellsOf(Input(), i);
      for (int64_t cell = cells.begin; cell < cells.end; ++cell) {
        if (!input.IsUnseen(cell) || !met.insert(input.codes[cell]).second) continue;
        for (int c = 0; c < weights.lines; ++c) {
          if (weights[c][i] > 0)
            imputer.AddLabels(Input(), cell, weights[c][i], Distribution(Parameters(frame, c)));
        }
      }
    }
  }

  template <typename Visit>
  void ForEachSet(const Block& block, Visit visit) const {
    Terms members;
    for (int i = 0; i < block.real_rows; ++i) {
      if (block.IsMissing(Input(), i)) continue;
      FindTerms(block, i, members);
      visit(i, members.indices);
    }
  }

  static double LogDensity(const double* coefficients, std::span<const int32_t> members) {
    double sum = coefficients[kLogOfEmpty];
    double certain = 0;
    for (const int member : members) {
      const double log_odds = coefficients[kLogOdds + member];
      if (log_odds == -kImpossible) {
        ++certain;
      } else {
        sum += log_odds;
      }
    }
    return certain == coefficients[kCertainLabels] ? sum : kImpossible;
  }
};

std::vector<ParameterInfo> Parameters(const v1::ModelSpec& spec) {
  return {{.name = "probabilities",
           .shape = {spec.categories_size()},
           .role = ParameterRole::kProbabilities,
           .domain = Domain::kProbability,
           .category_axes = 1}};
}

}  // namespace

Family BernoulliSetFamily() {
  return {.name = "bernoulli_set",
          .kind = Family::Kind::kScalar,
          .parameters = Parameters,
          .make = Make<BernoulliSet>,
          .steps = Family::Steps::kCounted,
          .describes_length = true,
          .reads_labels = true,
          .support = "every label of probability 1, and none of probability 0"};
}

}  // namespace emfold
