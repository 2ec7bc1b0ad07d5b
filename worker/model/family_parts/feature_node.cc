#include "worker/model/family_parts/feature_node.h"

#include <algorithm>
#include <cmath>

#include "worker/kernels/products.h"

namespace emfold {
namespace {

// Stands for log 0, which times a feature of 0 would be NaN.
constexpr double kLogOfZero = -1e305;

}  // namespace

Node::Needs FeatureNode::needs() const {
  return {.coefficients = shape_.features + shape_.further_coefficients,
          .statistics = shape_.statistics,
          .temporary_lines = shape_.features + shape_.working_lines};
}

void FeatureNode::Score(const Frame& frame, Tile scores) const {
  const int rows = frame.block.rows;
  SharedFeatures(frame.block, frame.temporary);
  for (int c = 0; c < scores.lines; c += CopiesAtOnce()) {
    const ConstTile factors = Coefficients(frame).Lines(c, CopiesAtOnce());
    if (shape_.has_own_features) OwnFeatures(frame.block, factors.data, frame.temporary);
    kernels::AddLinear(frame.temporary.Lines(0, shape_.features), rows, factors,
                       scores.Lines(c, factors.lines));
  }
  for (int c = 0; c < scores.lines; ++c) {
    const double* factors = Coefficients(frame)[c];
    if (std::count(factors, factors + shape_.features, kLogOfZero) > 0) {
      std::replace_if(
          scores[c], scores[c] + rows, [](double score) { return score < kLogOfZero / 2; },
          kImpossible);
    }
  }
}

void FeatureNode::Accumulate(const Frame& frame, ConstTile weights,
                             const double* /*totals*/) const {
  SharedFeatures(frame.block, frame.temporary);
  for (int c = 0; c < weights.lines; c += CopiesAtOnce()) {
    if (shape_.has_own_features) OwnFeatures(frame.block, Coefficients(frame)[c], frame.temporary);
    kernels::AccumulateDots(frame.temporary.Lines(0, shape_.statistics), frame.block.rows,
                            weights.Lines(c, CopiesAtOnce()),
                            Statistics(frame).Lines(c, CopiesAtOnce()));
  }
}

double FeatureNode::LogFactor(double p) { return p > 0 ? std::log(p) : kLogOfZero; }

double FeatureNode::LogFactorOfComplement(double p) { return p < 1 ? std::log1p(-p) : kLogOfZero; }

double FeatureNode::MissingOrImpossible(double x) { return std::isnan(x) ? 0 : kImpossible; }

}  // namespace emfold
