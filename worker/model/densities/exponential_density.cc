#include "worker/model/densities/exponential_density.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "worker/model/densities/standard_distributions.h"
#include "worker/model/family_parts/supports.h"
#include "worker/model/predictors/censored.h"

namespace emfold {
namespace {

class ExponentialRows final : public ContinuousDensity {
 public:
  std::span<const Link> links() const override {
    static constexpr std::array kLinks = {
        Link{.coordinate = 0, .function = Link::Function::kMinusLog}};
    return kLinks;
  }

  bool Admits(double x) const override { return x >= 0; }
  double CellsPerEta(const Coordinates& at) const override { return BoundedExp(at[0]); }
  Coordinates Guess(const ColumnSummary& column) const override {
    return {std::log(PositiveMean(column))};
  }

  void Score(const Rows& rows, double* scores) const override {
    ScoreEach(rows, scores, [](Cell cell, double eta) {
      return -std::max(eta, -kMaxExponent) - (cell.x * BoundedExp(-eta));
    });
  }

  void Differentiate(const Rows& rows, const Derivatives& derivatives) const override {
    DifferentiateEach(rows, derivatives, [](Cell cell, double eta) {
      const double ratio = cell.x * BoundedExp(-eta);
      return RowDerivatives{.gradient = {ratio - 1}, .curvature = {ratio}};
    });
  }

  double LogTail(Cell cell, const Coordinates& at, Tail tail) const override {
    return TailAt(cell, at, tail).value;
  }

  RowDerivatives DifferentiateTail(Cell cell, const Coordinates& at, Tail tail) const override {
    const TaylorTerms in_z = TailAt(cell, at, tail);
    return {.gradient = {-in_z.first}, .curvature = {-in_z.second}};
  }

  double Mean(const Coordinates& at, double /*trials*/) const override { return BoundedExp(at[0]); }
  double Sample(const Coordinates& at, double /*trials*/, KeyedRandom& random) const override {
    return -std::log(random.Uniform()) * BoundedExp(at[0]);
  }

 private:
  static TaylorTerms TailAt(Cell cell, const Coordinates& at, Tail tail) {
    const double z = std::log(cell.x) - at[0];
    return tail == Tail::kLower ? StandardExtremeValue().log_lower_tail(z)
                                : StandardExtremeValue().log_upper_tail(z);
  }
};

}  // namespace

std::unique_ptr<RowDensity> ExponentialDensity(const v1::ModelSpec& spec) {
  return CensorIfAsked(spec, std::make_unique<ExponentialRows>());
}

}  // namespace emfold
