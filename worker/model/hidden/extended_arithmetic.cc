// Arithmetic::WithExponents, for chains with structural zeros. In those, a state can fall any
// distance behind the others and still matter later, so each probability has a binary exponent of
// its own. The recursions then need no exponential or logarithm, and visit only the possible moves.
//
// Nothing is normalised as it goes. `forward` is alpha over the product of the steps' tops, and
// `scales` is 1 at a sequence's first step and otherwise 0.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <numeric>
#include <vector>

#include "worker/kernels/elementwise.h"
#include "worker/kernels/tables.h"
#include "worker/model/hidden/chain.h"
#include "worker/model/node/node.h"

namespace emfold {
namespace {

// A term this many bits below the largest of its sum is dropped.
constexpr double kLeastExponentOfTerm = -100;
// A smaller posterior is 0, so that its products with such terms are not subnormal.
constexpr double kLeastExponentOfPosterior = -860;
// Below this, exponents stop being exact whole numbers.
constexpr double kLeastExponentOfSequence = -0x1p50;

constexpr unsigned kFractionBits = 52;
constexpr uint64_t kExponentBias = 1023;
// A sum with this is rounded to a whole number, which then lies in its lowest bits.
constexpr double kRounder = 0x1.8p52;

// 2^exponent, for a whole exponent. It is 0 if that is under `least`, or is NaN.
double PowerOfTwo(double exponent, double least) {
  const uint64_t bits = (std::bit_cast<uint64_t>(exponent + kRounder) + kExponentBias)
                        << kFractionBits;
  return std::bit_cast<double>(exponent >= least ? bits : 0);
}

// mantissa * 2^exponent. Zero has the exponent -inf.
struct Extended {
  double mantissa = 1;
  double exponent = 0;

  static Extended Of(double value) {
    int exponent = 0;
    const double mantissa = std::frexp(value, &exponent);
    return {.mantissa = mantissa, .exponent = value > 0 ? exponent : kImpossible};
  }

  Extended operator*(Extended other) const {
    return {.mantissa = mantissa * other.mantissa, .exponent = exponent + other.exponent};
  }
  Extended operator/(Extended other) const {
    return {.mantissa = mantissa / other.mantissa, .exponent = exponent - other.exponent};
  }

  // The same number with a mantissa from 1 to 2.
  Extended Normalised() const {
    const auto bits = std::bit_cast<uint64_t>(mantissa);
    const auto shift = static_cast<int64_t>((bits >> kFractionBits) - kExponentBias);
    return {
        .mantissa = std::bit_cast<double>(bits - (static_cast<uint64_t>(shift) << kFractionBits)),
        .exponent = exponent + static_cast<double>(shift)};
  }
  double Probability() const { return mantissa * PowerOfTwo(exponent, kLeastExponentOfPosterior); }
  // The mantissa that it would have with a larger exponent.
  double AlignedTo(double top) const {
    return mantissa * PowerOfTwo(exponent - top, kLeastExponentOfTerm);
  }
};

// An Extended for each state.
struct Line {
  double* mantissas;
  double* exponents;

  Extended operator[](int state) const {
    return {.mantissa = mantissas[state], .exponent = exponents[state]};
  }
  void Set(int state, Extended value) const {
    mantissas[state] = value.mantissa;
    exponents[state] = value.exponent;
  }
};

Line EmittedAt(const ForwardPage& page, int t) {
  return {.mantissas = page.emitted[t], .exponents = page.exponents.emitted[t]};
}
Line ForwardAt(const ForwardPage& page, int t) {
  return {.mantissas = page.forward[t], .exponents = page.exponents.forward[t]};
}

Extended TotalAt(const ForwardPage& page, int t) {
  const Line alpha = ForwardAt(page, t);
  Extended total = {.mantissa = 0,
                    .exponent = *std::max_element(alpha.exponents, alpha.exponents + page.states)};
  for (int j = 0; j < page.states; ++j) total.mantissa += alpha[j].AlignedTo(total.exponent);
  return total;
}

// A square matrix without its zeros.
class SparseMatrix {
 public:
  struct Entry {
    Extended value;
    int column;
  };

  SparseMatrix(ConstTile dense, int size) {
    starts_.reserve(size + 1);
    entries_.reserve(4 * static_cast<size_t>(size));
    for (int i = 0; i < size; ++i) {
      starts_.push_back(entries_.size());
      for (int j = 0; j < size; ++j) {
        if (dense[i][j] > 0) entries_.push_back({.value = Extended::Of(dense[i][j]), .column = j});
      }
    }
    starts_.push_back(entries_.size());
  }

  std::span<const Entry> operator[](int row) const {
    return {entries_.data() + starts_[row], entries_.data() + starts_[row + 1]};
  }

 private:
  std::vector<size_t> starts_;
  std::vector<Entry> entries_;
};

using SparseRow = std::span<const SparseMatrix::Entry>;

double TopExponent(SparseRow row, Line line) {
  double top = kImpossible;
  for (const auto& [value, column] : row)
    top = std::max(top, value.exponent + line.exponents[column]);
  return top;
}

void StepForward(const SparseMatrix& into, const ForwardPage& page, int t) {
  const Line before = ForwardAt(page, t - 1);
  const Line emitted = EmittedAt(page, t);
  const Line alpha = ForwardAt(page, t);
  for (int j = 0; j < page.states; ++j) {
    Extended sum = {.mantissa = 0, .exponent = TopExponent(into[j], before)};
    for (const auto& [value, from] : into[j])
      sum.mantissa += (value * before[from]).AlignedTo(sum.exponent);
    alpha.Set(j, (sum * emitted[j]).Normalised());
  }
}

// Takes beta from step t to the one before, and counts the moves between them. `terms` has the
// products of step t's beta and emissions.
void StepBack(const SparseMatrix& out_of, const ForwardPage& page, int t, Line terms, Line beta,
              Tile pairs) {
  const Line before = ForwardAt(page, t - 1);
  for (int i = 0; i < page.states; ++i) {
    Extended sum = {.mantissa = 0, .exponent = TopExponent(out_of[i], terms)};
    const double share = (before[i] * Extended{.exponent = sum.exponent}).Probability();
    double* counts = pairs[i];
    for (const auto& [value, to] : out_of[i]) {
      const double term = (value * terms[to]).AlignedTo(sum.exponent);
      sum.mantissa += term;
      counts[to] += share * term;
    }
    beta.Set(i, sum.Normalised());
  }
}

class ExtendedArithmetic final : public Arithmetic {
 public:
  void Emit(const Emission& emission, const Block& steps, const ForwardPage& page) const override {
    const Tile logs = emission.log_densities;
    double* tops = page.tops;
    std::copy_n(logs[0], steps.rows, tops);
    for (int k = 1; k < logs.lines; ++k) {
      for (int t = 0; t < steps.rows; ++t) tops[t] = std::max(tops[t], logs[k][t]);
    }
    std::array<double, kBlockRows> exponents{};
    for (int k = 0; k < logs.lines; ++k) {
      double* line = logs[k];
      for (int t = 0; t < steps.rows; ++t) {
        // The limit also replaces a NaN, where no state can emit the step.
        const double log = std::max(8 * kLeastExponentOfSequence, line[t] - tops[t]);
        exponents[t] = ((log * std::numbers::log2e) + kRounder) - kRounder;
        line[t] = std::clamp(log - (exponents[t] * std::numbers::ln2), -1.0, 1.0);
      }
      kernels::Exp(line, steps.rows);
      for (int t = 0; t < steps.real_rows; ++t) page.exponents.emitted[t][k] = exponents[t];
    }
    kernels::Transpose(logs, page.emitted.Lines(0, steps.real_rows));
  }

  bool Forward(const Chain& chain, const ForwardPage& page,
               std::span<const Steps::Run> runs) const override {
    const SparseMatrix into(chain.reversed, chain.states);
    for (const Steps::Run run : runs) {
      std::fill(page.scales + run.begin, page.scales + run.end, 0.0);
      if (run.opens) {
        page.scales[run.begin] = 1;
        for (int j = 0; j < chain.states; ++j) {
          ForwardAt(page, run.begin)
              .Set(j, Extended::Of(chain.initial[j]) * EmittedAt(page, run.begin)[j]);
        }
      }
      for (int t = run.begin + (run.opens ? 1 : 0); t < run.end; ++t) StepForward(into, page, t);
      if (TotalAt(page, run.end - 1).exponent < kLeastExponentOfSequence) return false;
    }
    return true;
  }

  double LogDensity(const ForwardPage& page, int begin, int end) const override {
    const Extended before = page.scales[begin] == 1 ? Extended() : TotalAt(page, begin - 1);
    const Extended ratio = TotalAt(page, end - 1) / before;
    return std::reduce(page.tops + begin, page.tops + end) + std::log(ratio.mantissa) +
           (ratio.exponent * std::numbers::ln2);
  }

  double Filtered(const ForwardPage& page, int step, int state) const override {
    return (ForwardAt(page, step)[state] / TotalAt(page, step)).Probability();
  }

  // Beta includes the sequence's weight, over its density.
  void Backward(const Chain& chain, const ForwardPage& page, std::span<const Steps::Run> runs,
                const double* weights, const BackwardState& state) const override {
    const SparseMatrix out_of(chain.transitions, chain.states);
    const Line beta = {.mantissas = state.beta, .exponents = state.exponents_of_beta};
    std::vector<double> of_terms(2 * static_cast<size_t>(chain.states));
    const Line terms = {.mantissas = of_terms.data(), .exponents = &of_terms[chain.states]};
    for (int r = static_cast<int>(runs.size()) - 1; r >= 0; --r) {
      const Steps::Run run = runs[r];
      if (run.closes) {
        const Extended last = Extended::Of(weights[run.sequence]) / TotalAt(page, run.end - 1);
        for (int j = 0; j < chain.states; ++j) beta.Set(j, last);
      }
      for (int t = run.end - 1; t >= run.begin; --t) {
        const Line alpha = ForwardAt(page, t);
        const Line emitted = EmittedAt(page, t);
        double* smoothed = state.smoothed[t];
        for (int j = 0; j < chain.states; ++j) {
          smoothed[j] = (alpha[j] * beta[j]).Probability();
          terms.Set(j, emitted[j] * beta[j]);
        }
        if (t > run.begin || !run.opens) StepBack(out_of, page, t, terms, beta, state.pairs);
      }
    }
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
