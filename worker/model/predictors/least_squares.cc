#include "worker/model/predictors/least_squares.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "worker/model/family_parts/covariance_gradient.h"
#include "worker/model/node/node.h"

namespace emfold {
namespace {

constexpr int kCovariance = ResidualCovariance::kParameter;

}  // namespace

LeastSquares::LeastSquares(const Design& design, int columns, const ParameterInfo& covariance)
    : design_(design),
      covariance_(covariance, columns, int64_t{columns} * design.slots()),
      layout_{.outputs = columns,
              .coefficients_at = columns,
              .stride = columns,
              .means_at = covariance_.end()},
      products_(design, columns) {}

Tile LeastSquares::ResidualMoments(double* statistics) const {
  return {.data = statistics + products_.At(ResidualOf(0), ResidualOf(0)),
          .lines = size(),
          .stride = design_.number_count() + size()};
}

std::vector<double> LeastSquares::Moved(const Member& member,
                                        std::span<const double> centre) const {
  std::vector<double> sums(member.statistics, member.statistics + products_.size());
  const std::vector<double> old_centre = CentreOf(member.centre);
  std::vector<double> change(products_.indices());
  // A change d in a column's coefficients takes X d from its residual.
  for (int a = 0; a < size(); ++a) {
    const std::vector<double> by_slot =
        design_.Change(layout_, a, member.centre, member.parameters, old_centre);
    for (int slot = 0; slot < design_.slots(); ++slot) change[IndexOf(slot)] = by_slot[slot];
    const std::vector<double> taken = products_.Times(sums.data(), change);
    const int r = ResidualOf(a);
    for (int j = 0; j < products_.indices(); ++j) sums[products_.At(r, j)] -= taken[j];
    sums[products_.At(r, r)] -=
        taken[r] - std::inner_product(change.begin(), change.end(), taken.begin(), 0.0);
  }
  products_.Recentre(old_centre, centre, sums.data());
  return sums;
}

void LeastSquares::UpdateLines(const UpdateGroup& group) const {
  ShareTiedValues(design_, layout_, group);
  std::vector<std::vector<double>> pivots;
  std::vector<std::vector<double>> sums;
  std::vector<SquareMatrix> precisions;
  for (const Member& member : group.members) {
    pivots.push_back(PivotOf(design_, layout_, group, member));
    sums.push_back(Moved(member, pivots.back()));
    precisions.push_back(covariance_.Precision(member.parameters));
  }
  // P cancels, and each column can be solved alone, unless members with different correlations
  // share coefficients.
  const bool shares = group.tied.Has(layout_.intercept) || group.tied.Has(layout_.coefficients);
  const bool is_joint =
      covariance_.is_full() && group.members.size() > 1 && shares && !group.tied.Has(kCovariance);
  const int together = is_joint ? size() : 1;
  std::vector<int> parameters(static_cast<size_t>(together) * design_.slots());
  for (int u = 0; u < std::ssize(parameters); ++u)
    parameters[u] = Design::ParameterOf(layout_, u % design_.slots());

  for (int first = 0; first < size(); first += together) {
    GroupSystem system(group, parameters);
    for (size_t k = 0; k < sums.size(); ++k) {
      AddEquations(k, group.members[k], sums[k].data(), precisions[k],
                   {.first = first, .end = first + together}, system);
    }
    const GroupSystem::Changes changes = system.SolveWithRepair();
    for (size_t k = 0; k < sums.size(); ++k) {
      for (int a = 0; a < together; ++a) {
        design_.Add(layout_, first + a, &changes[k][int64_t{a} * design_.slots()], pivots[k],
                    group.members[k].parameters);
      }
    }
  }
}

void LeastSquares::AddEquations(size_t k, const Member& member, const double* sums,
                                const SquareMatrix& precision, Columns columns,
                                GroupSystem& system) const {
  const double prior_rows = member.prior->Weight(layout_.coefficients);
  const auto unknown = [&](int column, int slot) {
    return ((column - columns.first) * design_.slots()) + slot;
  };
  const auto is_residual = [this](int index) {
    return index >= ResidualOf(0) && index < ResidualOf(size());
  };
  const auto slot_of = [this](int index) { return index < ResidualOf(0) ? index : index - size(); };
  const auto add_pair = [&](int a, int b) {
    const auto add = [&](int i, int j, double value) {
      if (unknown(a, i) >= unknown(b, j))
        system.AddCurvature(k, unknown(a, i), unknown(b, j), precision[a][b] * value);
    };
    products_.ForEach([&](int i, int j, int64_t position) {
      if (is_residual(i) || is_residual(j)) return;
      add(slot_of(i), slot_of(j), sums[position]);
      if (i != j) add(slot_of(j), slot_of(i), sums[position]);
    });
    for (int slot = 0; slot < design_.slots(); ++slot) {
      double pull = sums[products_.At(IndexOf(slot), ResidualOf(b))];
      if (slot > 0) {
        const double typical =
            sums[Node::kTotalWeight] * design_.ScaleOf(slot, *member.data_profile);
        add(slot, slot, prior_rows + (kDamping * typical));
        const int64_t at = design_.PositionOf(layout_, b, slot);
        if (prior_rows > 0) pull += prior_rows * (member.prior->values[at] - member.parameters[at]);
      }
      system.AddGradient(k, unknown(a, slot), precision[a][b] * pull);
    }
  };
  for (int a = columns.first; a < columns.end; ++a) {
    for (int b = columns.first; b < columns.end; ++b) add_pair(a, b);
  }
}

SquareMatrix LeastSquares::ResidualSquares(const double* statistics) const {
  SquareMatrix squares(size());
  for (int a = 0; a < size(); ++a) {
    for (int b = 0; b < size(); ++b)
      squares[a][b] = statistics[products_.At(ResidualOf(a), ResidualOf(b))];
  }
  return squares;
}

SquareMatrix LeastSquares::PriorSquares(const double* parameters, const Prior& prior) const {
  if (prior.weights.empty()) return SquareMatrix(size());
  SquareMatrix squares = covariance_.Read(prior.values.data());
  for (double& value : squares.values()) value *= prior.Weight(kCovariance);
  std::vector<double> gaps(size());
  for (int slot = 1; slot < design_.slots(); ++slot) {
    const int64_t at = design_.PositionOf(layout_, 0, slot);
    for (int a = 0; a < size(); ++a) gaps[a] = parameters[at + a] - prior.values[at + a];
    squares.AddOuter(prior.Weight(layout_.coefficients), gaps.data());
  }
  return squares;
}

std::optional<SquareMatrix> LeastSquares::EstimateCovariance(Members sharing) const {
  const double weight = SumOf(sharing, Node::kTotalWeight) + PriorWeight(sharing, kCovariance);
  if (weight <= 0) return std::nullopt;
  SquareMatrix estimate(size());
  for (const Member& member : sharing) {
    const SquareMatrix of_rows = ResidualSquares(Moved(member, CentreOf(member.centre)).data());
    const SquareMatrix of_prior = PriorSquares(member.parameters, *member.prior);
    for (size_t at = 0; at < estimate.values().size(); ++at)
      estimate.values()[at] += (of_rows.values()[at] + of_prior.values()[at]) / weight;
  }
  return estimate;
}

// The products hold all that a PredictorSummary would sum.
void LeastSquares::UpdateSummaries(const UpdateGroup& group) const {
  std::vector<Member> members(group.members.begin(), group.members.end());
  std::vector<std::vector<double>> summaries;
  for (Member& member : members) {
    std::vector<double>& sums = summaries.emplace_back();
    for (int slot = 0; slot < design_.slots(); ++slot)
      sums.push_back(member.statistics[products_.At(IndexOf(slot), 0)]);
    for (int slot = 1; slot <= design_.number_count(); ++slot)
      sums.push_back(member.statistics[products_.At(slot, slot)]);
    member.statistics = sums.data();
  }
  summary().Update({.members = members, .tied = group.tied});
}

void LeastSquares::Recentre(const Member& member, double* moved) const {
  std::ranges::copy(Moved(member, CentreOf(member.parameters)), moved);
}

// The residuals have mean 0, and no covariance with any predictor.
void LeastSquares::ExpectStatistics(const double* parameters, double* statistics) const {
  const SquareMatrix expected = covariance_.Read(parameters);
  for (int a = 0; a < size(); ++a) {
    for (int slot = 0; slot < design_.slots(); ++slot)
      statistics[products_.At(IndexOf(slot), ResidualOf(a))] = 0;
    for (int b = 0; b <= a; ++b)
      ResidualMoments(statistics)[a][b] = statistics[Node::kTotalWeight] * expected[a][b];
  }
}

// It is X'Wr P for the coefficients.
void LeastSquares::Gradient(const double* statistics, const double* parameters,
                            double* gradient) const {
  const SquareMatrix precision = covariance_.Precision(parameters);
  const std::vector<double> centre = CentreOf(parameters);
  for (int a = 0; a < size(); ++a) {
    std::vector<double> by_slot(design_.slots());
    for (int slot = 0; slot < design_.slots(); ++slot) {
      for (int b = 0; b < size(); ++b)
        by_slot[slot] += precision[a][b] * statistics[products_.At(IndexOf(slot), ResidualOf(b))];
    }
    design_.WriteGradient(layout_, a, by_slot.data(), centre, gradient);
  }
  const SquareMatrix by_entry =
      CovarianceGradient(ResidualSquares(statistics), statistics[Node::kTotalWeight],
                         covariance_.Read(parameters), precision.values());
  covariance_.WriteSums(by_entry, gradient);
}

// 2 penalty = trace(P PriorSquares) + rows (log |covariance| - log |prior's| - size).
double LeastSquares::Penalty(const double* parameters, const Prior& prior) const {
  if (prior.weights.empty()) return 0;
  const SquareMatrix squares = PriorSquares(parameters, prior);
  const SquareMatrix precision = covariance_.Precision(parameters);
  double twice = std::inner_product(squares.values().begin(), squares.values().end(),
                                    precision.values().begin(), 0.0);
  const std::optional<SquareMatrix> own = Cholesky(covariance_.Read(parameters));
  const std::optional<SquareMatrix> mode = Cholesky(covariance_.Read(prior.values.data()));
  for (int j = 0; own && mode && j < size(); ++j)
    twice += prior.Weight(kCovariance) * ((2 * std::log((*own)[j][j] / (*mode)[j][j])) - 1);
  return twice / 2;
}

}  // namespace emfold
