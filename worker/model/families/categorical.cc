#include "worker/model/families/categorical.h"

#include <array>
#include <cmath>

#include "worker/model/families/label_node.h"

namespace emfold {
namespace {

// Coefficients and counts are indexed by category from 1. Entry 0 takes the missing cells.
class Categorical final : public LabelNode {
 public:
  explicit Categorical(Blueprint& blueprint) : LabelNode(blueprint) {}

  Needs needs() const override { return {.coefficients = 1 + size(), .statistics = 2 + size()}; }

  void Prepare(const double* probabilities, double* logs) const override {
    logs[0] = 0;
    for (int j = 0; j < size(); ++j) logs[1 + j] = std::log(probabilities[j]);
  }

  void Score(const Frame& frame, Tile scores) const override {
    const Categories categories = CategoriesIn(frame.block);
    for (int c = 0; c < scores.lines; ++c) {
      const double* logs = Coefficients(frame)[c];
      for (int i = 0; i < frame.block.rows; ++i) scores[c][i] += logs[categories[i]];
    }
  }

  void Accumulate(const Frame& frame, ConstTile weights, const double* totals) const override {
    const Categories categories = CategoriesIn(frame.block);
    for (int c = 0; c < weights.lines; ++c) {
      Statistics(frame)[c][0] += totals[c];
      double* counts = Statistics(frame)[c] + 1;
      for (int i = 0; i < frame.block.rows; ++i) counts[categories[i]] += weights[c][i];
    }
  }

  bool Update(const UpdateGroup& group) const override {
    UpdateSimplex(group, {.size = size(), .first_count = 2});
    return false;
  }

  void Sample(int copy, Draw& draw) const override { DrawLabel(Parameters(draw, copy), draw); }

 private:
  using Categories = std::array<int32_t, kBlockRows>;

  Categories CategoriesIn(const Block& block) const {
    Categories categories{};
    for (int i = 0; i < block.rows; ++i)
      categories[i] = block.inputs[Input()].CategoryOf(block.offset + i);
    return categories;
  }
};

std::vector<ParameterInfo> Parameters(const v1::ModelSpec& spec) {
  return {{.name = "probabilities",
           .shape = {spec.categories_size()},
           .domain = Domain::kSimplex,
           .category_axes = 1}};
}

}  // namespace

Family CategoricalFamily() {
  return {.name = "categorical",
          .kind = Family::Kind::kScalar,
          .parameters = Parameters,
          .make = Make<Categorical>,
          .reads_labels = true,
          .support = "a label whose probability is above 0"};
}

}  // namespace emfold
