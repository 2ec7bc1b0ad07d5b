#include "worker/model/combinators/mixture.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "worker/kernels/softmax.h"
#include "worker/model/simplex.h"

namespace emfold {
namespace {

class Mixture final : public Node {
 public:
  explicit Mixture(Blueprint& blueprint) : components_(blueprint.spec().children_size()) {
    const auto& children = blueprint.spec().children();
    for (int first = 0, end = 1; first < components_; first = end++) {
      while (end < components_ && SameShape(children[first], children[end])) ++end;
      banks_.push_back(
          {.node = blueprint.Children(first, end - first), .first = first, .count = end - first});
    }
  }

  int components() const override { return components_; }

  Needs needs() const override {
    const int lines_of_totals = static_cast<int>(components_ / kLineStride) + 1;
    return {.coefficients = components_,
            .statistics = 1 + components_,
            .scratch_lines = components_ + 1 + lines_of_totals};
  }

  void Prepare(const double* weights, double* log_weights) const override {
    for (int k = 0; k < components_; ++k) log_weights[k] = std::log(weights[k]);
  }

  void Score(const Frame& frame, Tile scores) const override {
    const Scratch scratch = ScratchIn(frame);
    const int rows = frame.block.rows;
    for (int c = 0; c < scores.lines; ++c) {
      kernels::FillLines(Coefficients(frame)[c], rows, OfCopy(scratch.shares, c));
    }
    for (const Bank& bank : banks_) bank.node->Score(frame, OfBank(scratch.shares, bank));
    for (int c = 0; c < scores.lines; ++c) {
      kernels::Exponentiate(OfCopy(scratch.shares, c), rows, scratch.normalisers[c], scores[c]);
    }
  }

  void Accumulate(const Frame& frame, ConstTile weights, const double* totals) const override {
    const Scratch scratch = ScratchIn(frame);
    if (frame.assigner != nullptr && !Assign(frame, weights, scratch)) return;
    for (int c = 0; c < weights.lines; ++c) {
      const Tile component_totals = OfCopy(scratch.totals, c);
      kernels::ScaleRows(scratch.normalisers[c], weights[c], frame.block.rows,
                         OfCopy(scratch.shares, c), component_totals);
      double* statistics = Statistics(frame)[c];
      statistics[0] += totals[c];
      for (int k = 0; k < components_; ++k) statistics[1 + k] += component_totals[k][0];
    }
    for (const Bank& bank : banks_) {
      bank.node->Accumulate(frame, OfBank(scratch.shares, bank), OfBank(scratch.totals, bank).data);
    }
  }

  void Posteriors(const Frame& frame, Tile posteriors) const override {
    const Scratch scratch = ScratchIn(frame);
    const Tile shares = OfCopy(scratch.shares, 0);
    for (int k = 0; k < components_; ++k) {
      for (int i = 0; i < frame.block.rows; ++i) {
        posteriors[k][i] = shares[k][i] * scratch.normalisers[0][i];
      }
    }
  }

  bool Update(const UpdateGroup& group) const override {
    UpdateSimplex(group, /*first_count=*/1, components_);
    return false;
  }

  void Sample(int copy, Draw& draw) const override {
    const int k = DrawIndex(std::span(Parameters(draw, copy), components_), draw.random);
    const Bank& bank = std::ranges::upper_bound(banks_, k, {}, &Bank::first)[-1];
    bank.node->Sample(((k - bank.first) * place().copies) + copy, draw);
  }

  void Guess(const Background& /*background*/, double* weights) const override {
    std::fill_n(weights, components_, 1.0 / components_);
  }

  double Smoothing(const Background& /*background*/) const override { return kDiscreteSmoothing; }

 private:
  // Consecutive components of one shape.
  struct Bank {
    const Node* node;
    int first;
    int count;
  };

  // With C copies, line k C + c of `shares` and of `totals` belongs to component k of copy c.
  struct Scratch {
    Tile shares;
    Tile normalisers;
    Tile totals;
  };

  Scratch ScratchIn(const Frame& frame) const {
    const int copies = place().copies;
    const Tile shares = {.data = frame.scratch + place().scratch.offset,
                         .lines = components_ * copies};
    return {.shares = shares,
            .normalisers = shares.Lines(shares.lines, copies),
            .totals = {.data = shares[shares.lines + copies], .lines = shares.lines, .stride = 1}};
  }

  Tile OfCopy(Tile all, int copy) const { return all.Lines(copy, components_, place().copies); }

  Tile OfBank(Tile all, const Bank& bank) const {
    return all.Lines(bank.first * place().copies, bank.count * place().copies);
  }

  bool Assign(const Frame& frame, ConstTile weights, const Scratch& scratch) const {
    bool descend = true;
    for (int c = 0; c < weights.lines; ++c) {
      descend =
          frame.assigner->Assign(*this, c, frame.block, weights[c], OfCopy(scratch.shares, c));
      std::fill_n(scratch.normalisers[c], frame.block.rows, 1.0);
    }
    return descend;
  }

  int components_;
  std::vector<Bank> banks_;
};

std::vector<ParameterInfo> Parameters(const v1::ModelSpec& spec) {
  return {{.name = "weights", .shape = {spec.children_size()}, .domain = Domain::kSimplex}};
}

}  // namespace

Family MixtureFamily() {
  return {.name = "mixture",
          .kind = Family::Kind::kChoice,
          .parameters = Parameters,
          .make = Make<Mixture>};
}

}  // namespace emfold
