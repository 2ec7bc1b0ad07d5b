#include "worker/model/families/mvn.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <random>
#include <string>
#include <vector>

#include "worker/kernels/products.h"
#include "worker/model/families/covariance_floor.h"
#include "worker/model/families/gaussian.h"
#include "worker/model/linear_algebra.h"

namespace emfold {
namespace {

enum ParameterIndex : uint8_t { kMean, kCovariance };

// Parameters are {mean, covariance}; coefficients {peak, mean, inverse of the Cholesky factor};
// statistics {weight, first moment, second moment}.
class FullGaussian final : public Node {
 public:
  explicit FullGaussian(const v1::ModelSpec& spec) : size_(spec.columns_size()) {
    for (const v1::ColumnSelector& column : spec.columns()) names_.push_back(column.name());
  }

  Needs needs() const override {
    const int64_t values = 1 + size_ + (int64_t{size_} * size_);
    return {.coefficients = values, .statistics = values, .temporary_lines = 2 * size_};
  }

  void Prepare(const double* parameters, double* coefficients) const override {
    std::copy_n(parameters, size_, coefficients + 1);
    const auto factor = Cholesky(SquareMatrix(size_, parameters + size_));
    // Only statistics that overflowed leave no factor. No row has a density then.
    coefficients[0] = -std::numeric_limits<double>::infinity();
    if (!factor) return;
    coefficients[0] = -0.5 * size_ * std::log(2 * std::numbers::pi);
    for (int j = 0; j < size_; ++j) coefficients[0] -= std::log((*factor)[j][j]);
    std::ranges::copy(InverseOfLower(*factor).values(), coefficients + 1 + size_);
  }

  void Score(const Frame& frame, Tile scores) const override {
    kernels::CentredBlock block = Gather(frame);
    for (int c = 0; c < scores.lines; ++c) {
      const double* coefficients = Coefficients(frame)[c];
      block.centre = coefficients + 1;
      kernels::AddMahalanobis(block, MatrixIn(coefficients), coefficients[0], scores[c]);
    }
  }

  void Accumulate(const Frame& frame, ConstTile weights, const double* totals) const override {
    kernels::CentredBlock block = Gather(frame);
    for (int c = 0; c < weights.lines; ++c) {
      double* statistics = Statistics(frame)[c];
      statistics[0] += totals[c];
      block.centre = Coefficients(frame)[c] + 1;
      kernels::AccumulateScatter(block, weights[c], statistics + 1, MatrixIn(statistics));
    }
  }

  bool Update(const UpdateGroup& group) const override {
    group.ForEachFree(kMean, [&](Members sharing) {
      const double weight = WeightOf(sharing);
      for (int j = 0; j < size_ && weight > 0; ++j) {
        const double origin = sharing[0].centre[j];
        double pull = 0;
        for (const Member& member : sharing) pull += FirstMomentAbout(member, j, origin);
        for (const Member& member : sharing) member.parameters[j] = origin + (pull / weight);
      }
    });
    bool floored = false;
    group.ForEachFree(kCovariance, [&](Members sharing) {
      if (WeightOf(sharing) <= 0) return;
      SquareMatrix covariance = CovarianceAboutMeans(sharing);
      floored = FloorCovariance(*sharing[0].background, covariance) || floored;
      for (const Member& member : sharing) {
        std::ranges::copy(covariance.values(), member.parameters + size_);
      }
    });
    return floored;
  }

  // x = mean + L z, found by solving L^-1 (x - mean) = z from the top.
  void Sample(int copy, Draw& draw) const override {
    const ConstTile whitener = MatrixIn(place().coefficients.In(draw.coefficients)[copy]);
    std::normal_distribution normal;
    std::vector<double> gaps(size_);
    for (int i = 0; i < size_; ++i) {
      double rest = normal(draw.random);
      for (int j = 0; j < i; ++j) rest -= whitener[i][j] * gaps[j];
      gaps[i] = rest / whitener[i][i];
      draw.Set(Input(i), {.number = Parameters(draw, copy)[i] + gaps[i]});
    }
  }

  void Guess(const Background& background, double* parameters) const override {
    SquareMatrix covariance(size_);
    for (int j = 0; j < size_; ++j) {
      parameters[j] = background.columns[j].mean;
      covariance[j][j] = background.columns[j].Scale();
    }
    std::ranges::copy(covariance.values(), parameters + size_);
  }

  std::vector<double> Survey(const Member& pooled,
                             std::vector<std::string>& warnings) const override {
    return RidgeForFlatDirections(CovarianceAboutMeans({&pooled, 1}), *pooled.background, names_,
                                  warnings);
  }

  std::vector<double> Spread(const double* parameters) const override {
    return SquareMatrix(size_, parameters + size_).values();
  }

 private:
  template <typename T>
  BasicTile<T> MatrixIn(T* values) const {
    return {.data = values + 1 + size_, .lines = size_, .stride = size_};
  }

  kernels::CentredBlock Gather(const Frame& frame) const {
    const Tile x = frame.temporary.Lines(0, size_);
    for (int j = 0; j < size_; ++j) {
      std::copy_n(frame.block.Numbers(Input(j)).values, frame.block.rows, x[j]);
    }
    return {.x = x, .rows = frame.block.rows, .temporary = frame.temporary.Lines(size_, size_)};
  }

  static double WeightOf(Members members) {
    double weight = 0;
    for (const Member& member : members) weight += member.statistics[0];
    return weight;
  }

  static double FirstMomentAbout(const Member& member, int column, double point) {
    return member.statistics[1 + column] - (member.statistics[0] * (point - member.centre[column]));
  }

  // With d = mean - centre, the scatter about the mean is second - first d' - d (first - w d)'.
  SquareMatrix CovarianceAboutMeans(Members members) const {
    const double weight = WeightOf(members);
    SquareMatrix covariance(size_);
    for (const Member& member : members) {
      const double* first = member.statistics + 1;
      const double* mean = member.parameters;
      const ConstTile second = MatrixIn(member.statistics);
      for (int i = 0; i < size_; ++i) {
        for (int j = 0; j <= i; ++j) {
          const double scatter =
              second[i][j] - (first[i] * (mean[j] - member.centre[j])) -
              ((mean[i] - member.centre[i]) * FirstMomentAbout(member, j, mean[j]));
          covariance[j][i] = covariance[i][j] += scatter / weight;
        }
      }
    }
    return covariance;
  }

  int size_;
  std::vector<std::string> names_;
};

std::string FormOf(const v1::ModelSpec& spec) {
  return spec.options().contains("form") ? spec.options().at("form") : "full";
}

std::vector<ParameterInfo> Parameters(const v1::ModelSpec& spec) {
  const int size = spec.columns_size();
  const std::string form = FormOf(spec);
  ParameterInfo covariance = {.name = "covariance", .domain = Domain::kPositive};
  if (form == "diagonal") covariance.shape = {size};
  if (form == "full") {
    covariance.shape = {size, size};
    covariance.domain = Domain::kCovariance;
  }
  return {{.name = "mean", .shape = {size}, .domain = Domain::kReal, .ties_alone = form != "full"},
          covariance};
}

std::unique_ptr<Node> MakeMvn(Blueprint& blueprint) {
  const std::string form = FormOf(blueprint.spec());
  if (form == "full") return std::make_unique<FullGaussian>(blueprint.spec());
  return MakeIndependentGaussians(blueprint.spec().columns_size(), form == "spherical");
}

}  // namespace

Family MvnFamily() {
  return {.name = "mvn",
          .kind = Family::Kind::kVector,
          .parameters = Parameters,
          .make = MakeMvn,
          .options = {{.name = "form", .words = {"full", "diagonal", "spherical"}}},
          .allows_missing = false,
          .support = "numbers whose squared distance from the mean is finite",
          .advice_on_size = "use form=diagonal, or fewer columns"};
}

}  // namespace emfold
