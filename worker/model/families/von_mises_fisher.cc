// For unit vectors, concentration direction . x = concentration (1 - |x - direction|^2 / 2). The
// density is therefore a spherical Gaussian's but for its constant, and the same centred kernels
// keep it exact however tight a component is.
#include "worker/model/families/von_mises_fisher.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <optional>
#include <random>
#include <vector>

#include "worker/model/family_parts/independent_gaussians.h"
#include "worker/model/family_parts/leaf_node.h"
#include "worker/model/family_parts/missing_part.h"
#include "worker/model/math/angles.h"
#include "worker/model/math/special_functions.h"
#include "worker/model/node/continuous.h"

namespace emfold {
namespace {

using kernels::kMomentsSize;
using kernels::kParabolaSize;
using Vector = std::vector<double>;

enum ParameterIndex : uint8_t { kDirection, kConcentration };

constexpr double kMinConcentration = 1e-10;
constexpr double kMaxConcentration = 1 / kVarianceFloor;

// Vectors that were rounded for a report may miss a length of 1 by this much. They are rescaled.
constexpr double kLengthTolerance = 0.02 + 1e-9;

double Dot(const Vector& left, const Vector& right) {
  return std::inner_product(left.begin(), left.end(), right.begin(), 0.0);
}

// Returns the length that it had. A zero vector stays as it is.
double Normalise(Vector& vector) {
  const double length = std::sqrt(Dot(vector, vector));
  for (double& value : vector) value /= length > 0 ? length : 1;
  return length;
}

// The base of both families. The parameters are the direction, as `direction_size` values (an
// angle, or a vector), and then the concentration. The "versine" of a row is 1 - direction . x.
class Directional : public LeafNode, public Continuous {
 public:
  Needs needs() const final {
    return {.coefficients = int64_t{size_} * kParabolaSize,
            .statistics = int64_t{size_} * kMomentsSize,
            .temporary_lines = size_ + 1};
  }

  void Prepare(const double* parameters, double* coefficients) const final {
    const double concentration = parameters[direction_size_];
    const double peak = (-0.5 * size_ * std::log(2 * std::numbers::pi)) -
                        LogScaledBessel(size_, concentration) + std::log(radians_per_unit_);
    for (const double centre : ReadDirection(parameters)) {
      coefficients[kernels::kCentre] = centre;
      coefficients[kernels::kCurvature] = -concentration / 2;
      coefficients[kernels::kPeak] = peak / size_;
      coefficients += kParabolaSize;
    }
  }

  void Score(const Frame& frame, Tile scores) const override {
    FillUnitVectors(frame.block, frame.temporary);
    for (int j = 0; j < size_; ++j)
      kernels::AddParabolas(Coordinate(frame, j), Parabolas(frame, j), scores);
    for (int c = 0; c < scores.lines; ++c) {
      for (int i = 0; i < frame.block.rows; ++i) scores[c][i] += frame.temporary[size_][i];
    }
  }

  void Accumulate(const Frame& frame, ConstTile weights, const double* totals) const override {
    FillUnitVectors(frame.block, frame.temporary);
    for (int j = 0; j < size_; ++j) {
      kernels::AccumulateMoments(Coordinate(frame, j), Parabolas(frame, j), weights, totals,
                                 Statistics(frame).Skip(int64_t{j} * kMomentsSize));
    }
  }

  bool Update(const UpdateGroup& group) const final {
    group.ForEachFree(kDirection, [this](Members sharing) { UpdateDirection(sharing); });
    bool floored = false;
    group.ForEachFree(kConcentration,
                      [&](Members sharing) { floored = UpdateConcentration(sharing) || floored; });
    return floored;
  }

  void Gradient(const double* statistics, const double* parameters, double* gradient) const final {
    const double concentration = parameters[direction_size_];
    Vector of_direction(size_);
    double versine = 0;
    for (int j = 0; j < size_; ++j) {
      const ColumnMoments moments = ColumnMoments::Of(statistics, j, 0);
      of_direction[j] = concentration * moments.first;
      versine += moments.second / 2;
    }
    WriteGradientOfDirection(of_direction, parameters, gradient);
    if (concentration > 0) {
      gradient[direction_size_] =
          (statistics[0] * BesselRatioComplement(size_, concentration)) - versine;
    }
  }

  void Recentre(const Member& member, double* moved) const final {
    const Vector centre = ReadDirection(member.centre);
    const Vector direction = ReadDirection(member.parameters);
    for (int j = 0; j < size_; ++j)
      ColumnMoments::Of(member.statistics, j, centre[j]).WriteAbout(direction[j], j, moved);
  }

  // Only the sum of the second moments matters.
  void ExpectStatistics(const double* parameters, double* statistics) const final {
    const double versine =
        statistics[0] * BesselRatioComplement(size_, parameters[direction_size_]);
    for (const double coordinate : ReadDirection(parameters)) {
      statistics[kernels::kFirstMoment] = -versine * coordinate;
      statistics[kernels::kSecondMoment] = 2 * versine / size_;
      statistics += kMomentsSize;
    }
  }

  double Mean(const double* parameters, int column) const final { return parameters[column]; }

  std::vector<double> Spread(const double* parameters) const final {
    Vector variances(direction_size_, 1 / ((1 + parameters[direction_size_]) * radians_per_unit_ *
                                           radians_per_unit_));
    return variances;
  }

  bool SpreadIsOnOwnScale() const final { return true; }

  bool RaiseSpread(std::span<const double> least, double* parameters) const final {
    const double in_radians = std::ranges::min(least) * radians_per_unit_ * radians_per_unit_;
    return LowerTo(std::max((1 / in_radians) - 1, 1.0), parameters[direction_size_]);
  }

 protected:
  Directional(int size, int direction_size, double radians_per_unit = 1)
      : size_(size), direction_size_(direction_size), radians_per_unit_(radians_per_unit) {}

  int size() const { return size_; }
  double radians_per_unit() const { return radians_per_unit_; }

  virtual Vector ReadDirection(const double* parameters) const = 0;
  virtual void WriteDirection(const Vector& direction, double* parameters) const = 0;
  // Converts a gradient in the unit vector to one in the parameters that hold it.
  virtual void WriteGradientOfDirection(const Vector& of_direction, const double* parameters,
                                        double* gradient) const = 0;

  // A line for each coordinate, NaN where there is no unit vector. Then a line of 0 or -inf.
  virtual void FillUnitVectors(const Block& block, Tile lines) const = 0;

  // The rejection sampler of Wood (1994), written in terms of the versine.
  Vector DrawUnitVector(const double* parameters, KeyedRandom& random) const {
    const double concentration = parameters[direction_size_];
    const double others = size_ - 1;
    const double b = others / ((2 * concentration) + std::hypot(2 * concentration, others));
    const double mode = 2 * b / (1 + b);
    std::gamma_distribution gamma(others / 2);
    double versine = 0;
    for (double log_chance = kImpossible; log_chance < std::log(random.Uniform());) {
      const double part = gamma(random);
      versine = 2 * b * part / (gamma(random) + (b * part));
      log_chance = (concentration * (mode - versine)) +
                   (others * std::log((mode + versine - (mode * versine)) / (mode * (2 - mode))));
    }
    Vector drawn = ReadDirection(parameters);
    Vector sideways(size_);
    for (double& value : sideways) value = std::normal_distribution()(random);
    const double along = Dot(sideways, drawn);
    for (int j = 0; j < size_; ++j) sideways[j] -= along * drawn[j];
    Normalise(sideways);
    for (int j = 0; j < size_; ++j)
      drawn[j] += (std::sqrt(versine * (2 - versine)) * sideways[j]) - (versine * drawn[j]);
    return drawn;
  }

 private:
  static kernels::Cells Coordinate(const Frame& frame, int j) {
    return {.values = frame.temporary[j], .rows = frame.block.rows, .may_be_missing = true};
  }

  ConstTile Parabolas(const Frame& frame, int64_t j) const {
    return Coefficients(frame).Skip(j * kParabolaSize);
  }

  void UpdateDirection(Members sharing) const {
    Vector resultant(size_);
    for (const Member& member : sharing) {
      const Vector centre = ReadDirection(member.centre);
      const double member_concentration =
          std::max(member.parameters[direction_size_], kMinConcentration);
      for (int j = 0; j < size_; ++j)
        resultant[j] +=
            member_concentration * ColumnMoments::Of(member.statistics, j, centre[j]).FirstAbout(0);
    }
    if (Normalise(resultant) == 0) return;
    for (const Member& member : sharing) WriteDirection(resultant, member.parameters);
  }

  // Returns whether it reached its limit although the columns vary.
  bool UpdateConcentration(Members sharing) const {
    const double weight = SumOf(sharing, 0);
    if (weight <= 0) return false;
    double versine = 0;  // Its weighted mean.
    for (const Member& member : sharing) {
      const Vector centre = ReadDirection(member.centre);
      const Vector direction = ReadDirection(member.parameters);
      for (int j = 0; j < size_; ++j) {
        versine += ColumnMoments::Of(member.statistics, j, centre[j]).SecondAbout(direction[j]) /
                   (2 * weight);
      }
    }
    const auto is_too_loose = [&](double log) {
      return BesselRatioComplement(size_, std::exp(log)) > versine;
    };
    const double highest = std::log(kMaxConcentration);
    SetAll(sharing, direction_size_,
           std::exp(Bisect(is_too_loose, std::log(kMinConcentration), highest)));
    return is_too_loose(highest) &&
           !std::ranges::all_of(sharing[0].data_profile->columns, &ColumnSummary::is_constant);
  }

  int size_;
  int direction_size_;
  double radians_per_unit_;
};

double Cosine(double angle) { return std::cos(angle); }
double Sine(double angle) { return std::sin(angle); }

class VonMises final : public Directional {
 public:
  explicit VonMises(NodeConfig& config)
      : Directional(2, /*direction_size=*/1, RadiansPerUnit(config.spec())),
        period_(PeriodOf(config.spec())) {}

  void Sample(int copy, Draw& draw) const override {
    DrawnCell cell;
    WriteDirection(DrawUnitVector(Parameters(draw, copy), draw.random), &cell.number);
    draw.Set(Input(), cell);
  }

  void Guess(const DataProfile& data_profile, double* parameters) const override {
    WriteDirection(ReadDirection(&data_profile.columns[0].mean), parameters);
    parameters[1] = 1;
  }

 private:
  void Impute(const Frame& frame, ConstTile weights, Imputer& imputer) const override {
    ForEachMissing(frame, 0, weights, [&](int copy, int64_t cell, double weight) {
      const double* parameters = Parameters(frame, copy);
      imputer.AddAngle(Input(), cell, weight * (1 - BesselRatioComplement(2, parameters[1])),
                       radians_per_unit() * parameters[0]);
    });
  }

  Vector ReadDirection(const double* angle) const override {
    return {Cosine(radians_per_unit() * *angle), Sine(radians_per_unit() * *angle)};
  }

  void WriteDirection(const Vector& direction, double* angle) const override {
    *angle = AngleInUnits(std::atan2(direction[1], direction[0]), period_);
  }

  void WriteGradientOfDirection(const Vector& of_direction, const double* angle,
                                double* gradient) const override {
    const Vector direction = ReadDirection(angle);
    *gradient = radians_per_unit() * Dot(of_direction, {-direction[1], direction[0]});
  }

  void FillUnitVectors(const Block& block, Tile lines) const override {
    for (const int j : {0, 1}) std::copy_n(block.Derived(Input(), j), block.rows, lines[j]);
    std::fill_n(lines[2], block.rows, 0.0);
  }

  std::optional<double> period_;
};

class VonMisesFisher final : public Directional {
 public:
  explicit VonMisesFisher(NodeConfig& config)
      : Directional(config.spec().columns_size(), config.spec().columns_size()) {}

  void Score(const Frame& frame, Tile scores) const override {
    Directional::Score(frame, scores);
    ForEachPartialRow(
        frame, [&](int c, int i, const MissingPart& part) { scores[c][i] += part.LogDensity(); });
  }

  void Accumulate(const Frame& frame, ConstTile weights, const double* totals) const override {
    Directional::Accumulate(frame, weights, totals);
    ForEachPartialRow(frame, [&](int c, int i, const MissingPart& part) {
      part.Accumulate(weights[c][i], Statistics(frame)[c]);
    });
  }

  void Sample(int copy, Draw& draw) const override {
    for (int j = 0; const double value : DrawUnitVector(Parameters(draw, copy), draw.random)) {
      draw.Set(Input(j++), {.number = value});
    }
  }

  void Guess(const DataProfile& data_profile, double* parameters) const override {
    Vector direction;
    for (const ColumnSummary& column : data_profile.columns) direction.push_back(column.mean);
    if (Normalise(direction) == 0) direction[0] = 1;
    WriteDirection(direction, parameters);
    parameters[size()] = 1;
  }

 private:
  void Impute(const Frame& frame, ConstTile weights, Imputer& imputer) const override {
    for (int j = 0; j < size(); ++j) {
      ForEachMissing(frame, j, weights, [&](int copy, int64_t cell, double weight) {
        const MissingPart part(RowAt(frame.block, static_cast<int>(cell - frame.block.offset)),
                               Coefficients(frame)[copy]);
        imputer.AddNumber(Input(j), cell, weight, part.Mean(j));
      });
    }
  }

  Vector RowAt(const Block& block, int i) const {
    Vector row(size());
    for (int j = 0; j < size(); ++j) row[j] = block.NumberAt(Input(j), i);
    return row;
  }

  // For the rows that have some cells but not all.
  template <typename Visit>
  void ForEachPartialRow(const Frame& frame, Visit visit) const {
    if (std::ranges::none_of(frame.block.inputs.subspan(Input(), size()),
                             &BoundInput::may_be_missing))
      return;
    for (int i = 0; i < frame.block.real_rows; ++i) {
      const Vector row = RowAt(frame.block, i);
      const auto missing = std::ranges::count_if(row, [](double x) { return std::isnan(x); });
      if (missing == 0 || missing == size()) continue;
      for (int c = 0; c < place().copies; ++c)
        visit(c, i, MissingPart(row, Coefficients(frame)[c]));
    }
  }

  Vector ReadDirection(const double* parameters) const override {
    Vector direction(parameters, parameters + size());
    Normalise(direction);
    return direction;
  }

  void WriteDirection(const Vector& direction, double* parameters) const override {
    std::ranges::copy(direction, parameters);
  }

  void WriteGradientOfDirection(const Vector& of_direction, const double* /*parameters*/,
                                double* gradient) const override {
    std::ranges::copy(of_direction, gradient);
  }

  void FillUnitVectors(const Block& block, Tile lines) const override {
    double* length = lines[size()];
    std::fill_n(length, block.rows, 0.0);
    std::array<bool, kBlockRows> is_partial = {};
    for (int j = 0; j < size(); ++j) {
      const double* x = block.Numbers(Input(j)).values;
      for (int i = 0; i < block.rows; ++i) {
        length[i] += std::isnan(x[i]) ? 0 : x[i] * x[i];
        is_partial[i] = is_partial[i] || std::isnan(x[i]);
      }
    }
    for (int i = 0; i < block.rows; ++i) {
      length[i] = is_partial[i] && length[i] < 1 ? 1 : std::sqrt(length[i]);
      if (std::abs(length[i] - 1) > kLengthTolerance) length[i] = std::nan("");
    }
    for (int j = 0; j < size(); ++j) {
      const double* x = block.Numbers(Input(j)).values;
      for (int i = 0; i < block.rows; ++i) lines[j][i] = x[i] / length[i];
    }
    for (int i = 0; i < block.rows; ++i) length[i] = std::isnan(length[i]) ? kImpossible : 0;
  }
};

std::vector<ParameterInfo> SphereParameters(const v1::ModelSpec& spec) {
  return {
      {.name = "direction",
       .shape = {spec.columns_size()},
       .role = ParameterRole::kLocation,
       .domain = Domain::kUnitVector},
      {.name = "concentration", .role = ParameterRole::kSpread, .domain = Domain::kNonNegative}};
}

std::vector<ParameterInfo> CircleParameters(const v1::ModelSpec& /*spec*/) {
  return {
      {.name = "mean", .role = ParameterRole::kLocation, .domain = Domain::kReal},
      {.name = "concentration", .role = ParameterRole::kSpread, .domain = Domain::kNonNegative}};
}

}  // namespace

Family VonMisesFisherFamily() {
  return {.name = "von_mises_fisher",
          .kind = Family::Kind::kVector,
          .parameters = SphereParameters,
          .make = Make<VonMisesFisher>,
          .least_columns = 2,
          .support = "a vector of length 1"};
}

Family VonMisesFamily() {
  return {.name = "von_mises",
          .kind = Family::Kind::kScalar,
          .parameters = CircleParameters,
          .make = Make<VonMises>,
          .settings = {kPeriodSetting},
          .reads_angles = true,
          .derived = {Cosine, Sine},
          .support = "an angle"};
}

}  // namespace emfold
