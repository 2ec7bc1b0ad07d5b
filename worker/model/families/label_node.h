#ifndef EMFOLD_WORKER_MODEL_FAMILIES_LABEL_NODE_H_
#define EMFOLD_WORKER_MODEL_FAMILIES_LABEL_NODE_H_

#include <span>
#include <string>
#include <vector>

#include "worker/model/family.h"
#include "worker/model/node.h"
#include "worker/model/simplex.h"

namespace emfold {

// A family of one column of labels. Its input numbers the categories from 1.
class LabelNode : public Node {
 public:
  // Equal probabilities.
  void Guess(const Background& /*background*/, double* probabilities) const override {
    std::fill_n(probabilities, place().parameters.size, 1.0 / size());
  }
  double Smoothing(const Background& /*background*/) const final { return kDiscreteSmoothing; }

 protected:
  explicit LabelNode(Blueprint& blueprint)
      : labels_(blueprint.spec().categories().begin(), blueprint.spec().categories().end()) {}

  int size() const { return static_cast<int>(labels_.size()); }
  std::span<const double> Distribution(const double* probabilities) const {
    return {probabilities, labels_.size()};
  }

  void SetLabel(int index, Draw& draw) const { draw.Set(Input(), {.label = &labels_[index]}); }
  // Returns the label's index.
  int DrawLabel(const double* probabilities, Draw& draw) const {
    const int index = DrawIndex(Distribution(probabilities), draw.random);
    SetLabel(index, draw);
    return index;
  }
  void DrawSteps(Draw& draw, absl::FunctionRef<void()> draw_step) const {
    draw.ForEachStep(Input(), Input() + 1, static_cast<double>(draw.usual_length), draw_step);
  }

  // For cells that are independent draws from the family's only parameter.
  void Impute(const Frame& frame, ConstTile weights) const override {
    ForEachMissing(frame, 0, weights, [&](int copy, int64_t cell, double weight) {
      frame.imputer->AddLabels(Input(), cell, weight, Distribution(Parameters(frame, copy)));
    });
  }

  // The labels of a row's list that the model knows, each with its index and how often it occurs.
  struct Term {
    int index;
    double count;
  };
  void FindTerms(const Block& block, int row, std::vector<Term>& terms) const {
    const BoundInput& input = block.inputs[Input()];
    terms.clear();
    for (const Bags::Entry entry : (*input.bags)[block.offset + row]) {
      const int category = input.category_of_code[entry.code];
      if (category > 0)
        terms.push_back({.index = category - 1, .count = static_cast<double>(entry.count)});
    }
  }

 private:
  std::vector<std::string> labels_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_FAMILIES_LABEL_NODE_H_
