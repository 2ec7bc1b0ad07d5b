// The one interface behind which every distribution and combinator sits.
#ifndef EMFOLD_WORKER_MODEL_NODE_H_
#define EMFOLD_WORKER_MODEL_NODE_H_

#include <cstdint>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include "worker/base/random.h"
#include "worker/kernels/tile.h"
#include "worker/model/block.h"
#include "worker/model/update_group.h"

namespace emfold {

class Node;

// The log-density outside the support.
inline constexpr double kImpossible = -std::numeric_limits<double>::infinity();

// Stands in for the E-step while a fit is starting and has no parameters yet.
class Assigner {
 public:
  virtual ~Assigner() = default;

  // Sets shares[k][i], the share of row i that goes to component k of one copy of `node`. `weights`
  // is how much of each row reached that copy. Returns whether the components need visiting.
  virtual bool Assign(const Node& node, int copy, const Block& block, const double* weights,
                      Tile shares) = 0;
};

// One block's trip through a model. The arrays belong to the whole model.
struct Frame {
  Block block;
  const double* coefficients = nullptr;
  double* statistics = nullptr;
  // Each node's part lasts from its Score to its Accumulate.
  double* scratch = nullptr;
  // Any node may overwrite it.
  Tile temporary;
  Assigner* assigner = nullptr;
};

// One cell of a sampled row. NaN is a missing one.
struct DrawnCell {
  double number = 0;
  const std::string* label = nullptr;
};

// One sampled row's trip through a model.
struct Draw {
  const double* parameters;
  const double* coefficients;
  KeyedRandom random;
  std::vector<std::pair<int, DrawnCell>>& cells;

  void Set(int input, DrawnCell cell) { cells.emplace_back(input, cell); }
};

// A node's part of one of the model's flat arrays: `size` values for each copy.
struct Slice {
  int64_t offset = 0;
  int64_t size = 0;
  int copies = 0;

  // Takes the next part of an array of which `used` values are taken.
  static Slice Reserve(int64_t size, int copies, int64_t& used) {
    return {.offset = std::exchange(used, used + (size * copies)), .size = size, .copies = copies};
  }

  template <typename T>
  BasicTile<T> In(T* array) const {
    return {.data = array + offset, .lines = copies, .stride = size};
  }
};

// Where a node's things are.
struct Placement {
  int index = 0;
  int copies = 0;
  // How many nodes with components lie above this one.
  int depth = 0;
  // The inputs of this node and of those below it.
  int first_input = 0;
  int end_input = 0;
  Slice parameters;
  Slice coefficients;
  Slice statistics;
  Slice scratch;
};

// A bank of copies of one distribution, which differ only in their parameters. The K like
// components of a mixture are one node, however deeply nested, so kernels see all K at once.
// A node is immutable: parameters and statistics live in flat arrays outside it.
class Node {
 public:
  // In doubles for each copy, or in lines of a block.
  struct Needs {
    int64_t coefficients = 0;
    // The first statistic is the weight that fell on the copy. All of them add, and scale with it.
    int64_t statistics = 0;
    int scratch_lines = 0;
    int temporary_lines = 0;
  };

  virtual ~Node() = default;

  virtual Needs needs() const = 0;
  const Placement& place() const { return place_; }
  void PlaceAt(const Placement& place) { place_ = place; }

  // Turns one copy's parameters into the form that scores fastest.
  virtual void Prepare(const double* parameters, double* coefficients) const = 0;

  // scores[c][i] += the log-density of row i under copy c. A missing cell adds nothing.
  virtual void Score(const Frame& frame, Tile scores) const = 0;

  // Adds row i, with weight weights[c][i], to copy c's statistics; totals[c] is the sum of those
  // weights. It follows Score on the same frame, unless the frame has an assigner.
  virtual void Accumulate(const Frame& frame, ConstTile weights, const double* totals) const = 0;

  // The M-step. Returns whether a variance reached a floor that the data as a whole do not.
  virtual bool Update(const UpdateGroup& group) const = 0;

  virtual void Sample(int copy, Draw& draw) const = 0;

  // Valid parameters near the data, about which the first statistics are taken.
  virtual void Guess(const Background& background, double* parameters) const = 0;

  // Studies the statistics of all the rows under the guess, for anything that Update must know.
  virtual std::vector<double> Survey(const Member& /*pooled*/,
                                     std::vector<std::string>& /*warnings*/) const {
    return {};
  }

  // The share of the pooled distribution to mix into a start, because EM never revives a zero.
  virtual double Smoothing(const Background& /*background*/) const { return 0; }

  // For the collapse rule: a variance for each column, or a covariance matrix. Empty if discrete.
  virtual std::vector<double> Spread(const double* /*parameters*/) const { return {}; }

  // Whether that is not in the units of the cells, and so compares only within the family.
  virtual bool SpreadIsOnOwnScale() const { return false; }

  // How many components share the rows, or 0. Their weights follow the first statistic.
  virtual int components() const { return 0; }

  // After Score: posteriors[k][i] for the first copy. Only for a node that has components.
  virtual void Posteriors(const Frame& /*frame*/, Tile /*posteriors*/) const {}

 protected:
  ConstTile Coefficients(const Frame& frame) const {
    return place_.coefficients.In(frame.coefficients);
  }
  Tile Statistics(const Frame& frame) const { return place_.statistics.In(frame.statistics); }
  const double* Parameters(const Draw& draw, int copy) const {
    return place_.parameters.In(draw.parameters)[copy];
  }
  int Input(int column = 0) const { return place_.first_input + column; }

 private:
  Placement place_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_NODE_H_
