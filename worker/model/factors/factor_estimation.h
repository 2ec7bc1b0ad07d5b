// FactorEstimation is the base class of the factor analyser's node, with all that it does on rank
// 0: the roles Estimable, Calibrated and Continuous.
//
// A noise variance at its floor is no collapse while the factors still give the column a variance
// of its own (a Heywood case). The likelihood is unbounded only if the other columns determine it.
// So the spread of a column is its variance given all the others.
#ifndef EMFOLD_WORKER_MODEL_FACTORS_FACTOR_ESTIMATION_H_
#define EMFOLD_WORKER_MODEL_FACTORS_FACTOR_ESTIMATION_H_

#include <span>
#include <string>
#include <vector>

#include "emfold/v1/model.pb.h"
#include "worker/model/factors/factor_layout.h"
#include "worker/model/family_parts/leaf_node.h"
#include "worker/model/node/calibrated.h"
#include "worker/model/node/continuous.h"

namespace emfold {

class FactorEstimation : public LeafNode, public Continuous, public Calibrated {
 public:
  void Guess(const DataProfile& data_profile, double* parameters) const override;
  bool Update(const UpdateGroup& group) const override;
  void Gradient(const double* statistics, const double* parameters,
                double* gradient) const override;
  void ExpectStatistics(const double* parameters, double* statistics) const override;
  void Recentre(const Member& member, double* moved) const override;
  void Confine(const Member& member) const override;

  absl::Status CheckData(const Member& pooled) const override;
  bool Refine(const Member& pooled, DataProfile& data_profile) const override;
  std::vector<double> Survey(const Member& pooled,
                             std::vector<std::string>& warnings) const override;
  std::vector<std::string> Warnings(const Member& fitted) const override;

  double Mean(const double* parameters, int column) const override;
  std::vector<double> Spread(const double* parameters) const override;
  bool RaiseSpread(std::span<const double> least, double* parameters) const override;
  bool SpreadIsOnOwnScale() const override { return true; }

 protected:
  explicit FactorEstimation(const v1::ModelSpec& spec);

  const FactorLayout& layout() const { return layout_; }

 private:
  // A column's variance: that of its factors and its noise.
  double VarianceOf(const double* parameters, int column) const;
  // The columns that vary in the data, and whose noise is at its floor.
  std::vector<int> FindFloored(const Member& member) const;
  // Whether the other columns determine one of those.
  bool IsSingular(const Member& member) const;

  FactorLayout layout_;
  std::vector<std::string> names_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_FACTORS_FACTOR_ESTIMATION_H_
