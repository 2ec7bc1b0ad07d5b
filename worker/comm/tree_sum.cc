#include "worker/comm/tree_sum.h"

#include <algorithm>
#include <array>

namespace emfold {
namespace {

bool AreSiblings(Range left, Range right) {
  return left.size() == right.size() && left.begin % (2 * left.size()) == 0;
}

}  // namespace

void AddInto(std::span<double> left, std::span<const double> right) {
  // The compiler makes vectors of pairs.
  size_t i = 0;
  for (; i + 2 <= left.size(); i += 2) {
    const std::array sums = {left[i] + right[i], left[i + 1] + right[i + 1]};
    std::ranges::copy(sums, &left[i]);
  }
  if (i < left.size()) left[i] += right[i];
}

AlignedVector<double> TreeSum::Zeros(int64_t size) {
  AlignedVector<double> values;
  if (!spares_.empty()) {
    values = std::move(spares_.back());
    spares_.pop_back();
  }
  values.clear();
  values.resize(size);
  return values;
}

void TreeSum::Add(Subtree subtree) {
  subtrees_.push_back(std::move(subtree));
  while (subtrees_.size() > 1 && AreSiblings(subtrees_.end()[-2].chunks, subtrees_.back().chunks)) {
    CombineLastTwo();
  }
}

AlignedVector<double> TreeSum::Total() {
  // What is left is the tree's right edge: one subtree for each set bit of the chunk count.
  while (subtrees_.size() > 1) CombineLastTwo();
  return std::move(Release().front().values);
}

void TreeSum::CombineLastTwo() {
  Subtree& left = subtrees_.end()[-2];
  combine_(left.values, subtrees_.back().values);
  left.chunks.end = subtrees_.back().chunks.end;
  spares_.push_back(std::move(subtrees_.back().values));
  subtrees_.pop_back();
}

}  // namespace emfold
