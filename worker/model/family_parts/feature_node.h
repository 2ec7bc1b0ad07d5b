// FeatureNode is the base class of the families whose log-density is linear in a few features of a
// cell, as that of an exponential family is. It implements Score and Accumulate:
//
//   log p(x)      = sum over f of factor_f feature_f(x)
//   statistics_f += sum over i of w_i feature_f(x_i),  for the first few features
//
// A subclass computes the features, and its Prepare writes the factors as its first coefficients.
// Feature 0 must be 1 for a cell in the support. For any other cell, every feature that is a
// statistic must be 0.
#ifndef EMFOLD_WORKER_MODEL_FAMILY_PARTS_FEATURE_NODE_H_
#define EMFOLD_WORKER_MODEL_FAMILY_PARTS_FEATURE_NODE_H_

#include <cstdint>

#include "worker/model/family_parts/leaf_node.h"

namespace emfold {

class FeatureNode : public NumericNode {
 public:
  Needs needs() const override;
  void Score(const Frame& frame, Tile scores) const override;
  void Accumulate(const Frame& frame, ConstTile weights, const double* totals) const override;

 protected:
  struct Shape {
    int features;
    int statistics;
    // How many coefficients follow the factors.
    int64_t further_coefficients = 0;
    // How many temporary lines follow the features.
    int working_lines = 0;
    // If false, OwnFeatures is not called, and the kernels take all the copies at once.
    bool has_own_features = true;
  };

  explicit FeatureNode(Shape shape) : shape_(shape) {}

  // Fills a line for each feature that is the same for every copy.
  virtual void SharedFeatures(const Block& block, Tile lines) const = 0;

  // Fills the lines of the features that depend on the parameters, for one copy.
  virtual void OwnFeatures(const Block& /*block*/, const double* /*coefficients*/,
                           Tile /*lines*/) const {}

  // log p, for use as a factor. If p is 0, a row whose feature is 0 gets nothing from it, and any
  // other row is impossible.
  static double LogFactor(double p);
  // The same for log(1 - p).
  static double LogFactorOfComplement(double p);

  // The base measure is the term of the log-density that has no parameters. This gives it for a
  // cell outside the support: 0 if the cell is missing, and otherwise -inf.
  static double MissingOrImpossible(double x);

 private:
  // How many copies a call of a kernel can take.
  int CopiesAtOnce() const { return shape_.has_own_features ? 1 : place().copies; }

  Shape shape_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_FAMILY_PARTS_FEATURE_NODE_H_
