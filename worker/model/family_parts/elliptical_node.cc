#include "worker/model/family_parts/elliptical_node.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "worker/model/family_parts/covariance_floor.h"
#include "worker/model/family_parts/covariance_gradient.h"
#include "worker/model/node/covariance_form.h"

namespace emfold {

EllipticalNode::EllipticalNode(const v1::ModelSpec& spec)
    : size_(spec.columns_size()),
      layout_(CovarianceForm::Of(spec).Parameter("scatter", size_), size_, /*position=*/size_) {
  for (const v1::ColumnSelector& column : spec.columns()) names_.push_back(column.name());
}

Node::Needs EllipticalNode::BasicNeeds() const {
  return {.coefficients = Ellipsoid::Length(size_),
          .statistics = kMoments + size_ + (int64_t{size_} * size_),
          .temporary_lines = EllipsoidBlock::LinesNeeded(size_)};
}

SquareMatrix EllipticalNode::ReadScatter(const double* parameters) const {
  return layout_.Read(parameters);
}

void EllipticalNode::WriteScatter(const SquareMatrix& scatter, double* parameters) const {
  layout_.Write(scatter, parameters);
}

void EllipticalNode::Guess(const DataProfile& data_profile, double* parameters) const {
  SquareMatrix scatter(size_);
  for (int j = 0; j < size_; ++j) {
    parameters[j] = data_profile.columns[j].mean;
    scatter[j][j] = data_profile.columns[j].Scale();
  }
  WriteScatter(scatter, parameters);
}

// One pass is not always enough. Missing cells hide collinear columns, and far outliers hide the
// true scale, until EM has run for a few iterations.
bool EllipticalNode::Refine(const Member& pooled, DataProfile& data_profile) const {
  constexpr double kLogVolumeTolerance = 0.02;
  const bool has_missing = std::ranges::any_of(data_profile.columns, &ColumnSummary::has_missing);
  if (pooled.statistics[kScaledWeight] <= 0 || (!has_heavy_tails() && (!has_missing || size_ == 1)))
    return false;
  UpdateCentres({.members = {&pooled, 1}});
  SquareMatrix scatter = ScatterAboutCentres({&pooled, 1}, kScaledWeight);
  for (int j = 0; j < size_ && has_heavy_tails(); ++j) {
    ColumnSummary& column = data_profile.columns[j];
    // If most rows share one value the scale shrinks towards 0, so stop it above the rounding
    // error.
    const double least = std::max(
        kVarianceFloor * kVarianceFloor * pooled.parameters[j] * pooled.parameters[j], 1e-200);
    if (!column.is_constant)
      column.variance = std::min(column.variance, std::max(scatter[j][j], least));
  }
  FloorCovariance(data_profile, scatter);
  WriteScatter(scatter, pooled.parameters);
  return std::abs(LogVolume(pooled.parameters) - LogVolume(pooled.centre)) > kLogVolumeTolerance;
}

double EllipticalNode::LogVolume(const double* parameters) const {
  std::vector<double> values(Ellipsoid::Length(size_));
  PrepareEllipsoid(parameters, ReadScatter(parameters), {.values = values.data(), .size = size_});
  return EllipsoidIn(values.data()).log_volume();
}

std::vector<double> EllipticalNode::Survey(const Member& pooled,
                                           std::vector<std::string>& warnings) const {
  const bool is_regularised = pooled.prior->ridge > 0 || pooled.prior->Weight(kScatter) > 0;
  if (pooled.statistics[kWeight] <= 0 || is_regularised || layout_.is_spherical()) return {};
  return FindVaryingDirections(ScatterAboutCentres({&pooled, 1}, kWeight), *pooled.data_profile,
                               names_, warnings);
}

void EllipticalNode::UpdateCentres(const UpdateGroup& group) const {
  group.ForEachFree(kCentre, [&](Members sharing) {
    const double scaled_weight = SumOf(sharing, kScaledWeight) + PriorWeight(sharing, kCentre);
    for (int j = 0; j < size_ && scaled_weight > 0; ++j) {
      const double origin = sharing[0].centre[j];
      double sum = 0;
      for (const Member& member : sharing) {
        sum += member.statistics[kMoments + j] +
               (member.statistics[kScaledWeight] * (member.centre[j] - origin));
        const double prior_rows = member.prior->Weight(kCentre);
        if (prior_rows > 0) sum += prior_rows * (member.prior->values[j] - origin);
      }
      SetAll(sharing, j, origin + (sum / scaled_weight));
    }
  });
}

bool EllipticalNode::UpdateEllipsoids(const UpdateGroup& group, Statistic divisor) const {
  UpdateCentres(group);
  bool floored = false;
  group.ForEachFree(kScatter, [&](Members sharing) {
    if (SumOf(sharing, divisor) + PriorWeight(sharing, kScatter) <= 0) return;
    SquareMatrix scatter = ScatterAboutCentres(sharing, divisor);
    floored = RegulariseCovariance(*sharing[0].data_profile, RidgeOf(sharing), scatter) || floored;
    for (const Member& member : sharing) WriteScatter(scatter, member.parameters);
  });
  return floored;
}

// With P the precision, it is P first for the centre.
void EllipticalNode::Gradient(const double* statistics, const double* parameters,
                              double* gradient) const {
  std::vector<double> values(Ellipsoid::Length(size_));
  const SquareMatrix scatter = ReadScatter(parameters);
  PrepareEllipsoid(parameters, scatter, {.values = values.data(), .size = size_});
  const ConstTile precision = EllipsoidIn(values.data()).precision();
  // The statistics hold only the lower triangle.
  SquareMatrix second(size_, SecondMoment(statistics).data);
  for (int i = 0; i < size_; ++i) {
    for (int j = 0; j < i; ++j) second[j][i] = second[i][j];
  }
  for (int i = 0; i < size_; ++i)
    gradient[i] = std::inner_product(precision[i], precision[i + 1], statistics + kMoments, 0.0);
  SquareMatrix of_scatter = CovarianceGradient(std::move(second), statistics[kWeight], scatter,
                                               std::span(precision[0], precision[size_]));
  const double slope = SlopeOfScatter(parameters);
  for (double& entry : of_scatter.values()) entry *= slope;
  layout_.WriteSums(of_scatter, gradient);
}

std::vector<double> EllipticalNode::Spread(const double* parameters) const {
  return layout_.is_full() ? ReadScatter(parameters).values() : layout_.Spread(parameters);
}

bool EllipticalNode::RaiseSpread(std::span<const double> least, double* parameters) const {
  if (!layout_.is_full()) return layout_.RaiseSpread(least, parameters);
  const std::optional<SquareMatrix> raised =
      RaiseToDominate(ReadScatter(parameters), SquareMatrix(size_, least.data()));
  if (raised) WriteScatter(*raised, parameters);
  return raised.has_value();
}

void EllipticalNode::Confine(const Member& member) const {
  if (member.data_profile->survey.empty() || member.held.Has(kScatter)) return;
  SquareMatrix scatter = ReadScatter(member.parameters);
  FloorCovariance(*member.data_profile, scatter);
  WriteScatter(scatter, member.parameters);
}

// With d = new centre - old centre and W = sum w u, it is second - first d' - d (first - W d)'.
double EllipticalNode::RecentredSecondMoment(const Member& member, int i, int j) const {
  const double* first = member.statistics + kMoments;
  const auto shift = [&member](int k) { return member.parameters[k] - member.centre[k]; };
  return SecondMoment(member.statistics)[i][j] - (first[i] * shift(j)) -
         (shift(i) * (first[j] - (member.statistics[kScaledWeight] * shift(j))));
}

void EllipticalNode::Recentre(const Member& member, double* moved) const {
  const Tile second = SecondMoment(moved);
  for (int i = 0; i < size_; ++i) {
    moved[kMoments + i] -=
        member.statistics[kScaledWeight] * (member.parameters[i] - member.centre[i]);
    for (int j = 0; j <= i; ++j) second[j][i] = second[i][j] = RecentredSecondMoment(member, i, j);
  }
}

void EllipticalNode::ExpectStatistics(const double* parameters, double* statistics) const {
  const double weight = statistics[kScaledWeight] = statistics[kWeight];
  std::fill_n(statistics + kMoments, size_, 0.0);
  std::ranges::transform(ReadScatter(parameters).values(), SecondMoment(statistics).data,
                         [weight](double entry) { return weight * entry; });
}

SquareMatrix EllipticalNode::ScatterAboutCentres(Members members, Statistic divisor) const {
  const double total = SumOf(members, divisor) + PriorWeight(members, kScatter);
  SquareMatrix scatter(size_);
  for (const Member& member : members) {
    for (int i = 0; i < size_; ++i) {
      for (int j = 0; j <= i; ++j)
        scatter[j][i] = scatter[i][j] += RecentredSecondMoment(member, i, j) / total;
    }
    if (member.prior->weights.empty()) continue;
    const SquareMatrix of_prior = PriorScatter(member.parameters, *member.prior);
    for (size_t at = 0; at < of_prior.values().size(); ++at)
      scatter.values()[at] += of_prior.values()[at] / total;
  }
  return layout_.Reduced(std::move(scatter));
}

SquareMatrix EllipticalNode::PriorScatter(const double* centre, const Prior& prior) const {
  SquareMatrix scatter = ReadScatter(prior.values.data());
  for (double& value : scatter.values()) value *= prior.Weight(kScatter);
  std::vector<double> gaps(size_);
  std::transform(centre, centre + size_, prior.values.begin(), gaps.begin(), std::minus());
  scatter.AddOuter(prior.Weight(kCentre), gaps.data());
  return scatter;
}

// 2 penalty = trace(precision * PriorScatter) + rows (log |scatter| - log |prior's| - size).
double EllipticalNode::Penalty(const double* parameters, const Prior& prior) const {
  std::vector<double> values(Ellipsoid::Length(size_));
  const BasicEllipsoid<double> ellipsoid = {.values = values.data(), .size = size_};
  PrepareEllipsoid(parameters, ReadScatter(parameters), ellipsoid);
  const SquareMatrix of_prior = PriorScatter(parameters, prior);
  const double trace = std::inner_product(of_prior.values().begin(), of_prior.values().end(),
                                          ellipsoid.precision().data, 0.0);
  if (prior.Weight(kScatter) == 0) return trace / 2;

  return (trace / 2) + (prior.Weight(kScatter) *
                        (LogVolume(prior.values.data()) - ellipsoid.log_volume() - (size_ / 2.0)));
}

void EllipticalNode::Impute(const Frame& frame, ConstTile weights, Imputer& imputer) const {
  EllipsoidBlock block = Gather(frame);
  for (int c = 0; c < weights.lines; ++c) {
    block.SetEllipsoid(EllipsoidIn(Coefficients(frame)[c]));
    for (int j = 0; j < size_; ++j) {
      ForEachMissing(frame, j, weights.Lines(c, 1), [&](int /*copy*/, int64_t cell, double weight) {
        imputer.AddNumber(Input(j), cell, weight, block.cells()[j][cell - frame.block.offset]);
      });
    }
  }
}

void EllipticalNode::DrawStretched(int copy, double stretch, Draw& draw) const {
  const Ellipsoid ellipsoid = EllipsoidIn(place().coefficients.In(draw.coefficients)[copy]);
  const std::vector<double> gaps = DrawGaps(ellipsoid, draw.random);
  for (int i = 0; i < size_; ++i)
    draw.Set(Input(i), {.number = ellipsoid.centre()[i] + (stretch * gaps[i])});
}

}  // namespace emfold
