#include "worker/model/predictors/count_density.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include "worker/model/family_parts/supports.h"
#include "worker/model/family_parts/zero_truncated.h"
#include "worker/model/node/family.h"
#include "worker/model/predictors/wrapped_density.h"

namespace emfold {
namespace {

// With o the odds of a zero, and g and c the gradient and curvature of log p(0), the term
// -log(1 - p(0)) has the gradient o g and the curvature o c - o (1 + o) g g'.
class TruncatedDensity final : public WrappedDensity<CountDensity> {
 public:
  using WrappedDensity::WrappedDensity;

  int working_lines() const override { return kLines + inner().working_lines(); }

  void Score(const Rows& rows, double* scores) const override {
    const Rows bounded = Bounded(rows);
    inner().Score(bounded, scores);
    const double* log_of_zero = ScoreZeros(bounded, rows.temporary);
    for (int i = 0; i < rows.rows; ++i) {
      if (rows.cells[i] == 0) scores[i] = kImpossible;
      if (rows.cells[i] > 0 && log_of_zero[i] < 0)
        scores[i] -= std::log(-std::expm1(log_of_zero[i]));
    }
  }

  void Differentiate(const Rows& rows, const Derivatives& derivatives) const override {
    const Rows bounded = Bounded(rows);
    inner().Differentiate(bounded, derivatives);
    const double* log_of_zero = ScoreZeros(bounded, rows.temporary);
    const Derivatives of_zero = {
        .gradient = rows.temporary.Lines(kGradient, kCurvature - kGradient),
        .curvature = rows.temporary.Lines(kCurvature, kLines - kCurvature)};
    inner().Differentiate(Zeros(bounded, rows.temporary), of_zero);
    const int size = coordinates();
    for (int i = 0; i < rows.rows; ++i) {
      const bool counts = rows.cells[i] > 0 && IsCount(rows.cells[i]) && log_of_zero[i] < 0;
      const double odds = counts ? 1 / std::expm1(-log_of_zero[i]) : 0;
      for (int a = 0, entry = 0; a < size; ++a) {
        const double added = odds * of_zero.gradient[a][i];
        derivatives.gradient[a][i] = counts ? derivatives.gradient[a][i] + added : 0;
        for (int b = 0; b <= a; ++b, ++entry) {
          const double change =
              (odds * of_zero.curvature[entry][i]) - (added * (1 + odds) * of_zero.gradient[b][i]);
          derivatives.curvature[entry][i] = counts ? derivatives.curvature[entry][i] + change : 0;
        }
      }
    }
  }

  double Mean(const Coordinates& at, double trials) const override {
    const double above_zero = -std::expm1(inner().LogOfZero(at, trials));
    return above_zero > 0 ? inner().Mean(at, trials) / above_zero : 1;
  }

  double Sample(const Coordinates& at, double trials, KeyedRandom& random) const override {
    return DrawAboveZero(
        inner().LogOfZero(at, trials), [&](double x) { return inner().RatioOfNext(at, trials, x); },
        [&] { return inner().Sample(at, trials, random); }, random);
  }

 private:
  // There is room for the derivatives in two coordinates, which no family of counts exceeds.
  enum Line : uint8_t {
    kEta = 0,
    kZeros = 1,
    kLogOfZero = 2,
    kGradient = 3,
    kCurvature = kGradient + 2,
    kLines = kCurvature + 3
  };

  // The same rows, with no eta so low that 1 - p(0) would underflow.
  static Rows Bounded(const Rows& rows) {
    double* eta = rows.temporary[kEta];
    for (int i = 0; i < rows.rows; ++i) eta[i] = std::max(rows.eta[i], -kMaxExponent);
    Rows bounded = rows;
    bounded.eta = eta;
    bounded.temporary = rows.temporary.Lines(kLines, rows.temporary.lines - kLines);
    return bounded;
  }

  // The same rows, with 0 in each cell that is not missing.
  static Rows Zeros(const Rows& rows, Tile lines) {
    for (int i = 0; i < rows.rows; ++i)
      lines[kZeros][i] = std::isnan(rows.cells[i]) ? rows.cells[i] : 0;
    Rows zeros = rows;
    zeros.cells = zeros.derived = lines[kZeros];
    return zeros;
  }

  const double* ScoreZeros(const Rows& rows, Tile lines) const {
    std::fill_n(lines[kLogOfZero], rows.rows, 0.0);
    inner().Score(Zeros(rows, lines), lines[kLogOfZero]);
    return lines[kLogOfZero];
  }
};

}  // namespace

std::unique_ptr<RowDensity> TruncateIfAsked(const v1::ModelSpec& spec,
                                            std::unique_ptr<CountDensity> density) {
  if (!IsZeroTruncated(spec)) return density;
  return std::make_unique<TruncatedDensity>(std::move(density));
}

}  // namespace emfold
