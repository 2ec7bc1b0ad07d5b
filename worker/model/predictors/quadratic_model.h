// A QuadraticModel is the second-order expansion of a node's Q about its current parameters,
//
//   Q(at + d) = Q(at) + g'd - d'Hd / 2,
//
// kept as statistics. It serves every node with predictors that least squares cannot fit.
// newton_step.h takes the M-step from it.
//
// A row's log-density depends on a few "coordinates". The first are the outputs of a Design, and
// have an "unknown" for each slot. The rest are "constants": a parameter that is the same in every
// row, on an unconstrained scale, with one unknown. With g_i and h_i a row's derivatives by the
// coordinates, g = X'(w g_i) and H = X' diag(w h_i) X.
#ifndef EMFOLD_WORKER_MODEL_PREDICTORS_QUADRATIC_MODEL_H_
#define EMFOLD_WORKER_MODEL_PREDICTORS_QUADRATIC_MODEL_H_

#include <cstdint>
#include <span>
#include <vector>

#include "worker/kernels/tile.h"
#include "worker/model/node/update_group.h"
#include "worker/model/predictors/cross_products.h"
#include "worker/model/predictors/design.h"
#include "worker/model/predictors/design_block.h"
#include "worker/model/predictors/row_density.h"

namespace emfold {

// Unless a comment says otherwise, a pointer is to the start of a copy's parameters or statistics.
class QuadraticModel {
 public:
  // A parameter of one value, and the link that gives its coordinate.
  struct Constant {
    int parameter;
    int64_t position;
    RowDensity::Link link;

    double Read(const double* parameters) const { return link.ToCoordinate(parameters[position]); }
    void Write(double at, double* parameters) const { parameters[position] = link.ToValue(at); }
  };

  // `layout.outputs` may be 0. Its statistics start at `statistics_at`, and those of each
  // coordinate follow those of the one before.
  QuadraticModel(const Design& design, LinearLayout layout, std::vector<Constant> constants,
                 int64_t statistics_at);

  const Design& design() const { return design_; }
  const LinearLayout& layout() const { return layout_; }
  const std::vector<Constant>& constants() const { return constants_; }
  const CrossProducts& products() const { return products_; }
  int outputs() const { return layout_.outputs; }
  int coordinates() const { return outputs() + static_cast<int>(constants_.size()); }
  int64_t statistics() const { return statistics_end_ - statistics_at_; }
  int64_t statistics_end() const { return statistics_end_; }

  // The index of a coordinate's first unknown.
  int FirstUnknown(int a) const {
    return a < outputs() ? a * design_.slots() : (outputs() * (design_.slots() - 1)) + a;
  }
  int unknowns() const { return FirstUnknown(coordinates()); }
  int UnknownsOf(int a) const { return FirstUnknown(a + 1) - FirstUnknown(a); }

  // Where the statistics of a coordinate, and of a pair a >= b, start.
  int64_t GradientAt(int a) const { return gradient_at_[a]; }
  int64_t CurvatureAt(int a, int b) const { return curvature_at_[(a * (a + 1) / 2) + b]; }

  // Each adds a line of weighted derivatives, which must be finite: w g_i for a coordinate, or
  // w h_i for a pair a >= b. The block must be centred for this copy.
  void AddGradient(const DesignBlock& block, int a, const double* line, double* statistics) const;
  void AddCurvature(const DesignBlock& block, int a, int b, const double* line,
                    double* statistics) const;

  // Calls visit(u, v, position) for each stored entry of H in the pair a >= b. The unknowns have
  // u >= v.
  template <typename Visit>
  void ForEachCurvature(int a, int b, Visit visit) const {
    const int u = FirstUnknown(a);
    const int v = FirstUnknown(b);
    const int64_t first = CurvatureAt(a, b);
    if (a >= outputs()) {
      for (int j = 0; j < UnknownsOf(b); ++j) visit(u, v + j, first + j);
      return;
    }
    products_.ForEach([&](int i, int j, int64_t position) {
      visit(u + i, v + j, first + position);
      if (a != b && i != j) visit(u + j, v + i, first + position);
    });
  }

  // Rewrites statistics that were taken under `from` as the expansion about `to`, with the numbers
  // taken about `centre`. The gradient becomes g - H d.
  void Move(const double* from, const double* to, std::span<const double> centre,
            double* statistics) const;

  // These do its part of the Estimable methods of the same names. The prior on the coefficients
  // is normal, with its weight as the precision.
  void Recentre(const Member& member, double* moved) const;
  void ExpectStatistics(double* statistics) const;
  void Gradient(const double* statistics, const double* parameters, double* gradient) const;
  double Penalty(const double* parameters, const Prior& prior) const;

  // The change in each unknown between two sets of parameters, about the centre of `at`.
  std::vector<double> Change(const double* from, const double* to, const double* at) const;
  // Adds a change in the unknowns, with the numbers taken about `centre`.
  void Add(std::span<const double> change, std::span<const double> centre,
           double* parameters) const;
  // g'd, for a change d.
  double Slope(const double* statistics, std::span<const double> change) const;
  std::vector<double> CentreOf(const double* parameters) const {
    return design_.CentreOf(parameters + layout_.means_at);
  }

 private:
  const Design& design_;
  LinearLayout layout_;
  std::vector<Constant> constants_;
  CrossProducts products_;
  std::vector<int64_t> gradient_at_;
  std::vector<int64_t> curvature_at_;
  int64_t statistics_at_;
  int64_t statistics_end_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_PREDICTORS_QUADRATIC_MODEL_H_
