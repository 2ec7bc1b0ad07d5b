#include "worker/model/families/elliptical_node.h"

#include <algorithm>
#include <random>

#include "worker/model/families/covariance_floor.h"

namespace emfold {
namespace {

enum ParameterIndex : uint8_t { kCentre, kScatter };

}  // namespace

EllipticalNode::EllipticalNode(const v1::ModelSpec& spec) : size_(spec.columns_size()) {
  for (const v1::ColumnSelector& column : spec.columns()) names_.push_back(column.name());
}

Node::Needs EllipticalNode::BasicNeeds() const {
  return {.coefficients = Ellipsoid::Length(size_),
          .statistics = kMoments + size_ + (int64_t{size_} * size_),
          .temporary_lines = EllipsoidBlock::LinesNeeded(size_)};
}

SquareMatrix EllipticalNode::ReadScatter(const double* parameters) const {
  return {size_, parameters + size_};
}

void EllipticalNode::WriteScatter(const SquareMatrix& scatter, double* parameters) const {
  std::ranges::copy(scatter.values(), parameters + size_);
}

void EllipticalNode::Guess(const Background& background, double* parameters) const {
  SquareMatrix scatter(size_);
  for (int j = 0; j < size_; ++j) {
    parameters[j] = background.columns[j].mean;
    scatter[j][j] = background.columns[j].Scale();
  }
  WriteScatter(scatter, parameters);
}

std::vector<double> EllipticalNode::Survey(const Member& pooled,
                                           std::vector<std::string>& warnings) const {
  if (pooled.statistics[kWeight] <= 0) return {};
  return FindFlatDirections(ScatterAboutCentres({&pooled, 1}, kWeight), *pooled.background, names_,
                            warnings);
}

bool EllipticalNode::UpdateEllipsoids(const UpdateGroup& group, Statistic divisor) const {
  group.ForEachFree(kCentre, [&](Members sharing) {
    const double pull = SumOf(sharing, kPull);
    for (int j = 0; j < size_ && pull > 0; ++j) {
      const double origin = sharing[0].centre[j];
      double sum = 0;
      for (const Member& member : sharing) {
        sum += member.statistics[kMoments + j] +
               (member.statistics[kPull] * (member.centre[j] - origin));
      }
      SetAll(sharing, j, origin + (sum / pull));
    }
  });
  bool floored = false;
  group.ForEachFree(kScatter, [&](Members sharing) {
    if (SumOf(sharing, divisor) <= 0) return;
    SquareMatrix scatter = ScatterAboutCentres(sharing, divisor);
    floored = FloorCovariance(*sharing[0].background, scatter) || floored;
    for (const Member& member : sharing) WriteScatter(scatter, member.parameters);
  });
  return floored;
}

// With d = the new centre - the old, the scatter is second - first d' - d (first - pull d)'.
SquareMatrix EllipticalNode::ScatterAboutCentres(Members members, Statistic divisor) const {
  const double total = SumOf(members, divisor);
  SquareMatrix scatter(size_);
  for (const Member& member : members) {
    const double* first = member.statistics + kMoments;
    const ConstTile second = SecondMoment(member.statistics);
    const auto shift = [&member](int j) { return member.parameters[j] - member.centre[j]; };
    for (int i = 0; i < size_; ++i) {
      for (int j = 0; j <= i; ++j) {
        const double sum = second[i][j] - (first[i] * shift(j)) -
                           (shift(i) * (first[j] - (member.statistics[kPull] * shift(j))));
        scatter[j][i] = scatter[i][j] += sum / total;
      }
    }
  }
  return scatter;
}

// L z is found by solving whitener * gaps = z from the top.
void EllipticalNode::DrawStretched(int copy, double stretch, Draw& draw) const {
  const Ellipsoid ellipsoid = EllipsoidIn(place().coefficients.In(draw.coefficients)[copy]);
  const ConstTile whitener = ellipsoid.whitener();
  std::normal_distribution normal;
  std::vector<double> gaps(size_);
  for (int i = 0; i < size_; ++i) {
    double rest = normal(draw.random);
    for (int j = 0; j < i; ++j) rest -= whitener[i][j] * gaps[j];
    gaps[i] = rest / whitener[i][i];
    draw.Set(Input(i), {.number = ellipsoid.centre()[i] + (stretch * gaps[i])});
  }
}

}  // namespace emfold
