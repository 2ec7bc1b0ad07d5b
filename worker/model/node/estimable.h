// Estimable is the role of a node that has parameters: the M-step, and what online EM needs beside
// it. The Estimator calls it on rank 0, with statistics that were summed over all the rows.
//
// With w_i the weights that Node::Accumulate was given, Update raises
//
//   Q(parameters) = sum over i of w_i log p(x_i | parameters) - Penalty(parameters)
//
// (Dempster, Laird and Rubin, 1977). A family with sufficient statistics maximises Q. Any other
// takes one step that cannot lower Q, and whose fixed point is the maximum.
//
// Many families take their moments about their current parameters, which are called the "centre",
// because raw moments cancel badly for data far from zero.
#ifndef EMFOLD_WORKER_MODEL_NODE_ESTIMABLE_H_
#define EMFOLD_WORKER_MODEL_NODE_ESTIMABLE_H_

#include <algorithm>
#include <span>

#include "worker/model/node/update_group.h"

namespace emfold {

class Estimable {
 public:
  virtual ~Estimable() = default;

  // Writes valid parameters near the data. They are the centre of the first statistics.
  virtual void Guess(const DataProfile& data_profile, double* parameters) const = 0;

  // The M-step. Returns whether a variance fell to its floor although the data as a whole vary,
  // which means that a component has collapsed.
  virtual bool Update(const UpdateGroup& group) const = 0;

  // Writes the derivative of Q, without the penalty, at the parameters under which the statistics
  // were taken. By Fisher's identity it is the derivative of the log-likelihood. `gradient` is laid
  // out like the parameters, and starts as zeros.
  //
  // Only the sum of gradient_j d_j over a change d that stays in the domain has a meaning. So a
  // probability's entry may be count_j / p_j, and a covariance's entries count both triangles. A
  // summary's entry is 0, and so is that of a value on the edge of its domain.
  virtual void Gradient(const double* statistics, const double* parameters,
                        double* gradient) const = 0;

  // Replaces a copy's statistics with their expected values under these parameters, keeping their
  // total weight. An online update can then build on parameters that the user has edited.
  virtual void ExpectStatistics(const double* parameters, double* statistics) const = 0;

  // For statistics that depend on their centre. `moved` starts as a copy of the member's
  // statistics, and is rewritten as if they had been taken about `member.parameters`.
  virtual void Recentre(const Member& /*member*/, double* /*moved*/) const {}

  // For a family that takes a prior: the log of the prior density at its mode, minus its log at
  // `parameters`. PenaltyOfProbabilities covers the parameters that are probabilities.
  virtual double Penalty(const double* /*parameters*/, const Prior& /*prior*/) const { return 0; }

  // For a family whose Update limits a parameter: applies the same limits to parameters that
  // acceleration extrapolated from the member's centre. The objective may be higher beyond a limit,
  // and the next Update would then lower it.
  virtual void Confine(const Member& /*member*/) const {}

  // Copies statistics that were saved when there may have been fewer categories. `statistics` start
  // as zeros. By default the new categories' statistics come last.
  virtual void RestoreStatistics(std::span<const double> saved, double* statistics) const {
    std::ranges::copy(saved, statistics);
  }
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_NODE_ESTIMABLE_H_
