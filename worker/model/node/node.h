// Node is the interface of the E-step, which every family and combinator implements. An Evaluator
// calls the root of a model's tree, and each combinator calls its children.
//
// A node is a "bank" of "copies" of one distribution, which differ only in their parameters. The K
// components of mixture(K, gaussian(x)) are one node with K copies, so a kernel sees all K at once.
// A node is immutable. Its values live outside it, in three flat arrays of doubles:
//
//   parameters     what the user sees, such as a mean and a variance
//   coefficients   what Prepare derives from them to score quickly, such as -1 / (2 variance)
//   statistics     the weighted sums that the M-step needs, which add across threads and ranks
//
// For a block of rows x_i, log-densities go up the tree and weights come back down:
//
//   Score        scores[c][i]  += log p(x_i | parameters of copy c)
//   Accumulate   statistics[c] += sum over i of w_ci T(x_i)
//
// T gives the family's statistics for one row. The weight w_ci is the row's own weight times the
// posterior probability that the row came from copy c, which is often called its responsibility.
//
// Everything else that a node can do is a "role", with an interface of its own. A node takes a role
// by deriving from it publicly, and callers ask for it through the accessors below.
//
//   Role         Does                               Taken by
//   Generative   samples and imputes                every node
//   Estimable    the M-step                         every node but record and sequence
//   Latent       accumulates for a start or split   every combinator, and lda
//   Clustering   gives each row's posteriors        mixture and lda
//   Decodable    gives each step's state            hmm
//   Continuous   measures and widens its spread     every family that has a density
//   Calibrated   first studies all the rows         nodes with predictors, lognormal, t, full mvn
//
// A family gets the first two from LeafNode, and most need no other but Continuous.
#ifndef EMFOLD_WORKER_MODEL_NODE_NODE_H_
#define EMFOLD_WORKER_MODEL_NODE_NODE_H_

#include <cstdint>
#include <limits>

#include "worker/kernels/tile.h"
#include "worker/model/node/frame.h"
#include "worker/model/node/placement.h"
#include "worker/model/node/workspace.h"

namespace emfold {

class Calibrated;
class Clustering;
class Continuous;
class Decodable;
class Estimable;
class Generative;
class Latent;

// The log-density outside the support.
inline constexpr double kImpossible = -std::numeric_limits<double>::infinity();

class Node {
 public:
  // Every copy's statistics start with the sum of its rows' weights. If it has components, the
  // weight that went to each of them comes next. The order of the rest is the node's own.
  static constexpr int kTotalWeight = 0;
  static constexpr int kComponentWeights = 1;

  // All the memory that a node uses. Layout and memory estimates rely on it being complete.
  struct Needs {
    // These three are counts of doubles, for each copy.
    int64_t coefficients = 0;
    // Every statistic must be linear in the weights, so that statistics can be added and scaled.
    int64_t statistics = 0;
    // How many of the last statistics serve one M-step only, and so are not saved with a model.
    int64_t transient_statistics = 0;
    // How many components, states or topics share its rows.
    int components = 0;
    // Whether the last of them is the noise of node/noise.h.
    bool has_noise = false;

    // Lines of a tile (see kernels/tile.h): for each copy in Frame::scratch, and for all the copies
    // together in Frame::temporary.
    int scratch_lines = 0;
    int temporary_lines = 0;
    // Whether Score and Accumulate see the coefficients and statistics with the copies side by
    // side, so that the values of one label form one vector. Prepare and Update always see the
    // values of one copy together.
    bool is_interleaved = false;

    // Memory that grows with the data: the doubles that a call takes for each distinct label of a
    // list, and for each step in a run of missing labels; and those that its Decoder keeps for each
    // page of steps.
    int values_per_distinct_label = 0;
    int values_per_missing_step = 0;
    int values_per_decoded_page = 0;
    // Null if it needs no Frame::workspaces.
    const WorkspaceFactory* workspace = nullptr;
  };

  virtual ~Node() = default;

  virtual Needs needs() const = 0;

  // Turns one copy's parameters into the form that scores fastest. The coefficients start as zeros.
  virtual void Prepare(const double* parameters, double* coefficients) const = 0;

  // scores[c][i] += the log-density of row i under copy c. A missing cell adds nothing.
  virtual void Score(const Frame& frame, Tile scores) const = 0;

  // Adds row i, with weight weights[c][i], to copy c's statistics; totals[c] is the sum of those
  // weights. If place().remembers is true, Score must have run on the same frame.
  virtual void Accumulate(const Frame& frame, ConstTile weights, const double* totals) const = 0;

  // Model::Build calls this once. The accessors below are valid from then on.
  void PlaceAt(const Placement& place);

  const Placement& place() const { return place_; }
  int components() const { return components_; }
  // The components apart from any noise, which is the last.
  int real_components() const { return has_noise_ ? components_ - 1 : components_; }
  bool has_noise() const { return has_noise_; }
  // How many of a copy's first statistics are saved with a model.
  int64_t kept_statistics() const { return kept_statistics_; }

  // Every node samples and imputes.
  const Generative& generative() const { return *generative_; }
  // Each of these is null if the node does not have the role.
  const Estimable* estimable() const { return estimable_; }     // It has parameters.
  const Calibrated* calibrated() const { return calibrated_; }  // It first fits all the rows.
  const Continuous* continuous() const { return continuous_; }  // It has a variance.
  const Latent* latent() const { return latent_; }              // It has children or topics.
  const Clustering* clustering() const { return clustering_; }  // Its components share rows.
  const Decodable* decodable() const { return decodable_; }     // Its states share steps.

 protected:
  // This node's parts of the model's arrays, with a line for each copy.
  ConstTile Coefficients(const Frame& frame) const {
    return place_.coefficients.In(frame.coefficients);
  }
  Tile Statistics(const Frame& frame) const { return place_.statistics.In(frame.statistics); }
  template <typename DrawOrFrame>
  const double* Parameters(const DrawOrFrame& source, int copy) const {
    return place_.parameters.In(source.parameters)[copy];
  }
  // The position of one of its columns among the model's inputs.
  int Input(int column = 0) const { return place_.first_input + column; }

 private:
  Placement place_;
  int components_ = 0;
  bool has_noise_ = false;
  int64_t kept_statistics_ = 0;
  const Generative* generative_ = nullptr;
  const Estimable* estimable_ = nullptr;
  const Calibrated* calibrated_ = nullptr;
  const Continuous* continuous_ = nullptr;
  const Latent* latent_ = nullptr;
  const Clustering* clustering_ = nullptr;
  const Decodable* decodable_ = nullptr;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_NODE_NODE_H_
