#include "worker/comm/tree_sum.h"

namespace emfold {
namespace {

bool AreSiblings(Range left, Range right) {
  return left.size() == right.size() && left.begin % (2 * left.size()) == 0;
}

}  // namespace

void TreeSum::Add(Subtree subtree) {
  subtrees_.push_back(std::move(subtree));
  while (subtrees_.size() > 1 && AreSiblings(subtrees_.end()[-2].chunks, subtrees_.back().chunks)) {
    CombineLastTwo();
  }
}

std::vector<double> TreeSum::Total() && {
  // What is left is the tree's right edge: one subtree for each set bit of the chunk count.
  while (subtrees_.size() > 1) CombineLastTwo();
  return std::move(subtrees_.front().values);
}

void TreeSum::CombineLastTwo() {
  Subtree& left = subtrees_.end()[-2];
  combine_(left.values, subtrees_.back().values);
  left.chunks.end = subtrees_.back().chunks.end;
  subtrees_.pop_back();
}

}  // namespace emfold
