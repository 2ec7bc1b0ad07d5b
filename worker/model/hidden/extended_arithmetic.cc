// Arithmetic::WithExponents, through the kernels of kernels/extended_chain.h. `forward` is alpha
// over the product of the steps' tops, and `scales` is 1 at a sequence's first step and otherwise
// 0.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "worker/kernels/extended_chain.h"
#include "worker/kernels/tables.h"
#include "worker/model/hidden/chain.h"
#include "worker/model/hidden/extended.h"

namespace emfold {
namespace {

Extended ForwardAt(const ForwardPage& page, int t, int state) {
  return {.mantissa = page.forward[t][state], .exponent = page.exponents.forward[t][state]};
}

Extended TotalAt(const ForwardPage& page, int t) {
  return SumOf(page.states, [&](int j) { return ForwardAt(page, t, j); });
}

// The sum of alpha times beta.
Extended TotalWithRest(std::span<const double> after, const ForwardPage& page, int t) {
  return SumOf(page.states, [&](int j) { return ForwardAt(page, t, j) * Extended::Exp(after[j]); });
}

void Open(const Chain& chain, const ForwardPage& page, int t) {
  page.scales[t] = 1;
  for (int j = 0; j < chain.states; ++j) {
    const Extended initial = Extended::Of(chain.initial[j]);
    page.forward[t][j] = initial.mantissa * page.emitted[t][j];
    page.exponents.forward[t][j] = initial.exponent + page.exponents.emitted[t][j];
  }
}

class ExtendedArithmetic final : public Arithmetic {
 public:
  void Emit(const Emission& emission, const Block& steps, const ForwardPage& page) const override {
    const Tile logs = emission.log_densities;
    double* tops = page.tops;
    std::copy_n(logs[0], steps.rows, tops);
    for (int k = 1; k < logs.lines; ++k) {
      const double* line = logs[k];
      for (int t = 0; t < steps.rows; ++t) tops[t] = std::max(tops[t], line[t]);
    }
    kernels::Transpose(logs, page.emitted.Lines(0, steps.real_rows));
    kernels::SplitEmissions(page.states, steps.real_rows, tops, ForKernels(page));
  }

  bool Forward(const Chain& chain, const ForwardPage& page,
               std::span<const Steps::Run> runs) const override {
    for (const Steps::Run run : runs) {
      std::fill(page.scales + run.begin, page.scales + run.end, 0.0);
      if (run.opens) Open(chain, page, run.begin);
    }
    kernels::ForwardExtended(chain, ForKernels(page), runs);
    return std::ranges::all_of(runs, [&page](const Steps::Run& run) {
      return TotalAt(page, run.end - 1).exponent >= kernels::kLeastExactExponent;
    });
  }

  double LogDensity(const ForwardPage& page, int begin, int end) const override {
    const Extended before = page.scales[begin] == 1 ? Extended() : TotalAt(page, begin - 1);
    const Extended ratio = TotalAt(page, end - 1) / before;
    return std::reduce(page.tops + begin, page.tops + end) + ratio.Log();
  }

  double Filtered(const ForwardPage& page, int step, int state) const override {
    return (ForwardAt(page, step, state) / TotalAt(page, step)).Value();
  }

  void ReadFiltered(const ForwardPage& page, int step, std::span<double> logs) const override {
    const Extended total = TotalAt(page, step);
    for (int j = 0; j < page.states; ++j) logs[j] = (ForwardAt(page, step, j) / total).Log();
  }

  void WriteFiltered(std::span<const double> logs, const ForwardPage& page,
                     int step) const override {
    for (int j = 0; j < page.states; ++j) {
      const Extended filtered = Extended::Exp(logs[j]);
      page.forward[step][j] = filtered.mantissa;
      page.exponents.forward[step][j] = filtered.exponent;
    }
  }

  bool Reaches(std::span<const double> after, const ForwardPage& page, int step) const override {
    return TotalWithRest(after, page, step).exponent >= kernels::kLeastExactExponent;
  }

  void WriteBeta(std::span<const double> after, double weight, const ForwardPage& page, int step,
                 const BackwardState& state) const override {
    const Extended factor = Extended::Of(weight) / TotalWithRest(after, page, step);
    for (int j = 0; j < page.states; ++j) {
      const Extended beta = Extended::Exp(after[j]) * factor;
      state.beta[j] = beta.mantissa;
      state.exponents_of_beta[j] = beta.exponent;
    }
  }

  // Only the last run can go on from the next page, and only the first into the one before.
  void Backward(const Chain& chain, const ForwardPage& page, std::span<const Steps::Run> runs,
                const double* weights, const BackwardState& state) const override {
    const auto count = static_cast<int>(runs.size());
    const int64_t width = kernels::PadStates(chain.states);
    std::vector<double> values(2 * width * count);
    const Tile mantissas = {.data = values.data(), .lines = count, .stride = width};
    const Tile exponents = {.data = mantissas[count], .lines = count, .stride = width};
    for (int r = 0; const Steps::Run run : runs) {
      if (run.closes) {
        const Extended last = Extended::Of(weights[run.sequence]) / TotalAt(page, run.end - 1);
        std::fill_n(mantissas[r], chain.states, last.mantissa);
        std::fill_n(exponents[r], chain.states, last.exponent);
      } else {
        std::copy_n(state.beta, chain.states, mantissas[r]);
        std::copy_n(state.exponents_of_beta, chain.states, exponents[r]);
      }
      ++r;
    }
    kernels::BackwardExtended(chain, ForKernels(page), runs,
                              {.beta_mantissas = mantissas,
                               .beta_exponents = exponents,
                               .smoothed = state.smoothed,
                               .counts = state.pairs});
    std::copy_n(mantissas[0], chain.states, state.beta);
    std::copy_n(exponents[0], chain.states, state.exponents_of_beta);
  }

  double Count(const Chain& /*chain*/, ConstTile pairs, int from, int to) const override {
    return pairs[from][to];
  }

  // Transitions that vary have no zeros, so Trellis never brings them here.
  void Moves(const ForwardPage& /*page*/, const BackwardState& /*state*/, int /*from*/,
             int /*begin*/, int /*end*/, double /*weight*/, Tile /*moves*/) const override {}
};

}  // namespace

const Arithmetic& Arithmetic::WithExponents() {
  static const auto& arithmetic = *new ExtendedArithmetic();
  return arithmetic;
}

}  // namespace emfold
