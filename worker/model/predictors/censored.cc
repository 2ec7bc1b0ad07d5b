#include "worker/model/predictors/censored.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "worker/model/node/predictors.h"
#include "worker/model/predictors/wrapped_density.h"

namespace emfold {
namespace {

using Tail = ContinuousDensity::Tail;

class Censored final : public WrappedDensity<ContinuousDensity> {
 public:
  using WrappedDensity::WrappedDensity;

  int working_lines() const override { return 1 + inner().working_lines(); }

  void Score(const Rows& rows, double* scores) const override {
    inner().Score(ExactRows(rows), scores);
    ForEachLimit(rows, [&](int i, const Coordinates& at, Tail tail) {
      const double x = rows.cells[i];
      if (inner().Admits(x)) {
        scores[i] += inner().LogTail(ContinuousDensity::CellOf(rows, i), at, tail);
      } else if ((x > 0) == (tail == Tail::kUpper)) {
        // A limit outside the support leaves either none of the distribution or all of it.
        scores[i] = kImpossible;
      }
    });
  }

  void Differentiate(const Rows& rows, const Derivatives& derivatives) const override {
    inner().Differentiate(ExactRows(rows), derivatives);
    ForEachLimit(rows, [&](int i, const Coordinates& at, Tail tail) {
      if (!inner().Admits(rows.cells[i])) return;
      inner().Write(inner().DifferentiateTail(ContinuousDensity::CellOf(rows, i), at, tail), i,
                    derivatives);
    });
  }

 private:
  // The same rows, with the censored cells missing.
  static Rows ExactRows(const Rows& rows) {
    double* cells = rows.temporary[0];
    for (int i = 0; i < rows.rows; ++i)
      cells[i] = rows.censoring[i] == 0 ? rows.cells[i] : std::numeric_limits<double>::quiet_NaN();
    Rows exact = rows;
    exact.cells = cells;
    exact.temporary = rows.temporary.Lines(1, rows.temporary.lines - 1);
    return exact;
  }

  template <typename Visit>
  static void ForEachLimit(const Rows& rows, Visit visit) {
    for (int i = 0; i < rows.rows; ++i) {
      if (std::isnan(rows.cells[i]) || rows.censoring[i] == 0) continue;
      visit(i, rows.At(i), rows.censoring[i] > 0 ? Tail::kUpper : Tail::kLower);
    }
  }
};

}  // namespace

std::unique_ptr<RowDensity> CensorIfAsked(const v1::ModelSpec& spec,
                                          std::unique_ptr<ContinuousDensity> density) {
  const auto censors = [](const Covariate& covariate) {
    return covariate.kind == Covariate::Kind::kCensoring;
  };
  if (std::ranges::none_of(CovariatesOf(spec), censors)) return density;
  return std::make_unique<Censored>(std::move(density));
}

}  // namespace emfold
