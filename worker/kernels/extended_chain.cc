#include "worker/kernels/extended_chain.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <numbers>
#include <utility>
#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "worker/kernels/extended_chain.cc"
#include "hwy/foreach_target.h"
// Everything below is compiled once for each instruction set.
#include "worker/kernels/exponential-inl.h"
#include "worker/kernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace emfold::kernels::HWY_NAMESPACE {

// A term whose exponent is this far below the largest of its sum is dropped.
constexpr double kLeastExponentOfTerm = -160;
// A smaller posterior is 0, so that its products with such terms are not subnormal.
constexpr double kLeastExponentOfPosterior = -800;
// Mantissas drift by a few bits a step. Between normalisations, the exponents need not wait for
// them.
constexpr int kStepsToNormalise = 4;
// A sum with this is rounded to a whole number, which then lies in its lowest bits.
constexpr double kRounder = 0x1.8p52;

struct Extended {
  Vector mantissa;
  Vector exponent;
};

HWY_INLINE Extended Times(Extended first, Extended second) {
  return {.mantissa = first.mantissa * second.mantissa,
          .exponent = first.exponent + second.exponent};
}

// mantissa 2^exponent, or 0 if the exponent is under `least`.
HWY_INLINE Vector ValueOf(Vector mantissa, Vector exponent, double least) {
  const auto power = hn::ShiftLeft<52>(hn::BitCast(Bits(), exponent + Splat(kRounder + 1023)));
  return mantissa * hn::IfThenElseZero(exponent > Splat(least), hn::BitCast(Doubles(), power));
}

// The same numbers, with mantissas from 1 to 2.
HWY_INLINE Extended Normalised(Extended x) {
  const auto biased = hn::BitCast(Doubles(), hn::ShiftRight<52>(hn::BitCast(Bits(), x.mantissa)));
  return {.mantissa = hn::Or(hn::AndNot(hn::Inf(Doubles()), x.mantissa), Splat(1)),
          .exponent = x.exponent + (hn::Or(biased, Splat(0x1p52)) - Splat(0x1p52 + 1023))};
}

struct Line {
  HWY_INLINE Extended At(int state) const {
    return {.mantissa = Load(mantissas + state), .exponent = Load(exponents + state)};
  }
  HWY_INLINE void Set(int state, Extended x) const {
    Store(x.mantissa, mantissas + state);
    Store(x.exponent, exponents + state);
  }
  HWY_INLINE void SetWithPadding(int state, int states, Extended x) const {
    const auto is_state = hn::FirstN(Doubles(), std::min(states - state, kLanes));
    Set(state, {.mantissa = hn::IfThenElseZero(is_state, x.mantissa),
                .exponent = hn::IfThenElseZero(is_state, x.exponent)});
  }

  double* mantissas;
  double* exponents;
};

HWY_INLINE Line EmittedAt(const ExtendedPage& page, int t) {
  return {.mantissas = page.mantissas.emitted[t], .exponents = page.exponents.emitted[t]};
}
HWY_INLINE Line ForwardAt(const ExtendedPage& page, int t) {
  return {.mantissas = page.mantissas.forward[t], .exponents = page.exponents.forward[t]};
}

// A line with zeros on both sides, so that a diagonal can read past its ends.
class GuardedLine {
 public:
  explicit GuardedLine(int states)
      : states_(states),
        mantissas_(PadStates(states) + (2 * kLanes)),
        exponents_(mantissas_.size(), kExponentOfZero) {}

  Line line() { return {.mantissas = &mantissas_[kLanes], .exponents = &exponents_[kLanes]}; }
  void CopyFrom(Line other) {
    std::copy_n(other.mantissas, states_, line().mantissas);
    std::copy_n(other.exponents, states_, line().exponents);
  }

 private:
  int states_;
  std::vector<double> mantissas_;
  std::vector<double> exponents_;
};

// The part of a matrix's diagonal that lies in one vector of rows.
struct Piece {
  HWY_INLINE Extended TimesLine(Line line) const {
    return Times({.mantissa = Load(mantissas.data()), .exponent = Load(exponents.data())},
                 line.At(first_column));
  }

  int first_column = 0;
  std::array<double, kLanes> mantissas = {};
  std::array<double, kLanes> exponents = {};
  std::array<double, kLanes> counts = {};
};

// For each vector of rows, the pieces that are not all 0.
std::vector<std::vector<Piece>> CutIntoPieces(ConstTile matrix, int states) {
  std::vector<std::vector<Piece>> pieces((states + kLanes - 1) / kLanes);
  for (int row = 0; row < states; ++row) {
    const int lane = row % kLanes;
    std::vector<Piece>& own = pieces[row / kLanes];
    for (int column = 0; column < states; ++column) {
      if (matrix[row][column] == 0) continue;
      auto piece = std::ranges::lower_bound(own, column - lane, {}, &Piece::first_column);
      if (piece == own.end() || piece->first_column != column - lane) {
        piece = own.insert(piece, {.first_column = column - lane});
        piece->exponents.fill(kExponentOfZero);
      }
      int exponent = 0;
      piece->mantissas[lane] = std::frexp(matrix[row][column], &exponent);
      piece->exponents[lane] = exponent;
    }
  }
  return pieces;
}

HWY_INLINE Vector TopExponent(const std::vector<Piece>& pieces, Line line) {
  Vector top = Splat(kExponentOfZero);
  for (const Piece& piece : pieces) top = hn::Max(top, piece.TimesLine(line).exponent);
  return top;
}

// The mantissa that a term has under a larger exponent.
HWY_INLINE Vector Aligned(Extended term, Vector top) {
  return ValueOf(term.mantissa, term.exponent - top, kLeastExponentOfTerm);
}

HWY_INLINE Vector Posterior(Extended x) {
  return ValueOf(x.mantissa, x.exponent, kLeastExponentOfPosterior);
}

void SplitEmissions(int states, int steps, const double* tops, const ExtendedPage& page) {
  const Vector least = Splat(1.25 * kLeastExactExponent);
  for (int t = 0; t < steps; ++t) {
    const Line emitted = EmittedAt(page, t);
    for (int j = 0; j < states; j += kLanes) {
      // This is NaN where no state can emit the step.
      const Vector gap = Load(emitted.mantissas + j) - Splat(tops[t]);
      const auto is_exact = gap > least;
      const Vector exponent =
          hn::MulAdd(gap, Splat(std::numbers::log2e), Splat(kRounder)) - Splat(kRounder);
      const Vector rest[1] = {
          hn::IfThenElseZero(is_exact, hn::NegMulAdd(exponent, Splat(std::numbers::ln2), gap))};
      Vector mantissa[1];
      Polynomial(kExpSeries, rest, mantissa);
      emitted.SetWithPadding(
          j, states,
          {.mantissa = mantissa[0],
           .exponent = hn::IfThenElse(is_exact, exponent, Splat(kExponentOfZero))});
    }
  }
}

void ForwardExtended(const Chain& chain, const ExtendedPage& page, std::span<const Run> runs) {
  const int states = chain.states;
  const std::vector<std::vector<Piece>> moves = CutIntoPieces(chain.reversed, states);
  GuardedLine first(states);
  GuardedLine second(states);
  for (const Run run : runs) {
    const int begin = run.begin + (run.opens ? 1 : 0);
    first.CopyFrom(ForwardAt(page, begin - 1));
    Line before = first.line();
    Line after = second.line();
    for (int t = begin; t < run.end; ++t) {
      const Line emitted = EmittedAt(page, t);
      const Line forward = ForwardAt(page, t);
      for (int j = 0; const std::vector<Piece>& pieces : moves) {
        Extended sum = {.mantissa = Zero(), .exponent = TopExponent(pieces, before)};
        for (const Piece& piece : pieces)
          sum.mantissa = sum.mantissa + Aligned(piece.TimesLine(before), sum.exponent);
        sum = Times(sum, emitted.At(j));
        if (t % kStepsToNormalise == 0) sum = Normalised(sum);
        after.Set(j, sum);
        forward.SetWithPadding(j, states, sum);
        j += kLanes;
      }
      std::swap(before, after);
    }
  }
}

// A possible transition into some state.
struct Move {
  int from;
  double mantissa;
  double exponent;
};

std::vector<std::vector<Move>> ListMoves(const Chain& chain) {
  std::vector<std::vector<Move>> moves(chain.states);
  for (int to = 0; to < chain.states; ++to) {
    for (int from = 0; from < chain.states; ++from) {
      int exponent = 0;
      const double mantissa = std::frexp(chain.transitions[from][to], &exponent);
      if (mantissa > 0)
        moves[to].push_back(
            {.from = from, .mantissa = mantissa, .exponent = static_cast<double>(exponent)});
    }
  }
  return moves;
}

// The lanes are starts, so no value crosses lanes, and the states of a step need not wait in turn.
HWY_INLINE Extended SumOverMoves(const std::vector<Move>& moves, Line before) {
  const auto term = [before](const Move& move) HWY_ATTR {
    return Times(before.At(move.from * kLanes),
                 {.mantissa = Splat(move.mantissa), .exponent = Splat(move.exponent)});
  };
  Extended sum = {.mantissa = Zero(), .exponent = Splat(kExponentOfZero)};
  for (const Move& move : moves) sum.exponent = hn::Max(sum.exponent, term(move).exponent);
  for (const Move& move : moves) sum.mantissa = sum.mantissa + Aligned(term(move), sum.exponent);
  return sum;
}

void ForwardExtendedStarts(const Chain& chain, const ExtendedPage& page, int begin, int end,
                           Tile mantissas, Tile exponents) {
  const int states = chain.states;
  const std::vector<std::vector<Move>> moves = ListMoves(chain);
  std::vector<double> room(size_t{4} * states * kLanes);
  const Tile lines = {.data = room.data(), .stride = int64_t{states} * kLanes};
  for (int start = 0; start < states; start += kLanes) {
    Line before = {.mantissas = lines[0], .exponents = lines[1]};
    Line after = {.mantissas = lines[2], .exponents = lines[3]};
    const auto of_state = [&](int j) {
      return Line{.mantissas = mantissas[j], .exponents = exponents[j]};
    };
    for (int j = 0; j < states; ++j) before.Set(j * kLanes, of_state(j).At(start));
    for (int t = begin; t < end; ++t) {
      const Line emitted = EmittedAt(page, t);
      for (int j = 0; j < states; ++j) {
        const Extended sum = Times(
            SumOverMoves(moves[j], before),
            {.mantissa = Splat(emitted.mantissas[j]), .exponent = Splat(emitted.exponents[j])});
        after.Set(j * kLanes, t % kStepsToNormalise == 0 ? Normalised(sum) : sum);
      }
      std::swap(before, after);
    }
    for (int j = 0; j < states; ++j) of_state(j).Set(start, before.At(j * kLanes));
  }
}

// Takes beta from step t to the one before, and counts the moves between them.
HWY_INLINE void StepBack(std::vector<std::vector<Piece>>& moves, Line forward_before, Line terms,
                         int t, Line beta) {
  for (int i = 0; std::vector<Piece> & pieces : moves) {
    Extended sum = {.mantissa = Zero(), .exponent = TopExponent(pieces, terms)};
    const Vector share =
        Posterior(Times(forward_before.At(i), {.mantissa = Splat(1), .exponent = sum.exponent}));
    for (Piece& piece : pieces) {
      const Vector term = Aligned(piece.TimesLine(terms), sum.exponent);
      sum.mantissa = sum.mantissa + term;
      Store(hn::MulAdd(share, term, Load(piece.counts.data())), piece.counts.data());
    }
    if (t % kStepsToNormalise == 0) sum = Normalised(sum);
    beta.Set(i, sum);
    i += kLanes;
  }
}

void AddCounts(const std::vector<std::vector<Piece>>& moves, int states, Tile counts) {
  for (int row = 0; row < states; ++row) {
    const int lane = row % kLanes;
    for (const Piece& piece : moves[row / kLanes]) {
      if (piece.mantissas[lane] > 0) counts[row][piece.first_column + lane] += piece.counts[lane];
    }
  }
}

void BackwardExtended(const Chain& chain, const ExtendedPage& page, std::span<const Run> runs,
                      const ExtendedBackwardLines& lines) {
  const int states = chain.states;
  std::vector<std::vector<Piece>> moves = CutIntoPieces(chain.transitions, states);
  GuardedLine of_terms(states);
  const Line terms = of_terms.line();
  for (int r = 0; const Run run : runs) {
    const Line beta = {.mantissas = lines.beta_mantissas[r], .exponents = lines.beta_exponents[r]};
    for (int t = run.end - 1; t >= run.begin; --t) {
      const Line emitted = EmittedAt(page, t);
      const Line forward = ForwardAt(page, t);
      double* smoothed = lines.smoothed[t];
      for (int j = 0; j < states; j += kLanes) {
        const Extended own = beta.At(j);
        Store(Posterior(Times(forward.At(j), own)), smoothed + j);
        terms.Set(j, Times(emitted.At(j), own));
      }
      if (t > run.begin || !run.opens) StepBack(moves, ForwardAt(page, t - 1), terms, t, beta);
    }
    ++r;
  }
  AddCounts(moves, states, lines.counts);
}

}  // namespace emfold::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace emfold::kernels {

HWY_EXPORT(SplitEmissions);
HWY_EXPORT(ForwardExtended);
HWY_EXPORT(ForwardExtendedStarts);
HWY_EXPORT(BackwardExtended);

void SplitEmissions(int states, int steps, const double* tops, const ExtendedPage& page) {
  HWY_DYNAMIC_DISPATCH(SplitEmissions)(states, steps, tops, page);
}

void ForwardExtended(const Chain& chain, const ExtendedPage& page, std::span<const Run> runs) {
  HWY_DYNAMIC_DISPATCH(ForwardExtended)(chain, page, runs);
}

void ForwardExtendedStarts(const Chain& chain, const ExtendedPage& page, int begin, int end,
                           Tile mantissas, Tile exponents) {
  HWY_DYNAMIC_DISPATCH(ForwardExtendedStarts)(chain, page, begin, end, mantissas, exponents);
}

void BackwardExtended(const Chain& chain, const ExtendedPage& page, std::span<const Run> runs,
                      const ExtendedBackwardLines& lines) {
  HWY_DYNAMIC_DISPATCH(BackwardExtended)(chain, page, runs, lines);
}

}  // namespace emfold::kernels
#endif
