#include "worker/model/families/categorical.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <vector>

#include "worker/model/simplex.h"

namespace emfold {
namespace {

// Coefficients and counts are indexed by category from 1. Entry 0 takes the missing cells.
class Categorical final : public Node {
 public:
  explicit Categorical(Blueprint& blueprint)
      : labels_(blueprint.spec().categories().begin(), blueprint.spec().categories().end()) {}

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
    UpdateSimplex(group, /*first_count=*/2, size());
    return false;
  }

  void Sample(int copy, Draw& draw) const override {
    const int j = DrawIndex(std::span(Parameters(draw, copy), labels_.size()), draw.random);
    draw.Set(Input(), {.label = &labels_[j]});
  }

  void Guess(const Background& /*background*/, double* probabilities) const override {
    std::fill_n(probabilities, size(), 1.0 / size());
  }

  double Smoothing(const Background& /*background*/) const override { return kDiscreteSmoothing; }

 private:
  using Categories = std::array<int32_t, kBlockRows>;

  int size() const { return static_cast<int>(labels_.size()); }

  Categories CategoriesIn(const Block& block) const {
    const std::vector<int32_t>& category_of_code = block.inputs[Input()].category_of_code;
    const uint32_t* codes = block.Codes(Input());
    Categories categories{};
    for (int i = 0; i < block.rows; ++i) categories[i] = category_of_code[codes[i]];
    return categories;
  }

  std::vector<std::string> labels_;
};

std::vector<ParameterInfo> Parameters(const v1::ModelSpec& spec) {
  return {{.name = "probabilities", .shape = {spec.categories_size()}, .domain = Domain::kSimplex}};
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
