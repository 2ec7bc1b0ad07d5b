#include "worker/model/node/manifold.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>

#include "proto/cpp/api/status.h"
#include "proto/cpp/support/text.h"
#include "worker/kernels/elementwise.h"
#include "worker/model/math/linear_algebra.h"
#include "worker/model/node/loadings_manifold.h"
#include "worker/model/node/simplex.h"

namespace emfold {
namespace {

using Values = std::span<const double>;
using Output = std::span<double>;

// Accepts the rounding error of a sum or a product, but not 0.33 for a third.
constexpr double kRoundingTolerance = 1e-6;

enum class LowerBound : uint8_t { kNone, kZero, kAboveZero };

absl::Status CheckEach(Values values, LowerBound bound, bool at_most_one = false) {
  for (const double value : values) {
    if (!std::isfinite(value)) return BadInput("must be finite");
    // Its reciprocal has to be finite too.
    if (bound == LowerBound::kAboveZero && (value < 0 || !std::isnormal(value)))
      return BadInput("must be above ", value > 0 ? "2.3e-308" : "0", ", not ",
                      FormatNumber(value));
    if (bound == LowerBound::kZero && value < 0)
      return BadInput("must be 0 or more, not ", FormatNumber(value));
    if (at_most_one && value > 1) return BadInput("must be at most 1, not ", FormatNumber(value));
  }
  return absl::OkStatus();
}

double LengthOf(Values values) {
  return std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.0));
}

void ExponentiateUnlessZero(Values logs, Output values) {
  for (size_t j = 0; j < values.size(); ++j) {
    if (values[j] != 0) values[j] = std::exp(logs[j]);
  }
}

template <typename Predicate>
std::vector<int64_t> EntriesWhere(Values values, Predicate is_wanted) {
  std::vector<int64_t> entries;
  for (int64_t j = 0; j < std::ssize(values); ++j) {
    if (is_wanted(j)) entries.push_back(j);
  }
  return entries;
}

constexpr Manifold::Bounds kUnbounded = {.low = -HUGE_VAL, .high = HUGE_VAL};
constexpr Manifold::Bounds kFromZero = {.low = 0, .high = HUGE_VAL};
constexpr Manifold::Bounds kZeroToOne = {.low = 0, .high = 1};

class Reals final : public Manifold {
 public:
  absl::Status Check(Values values, int /*width*/) const override {
    return CheckEach(values, LowerBound::kNone);
  }
  int64_t Dimension(int64_t size, int /*width*/, Values /*start*/) const override { return size; }
  bool is_logarithmic() const override { return false; }

  void ToFree(Values values, int /*width*/, Output free) const override {
    std::ranges::copy(values, free.begin());
  }
  void FromFree(Values free, int /*width*/, Output values) const override {
    std::ranges::copy(free, values.begin());
  }
  std::vector<int64_t> MinimalEntries(Values values, int /*width*/) const override {
    return EntriesWhere(values, [](int64_t /*j*/) { return true; });
  }
  void GradientToFree(Values /*free*/, Values /*values*/, int /*width*/,
                      Output /*gradient*/) const override {}
  Bounds BoundsOf(int64_t /*entry*/, int /*width*/) const override { return kUnbounded; }
  void Sensitivities(Values /*values*/, int /*width*/, Output out) const override {
    std::ranges::fill(out, 0.0);
  }
};

class Positives final : public Manifold {
 public:
  explicit Positives(LowerBound bound) : bound_(bound) {}

  absl::Status Check(Values values, int /*width*/) const override {
    return CheckEach(values, bound_);
  }
  int64_t Dimension(int64_t size, int /*width*/, Values /*start*/) const override { return size; }
  bool is_logarithmic() const override { return true; }

  void ToFree(Values values, int /*width*/, Output free) const override {
    std::ranges::transform(values, free.begin(), [](double x) { return x == 0 ? 0 : std::log(x); });
  }
  void FromFree(Values free, int /*width*/, Output values) const override {
    ExponentiateUnlessZero(free, values);
  }
  std::vector<int64_t> MinimalEntries(Values values, int /*width*/) const override {
    return EntriesWhere(values, [values](int64_t j) { return values[j] > 0; });
  }
  void GradientToFree(Values /*free*/, Values values, int /*width*/,
                      Output gradient) const override {
    for (size_t j = 0; j < values.size(); ++j) gradient[j] *= values[j];
  }
  Bounds BoundsOf(int64_t /*entry*/, int /*width*/) const override { return kFromZero; }
  // A value that may be 0 is like a rate, whose log matters less and less as it falls.
  void Sensitivities(Values values, int /*width*/, Output out) const override {
    std::ranges::transform(values, out.begin(), [this](double x) {
      return bound_ == LowerBound::kZero ? std::sqrt(std::min(x, 1.0)) : 1;
    });
  }
  // It raises a rate of 0 too, and raises none beyond `share`.
  void Soften(Values pooled, double share, int /*width*/, Output values) const override {
    if (bound_ != LowerBound::kZero) return;
    for (size_t j = 0; j < values.size(); ++j)
      values[j] = std::max(values[j], share * std::min(pooled[j], 1.0));
  }

 private:
  LowerBound bound_;
};

class Probabilities final : public Manifold {
 public:
  explicit Probabilities(LowerBound bound) : bound_(bound) {}

  absl::Status Check(Values values, int /*width*/) const override {
    return CheckEach(values, bound_, /*at_most_one=*/true);
  }
  int64_t Dimension(int64_t size, int /*width*/, Values start) const override {
    return size - std::ranges::count_if(start, IsStructural);
  }
  bool is_logarithmic() const override { return true; }

  void ToFree(Values values, int /*width*/, Output free) const override {
    std::ranges::transform(values, free.begin(),
                           [](double p) { return IsStructural(p) ? 0 : std::log(p / (1 - p)); });
  }
  void FromFree(Values free, int /*width*/, Output values) const override {
    for (size_t j = 0; j < values.size(); ++j) {
      if (IsStructural(values[j])) continue;
      values[j] =
          std::clamp(1 / (1 + std::exp(-free[j])), kSmallestEstimate, std::nextafter(1.0, 0.0));
    }
  }
  std::vector<int64_t> MinimalEntries(Values values, int /*width*/) const override {
    return EntriesWhere(values, [values](int64_t j) {
      return std::min(values[j], 1 - values[j]) >= kNegligibleProbability;
    });
  }
  void GradientToFree(Values /*free*/, Values values, int /*width*/,
                      Output gradient) const override {
    for (size_t j = 0; j < values.size(); ++j) gradient[j] *= values[j] * (1 - values[j]);
  }
  Bounds BoundsOf(int64_t /*entry*/, int /*width*/) const override { return kZeroToOne; }
  void Sensitivities(Values values, int /*width*/, Output out) const override {
    std::ranges::transform(values, out.begin(), [](double p) { return std::sqrt(p * (1 - p)); });
  }
  void Soften(Values pooled, double share, int /*width*/, Output values) const override {
    for (size_t j = 0; j < values.size(); ++j) {
      if (IsStructural(values[j])) continue;
      values[j] = std::clamp(values[j], share * pooled[j], 1 - (share * (1 - pooled[j])));
    }
  }

 private:
  static bool IsStructural(double p) { return p == 0 || p == 1; }

  LowerBound bound_;
};

class Simplexes final : public Manifold {
 public:
  absl::Status Check(Values values, int width) const override {
    EMFOLD_RETURN_IF_ERROR(CheckEach(values, LowerBound::kZero));
    for (size_t first = 0; first < values.size(); first += width) {
      const double sum = std::accumulate(&values[first], &values[first] + width, 0.0);
      if (std::abs(sum - 1) > kRoundingTolerance) {
        return BadInput("must add up to 1", width < std::ssize(values) ? " in every row" : "",
                        ", not ", FormatNumber(sum));
      }
    }
    return absl::OkStatus();
  }
  int64_t Dimension(int64_t size, int width, Values start) const override {
    return size - (size / width) - std::ranges::count(start, 0.0);
  }
  bool is_logarithmic() const override { return true; }

  void ToFree(Values values, int /*width*/, Output free) const override {
    kernels::LogProbabilities(values.data(), std::ssize(values), free.data());
    std::ranges::replace(free, -HUGE_VAL, 0.0);
  }
  void FromFree(Values free, int width, Output values) const override {
    ExponentiateUnlessZero(free, values);
    NormaliseRows(values, width);
  }
  // The greatest share of each row is its reference.
  std::vector<int64_t> MinimalEntries(Values values, int width) const override {
    std::vector<int64_t> entries;
    for (int64_t first = 0; first < std::ssize(values); first += width) {
      const Values row = values.subspan(first, width);
      const int64_t reference = std::ranges::max_element(row) - row.begin();
      for (int64_t j = 0; j < width; ++j) {
        if (j != reference && row[j] >= kNegligibleProbability) entries.push_back(first + j);
      }
    }
    return entries;
  }
  void GradientToFree(Values /*free*/, Values values, int width, Output gradient) const override {
    for (size_t first = 0; first < values.size(); first += width) {
      const Values row = values.subspan(first, width);
      const Output own = gradient.subspan(first, width);
      const double mean = std::inner_product(row.begin(), row.end(), own.begin(), 0.0);
      for (int j = 0; j < width; ++j) own[j] = row[j] * (own[j] - mean);
    }
  }
  Bounds BoundsOf(int64_t /*entry*/, int /*width*/) const override { return kZeroToOne; }
  void Sensitivities(Values values, int /*width*/, Output out) const override {
    std::ranges::transform(values, out.begin(), [](double p) { return std::sqrt(p); });
  }
  void Soften(Values pooled, double share, int width, Output values) const override {
    bool has_changed = false;
    for (size_t j = 0; j < values.size(); ++j) {
      if (values[j] == 0) continue;
      const double lifted = std::clamp(values[j], share * pooled[j], 1.0);
      has_changed = std::exchange(values[j], lifted) != lifted || has_changed;
    }
    if (has_changed) NormaliseRows(values, width);
  }
};

class Logits final : public Manifold {
 public:
  absl::Status Check(Values values, int width) const override {
    EMFOLD_RETURN_IF_ERROR(CheckEach(values, LowerBound::kNone));
    for (size_t first = 0; first < values.size(); first += width) {
      if (values[first] == 0) continue;
      return BadInput("must start with 0", width < std::ssize(values) ? " in every row" : "",
                      ", not ", FormatNumber(values[first]),
                      ", because logits are measured against the first; subtract it from each");
    }
    return absl::OkStatus();
  }
  int64_t Dimension(int64_t size, int width, Values /*start*/) const override {
    return size - (size / std::max(width, 1));
  }
  // A coefficient is in the units of its predictor.
  bool is_logarithmic() const override { return false; }

  void ToFree(Values values, int /*width*/, Output free) const override {
    std::ranges::copy(values, free.begin());
  }
  void FromFree(Values free, int width, Output values) const override {
    std::ranges::copy(free, values.begin());
    SubtractFirstLogits(values, width);
  }
  std::vector<int64_t> MinimalEntries(Values values, int width) const override {
    return EntriesWhere(values, [width](int64_t j) { return j % width != 0; });
  }
  void GradientToFree(Values /*free*/, Values /*values*/, int width,
                      Output gradient) const override {
    for (size_t first = 0; first < gradient.size(); first += width) {
      const Output others = gradient.subspan(first + 1, width - 1);
      gradient[first] = -std::accumulate(others.begin(), others.end(), 0.0);
    }
  }
  Bounds BoundsOf(int64_t /*entry*/, int /*width*/) const override { return kUnbounded; }
  void Sensitivities(Values /*values*/, int /*width*/, Output out) const override {
    std::ranges::fill(out, 0.0);
  }
};

class UnitVectors final : public Manifold {
 public:
  absl::Status Check(Values values, int /*width*/) const override {
    EMFOLD_RETURN_IF_ERROR(CheckEach(values, LowerBound::kNone));
    // Few unit vectors can be typed exactly, and the family rescales it.
    if (std::abs(LengthOf(values) - 1) > 0.01)
      return BadInput("must have length 1, not ", FormatNumber(LengthOf(values)));
    return absl::OkStatus();
  }
  int64_t Dimension(int64_t size, int /*width*/, Values /*start*/) const override {
    return size - 1;
  }
  bool is_logarithmic() const override { return false; }

  void ToFree(Values values, int /*width*/, Output free) const override {
    std::ranges::copy(values, free.begin());
  }
  void FromFree(Values free, int /*width*/, Output values) const override {
    const double length = LengthOf(free);
    std::ranges::transform(free, values.begin(), [length](double x) { return x / length; });
  }
  std::vector<int64_t> MinimalEntries(Values values, int /*width*/) const override {
    const int64_t longest =
        std::ranges::max_element(values, {}, [](double x) { return std::abs(x); }) - values.begin();
    return EntriesWhere(values, [longest](int64_t j) { return j != longest; });
  }
  void GradientToFree(Values free, Values values, int /*width*/, Output gradient) const override {
    const double length = LengthOf(free);
    const double along = std::inner_product(values.begin(), values.end(), gradient.begin(), 0.0);
    for (size_t j = 0; j < values.size(); ++j)
      gradient[j] = (gradient[j] - (along * values[j])) / length;
  }
  Bounds BoundsOf(int64_t /*entry*/, int /*width*/) const override {
    return {.low = -1, .high = 1};
  }
  void Sensitivities(Values /*values*/, int /*width*/, Output out) const override {
    std::ranges::fill(out, 1.0);
  }
};

// The coordinates above the diagonal are not used.
class Covariances final : public Manifold {
 public:
  absl::Status Check(Values values, int width) const override {
    EMFOLD_RETURN_IF_ERROR(CheckEach(values, LowerBound::kNone));
    const SquareMatrix matrix(width, values.data());
    for (int i = 0; i < width; ++i) {
      for (int j = 0; j < i; ++j) {
        const double scale = std::sqrt(std::abs(matrix[i][i])) * std::sqrt(std::abs(matrix[j][j]));
        if (std::abs(matrix[i][j] - matrix[j][i]) > kRoundingTolerance * scale)
          return BadInput("must be symmetric");
      }
    }
    return Cholesky(matrix) ? absl::OkStatus() : BadInput("must be positive definite");
  }
  int64_t Dimension(int64_t size, int width, Values /*start*/) const override {
    return (size + width) / 2;
  }
  bool is_logarithmic() const override { return false; }

  void ToFree(Values values, int width, Output free) const override {
    const std::optional<SquareMatrix> factor = Cholesky(SquareMatrix(width, values.data()));
    for (int i = 0; i < width; ++i) {
      for (int j = 0; j <= i; ++j) {
        const double entry = factor ? (*factor)[i][j] : std::nan("");
        free[(i * width) + j] = i == j ? std::log(entry) : entry;
      }
    }
  }
  void FromFree(Values free, int width, Output values) const override {
    SquareMatrix factor(width, free.data());
    for (int i = 0; i < width; ++i) factor[i][i] = std::exp(factor[i][i]);
    for (int i = 0; i < width; ++i) {
      for (int j = 0; j <= i; ++j) {
        values[(i * width) + j] = values[(j * width) + i] =
            std::inner_product(factor[j], factor[j] + j + 1, factor[i], 0.0);
      }
    }
  }
  std::vector<int64_t> MinimalEntries(Values values, int width) const override {
    return EntriesWhere(values, [width](int64_t j) { return j % width <= j / width; });
  }
  // For the matrix L L' and a derivative G by it, the derivative by L is (G + G') L.
  void GradientToFree(Values free, Values /*values*/, int width, Output gradient) const override {
    SquareMatrix factor(width, free.data());
    for (int i = 0; i < width; ++i) factor[i][i] = std::exp(factor[i][i]);
    const SquareMatrix by_values(width, gradient.data());
    std::ranges::fill(gradient, 0.0);
    for (int i = 0; i < width; ++i) {
      for (int j = 0; j <= i; ++j) {
        double sum = 0;
        for (int k = j; k < width; ++k) sum += (by_values[i][k] + by_values[k][i]) * factor[k][j];
        gradient[(i * width) + j] = i == j ? sum * factor[i][i] : sum;
      }
    }
  }
  Bounds BoundsOf(int64_t entry, int width) const override {
    return entry % width == entry / width ? kFromZero : kUnbounded;
  }
  // Row i of the Cholesky factor is in the units of data column i.
  void Sensitivities(Values values, int width, Output out) const override {
    for (size_t j = 0; j < values.size(); ++j) {
      const size_t diagonal = j / width * (width + 1);
      out[j] = j == diagonal ? 1 : 1 / std::sqrt(values[diagonal]);
    }
  }
};

struct AllManifolds {
  Reals reals;
  Positives positives{LowerBound::kAboveZero};
  Positives non_negatives{LowerBound::kZero};
  Probabilities probabilities{LowerBound::kZero};
  Probabilities positive_probabilities{LowerBound::kAboveZero};
  Simplexes simplexes;
  Logits logits;
  UnitVectors unit_vectors;
  Covariances covariances;
};

}  // namespace

const Manifold& Manifold::Of(Domain domain) {
  static const auto& all = *new AllManifolds;
  switch (domain) {
    case Domain::kReal:
      return all.reals;
    case Domain::kPositive:
      return all.positives;
    case Domain::kNonNegative:
      return all.non_negatives;
    case Domain::kProbability:
      return all.probabilities;
    case Domain::kPositiveProbability:
      return all.positive_probabilities;
    case Domain::kSimplex:
      return all.simplexes;
    case Domain::kLogits:
      return all.logits;
    case Domain::kUnitVector:
      return all.unit_vectors;
    case Domain::kCovariance:
      return all.covariances;
    case Domain::kLoadings:
      return LoadingsManifold();
  }
  __builtin_unreachable();
}

}  // namespace emfold
