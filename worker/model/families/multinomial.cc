#include "worker/model/families/multinomial.h"

#include <array>
#include <cmath>

#include "worker/model/families/label_node.h"
#include "worker/model/special_functions.h"

namespace emfold {
namespace {

double LogFactorial(double count) {
  static const auto table = [] {
    std::array<double, 256> logs = {};
    for (size_t n = 2; n < logs.size(); ++n) logs[n] = LogGamma(static_cast<double>(n) + 1);
    return logs;
  }();
  return count < table.size() ? table[static_cast<size_t>(count)] : LogGamma(count + 1);
}

class Multinomial final : public LabelNode {
 public:
  explicit Multinomial(Blueprint& blueprint) : LabelNode(blueprint) {}

  Needs needs() const override { return {.coefficients = size(), .statistics = 1 + size()}; }

  void Prepare(const double* probabilities, double* logs) const override {
    for (int j = 0; j < size(); ++j) logs[j] = std::log(probabilities[j]);
  }

  void Score(const Frame& frame, Tile scores) const override {
    std::vector<Term> terms;
    for (int i = 0; i < frame.block.real_rows; ++i) {
      FindTerms(frame.block, i, terms);
      const double log_orders = LogOrders(terms);
      for (int c = 0; c < scores.lines; ++c) {
        const double* logs = Coefficients(frame)[c];
        double sum = log_orders;
        for (const Term term : terms) sum += term.count * logs[term.index];
        scores[c][i] += sum;
      }
    }
  }

  void Accumulate(const Frame& frame, ConstTile weights, const double* totals) const override {
    for (int c = 0; c < weights.lines; ++c) Statistics(frame)[c][0] += totals[c];
    std::vector<Term> terms;
    for (int i = 0; i < frame.block.real_rows; ++i) {
      FindTerms(frame.block, i, terms);
      for (int c = 0; c < weights.lines; ++c) {
        const double weight = weights[c][i];
        // A long document leaves most components none.
        if (weight == 0) continue;
        double* counts = Statistics(frame)[c] + 1;
        for (const Term term : terms) counts[term.index] += weight * term.count;
      }
    }
  }

  bool Update(const UpdateGroup& group) const override {
    UpdateSimplex(group, {.size = size(), .first_count = 1});
    return false;
  }

  void Sample(int copy, Draw& draw) const override {
    DrawSteps(draw, [&] { DrawLabel(Parameters(draw, copy), draw); });
  }

 private:
  // The multinomial coefficient.
  static double LogOrders(const std::vector<Term>& terms) {
    double length = 0;
    double repeats = 0;
    for (const Term term : terms) {
      length += term.count;
      repeats += LogFactorial(term.count);
    }
    return LogFactorial(length) - repeats;
  }
};

std::vector<ParameterInfo> Parameters(const v1::ModelSpec& spec) {
  return {{.name = "probabilities",
           .shape = {spec.categories_size()},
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
