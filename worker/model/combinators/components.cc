#include "worker/model/combinators/components.h"

#include <algorithm>
#include <utility>

namespace emfold {
namespace {

// The share of every row that the noise starts with, because EM never revives a weight of 0.
constexpr double kStartingShareOfNoise = 0.02;

// Fills the last line from the others.
void ShareWithNoise(int rows, Tile shares) {
  const int noise = shares.lines - 1;
  for (int i = 0; i < rows; ++i) {
    double assigned = 0;
    for (int k = 0; k < noise; ++k) {
      assigned += shares[k][i];
      shares[k][i] *= 1 - kStartingShareOfNoise;
    }
    shares[noise][i] = assigned > 0 ? kStartingShareOfNoise * assigned : 1;
  }
}

}  // namespace

Components::Components(const Node& parent, NodeConfig& config)
    : parent_(parent), size_(config.spec().children_size()), copies_(config.copies()) {
  const auto& children = config.spec().children();
  for (int first = 0, end = 1; first < size_; first = end++) {
    while (end < size_ && SameShape(children[first], children[end])) ++end;
    banks_.push_back(
        {.node = config.Children(first, end - first), .first = first, .count = end - first});
  }
}

bool Components::remember() const {
  return std::ranges::any_of(banks_, [](const Bank& bank) { return bank.node->place().remembers; });
}

void Components::Score(const Frame& frame, Tile scores) const {
  for (const Bank& bank : banks_) bank.node->Score(frame, LinesOf(bank, scores));
  ApplyPins(frame, scores);
}

void Components::ScoreToImpute(const Frame& frame, Tile scores, Imputer& imputer) const {
  for (const Bank& bank : banks_)
    bank.node->generative().ScoreToImpute(frame, LinesOf(bank, scores), imputer);
  ApplyPins(frame, scores);
}

void Components::ApplyPins(const Frame& frame, Tile scores) const {
  for (int i = 0; frame.pins != nullptr && i < frame.block.real_rows; ++i) {
    const int pin = PinOf(parent_, frame, i);
    for (int k = 0; pin >= 0 && k < size_; ++k) {
      if (k != pin) scores[k][i] = kImpossible;
    }
  }
}

bool Components::Assign(const Frame& frame, ConstTile weights, Assigner& assigner,
                        Tile shares) const {
  bool descend = true;
  for (int c = 0; c < copies_; ++c) {
    const Tile real = shares.Lines(c, parent_.real_components(), copies_);
    descend = assigner.Assign(parent_, c, frame, weights[c], real);
    if (descend && parent_.has_noise()) ShareWithNoise(frame.block.rows, OfCopy(shares, c));
  }
  if (!assigner.keeps_pins()) return descend;
  for (int i = 0; frame.pins != nullptr && i < frame.block.real_rows; ++i) {
    const int pin = PinOf(parent_, frame, i);
    for (int k = 0; pin >= 0 && k < size_; ++k) shares[k][i] = k == pin ? 1 : 0;
  }
  return descend;
}

void Components::ApplySplit(const Split& split, int rows, Tile shares) const {
  if (split.node != parent_.place().index) return;
  double* first = OfCopy(shares, split.copy)[split.first];
  double* second = OfCopy(shares, split.copy)[split.second];
  for (int i = 0; i < rows; ++i) {
    if (first[i] > second[i]) first[i] += std::exchange(second[i], 0);
    if (first[i] < second[i]) second[i] += std::exchange(first[i], 0);
  }
}

void Components::Accumulate(const Frame& frame, ConstTile weights, const double* totals) const {
  for (const Bank& bank : banks_)
    bank.node->Accumulate(frame, LinesOf(bank, weights), totals + FirstLineOf(bank));
}

void Components::AccumulateAssigned(const Frame& frame, ConstTile weights, const double* totals,
                                    Assigner& assigner) const {
  for (const Bank& bank : banks_) {
    AccumulateAssignedIn(*bank.node, frame, LinesOf(bank, weights), totals + FirstLineOf(bank),
                         assigner);
  }
}

void Components::AccumulateSplit(const Frame& frame, ConstTile weights, const double* totals,
                                 const Split& split) const {
  for (const Bank& bank : banks_)
    AccumulateSplitIn(*bank.node, frame, LinesOf(bank, weights), totals + FirstLineOf(bank), split);
}

void Components::Impute(const Frame& frame, ConstTile weights, Imputer& imputer) const {
  imputer.AddShares(parent_, frame, weights);
  for (const Bank& bank : banks_)
    bank.node->generative().Impute(frame, LinesOf(bank, weights), imputer);
}

void Components::Sample(int component, int copy, Draw& draw) const {
  const Bank& bank = std::ranges::upper_bound(banks_, component, {}, &Bank::first)[-1];
  bank.node->generative().Sample(((component - bank.first) * copies_) + copy, draw);
}

}  // namespace emfold
