// The arguments of the M-step, Estimable::Update, and helpers for writing one. The Estimator builds
// them.
//
// Copies of a node that share ("tie") some parameters must be updated together, so the M-step takes
// an UpdateGroup, with a Member for each copy. A typical Update calls ForEachFree for each
// parameter, pools the statistics with SumOf, and writes the estimate with SetAll.
#ifndef EMFOLD_WORKER_MODEL_NODE_UPDATE_GROUP_H_
#define EMFOLD_WORKER_MODEL_NODE_UPDATE_GROUP_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace emfold {

// The share of a column's variance below which no component's variance may fall.
inline constexpr double kVarianceFloor = 1e-12;

// A summary of one column over the rows of positive weight, ignoring missing cells. A column of
// labels has no mean or variance.
struct ColumnSummary {
  double mean = 0;
  double variance = 0;
  bool is_constant = false;
  bool has_missing = false;
  // Whether every cell is missing, which only the batch of an online update may be.
  bool is_empty = false;
  // For each level of nesting, how many items the column has, including missing ones.
  std::array<int64_t, 3> items = {};
  // A sorted sample of its numbers, drawn by weight. Empty unless it was asked for.
  std::vector<double> sample;
  // The step that its numbers were rounded to, or 0 if they show none.
  double resolution = 0;
  // Whether it holds a few exact settings, and not rounded measurements. See AreExactLevels.
  bool has_exact_levels = false;

  // Requires a sample.
  double Quantile(double share) const {
    return sample[static_cast<size_t>(share * static_cast<double>(sample.size() - 1))];
  }

  // A positive variance to measure others against, even for a constant column.
  double Scale() const {
    if (!is_constant) return variance;
    return mean == 0 ? 1 : std::clamp(mean * mean, 1e-200, 1e200);
  }
};

// What a node knows of the data as a whole.
struct DataProfile {
  // The node's own columns.
  std::vector<ColumnSummary> columns;
  // Rows of positive weight.
  int64_t rows = 0;
  // What Calibrated::Survey returned.
  std::vector<double> survey;
};

// A set of a family's parameters, by their indices in its list.
class ParameterSet {
 public:
  bool Has(int parameter) const { return (bits_ & Bit(parameter)) != 0; }
  void Add(int parameter) { bits_ |= Bit(parameter); }
  bool Overlaps(ParameterSet other) const { return (bits_ & other.bits_) != 0; }
  bool operator==(const ParameterSet&) const = default;
  void Serialise(auto& archive) { archive(bits_); }

 private:
  static uint32_t Bit(int parameter) { return 1U << static_cast<unsigned>(parameter); }

  uint32_t bits_ = 0;
};

// A copy's conjugate prior, expressed as imaginary rows. See language/prior.h.
struct Prior {
  // Added to every variance.
  double ridge = 0;
  // The number of imaginary rows for each parameter, and the mode of the prior, laid out like the
  // parameters. Both are empty if there is no prior.
  std::vector<double> weights;
  std::vector<double> values;

  double Weight(int parameter) const { return weights.empty() ? 0 : weights[parameter]; }
  bool operator==(const Prior&) const = default;
};

// One copy of a node.
struct Member {
  const double* statistics;
  // The parameters under which the statistics were taken. Moments are centred on them.
  const double* centre;
  // Updated in place. A parameter keeps its value if it is held, or if its statistics have no
  // weight.
  double* parameters;
  // The parameters that the M-step must not change.
  ParameterSet held;
  const DataProfile* data_profile = nullptr;
  const Prior* prior = nullptr;
};

using Members = std::span<const Member>;

inline double SumOf(Members members, int statistic) {
  double sum = 0;
  for (const Member& member : members) sum += member.statistics[statistic];
  return sum;
}

inline double PriorWeight(Members members, int parameter) {
  double sum = 0;
  for (const Member& member : members) sum += member.prior->Weight(parameter);
  return sum;
}

inline double RidgeOf(Members members) {
  double ridge = 0;
  for (const Member& member : members) ridge = std::max(ridge, member.prior->ridge);
  return ridge;
}

// The sum over the members of the prior's weight times its value at a position.
inline double PriorSum(Members members, int parameter, int64_t position) {
  double sum = 0;
  for (const Member& member : members) {
    const double weight = member.prior->Weight(parameter);
    if (weight > 0) sum += weight * member.prior->values[position];
  }
  return sum;
}

// Sets one value in every member. `position` is an offset in the parameters' array.
inline void SetAll(Members members, int64_t position, double value) {
  for (const Member& member : members) member.parameters[position] = value;
}

// Sets a variance, plus the ridge if there is one, and otherwise no lower than `floor`. Returns
// whether the floor applied.
inline bool SetVariance(Members members, int64_t position, double variance, double floor) {
  const double ridge = RidgeOf(members);
  SetAll(members, position, std::max(variance + ridge, ridge > 0 ? ridge : floor));
  return ridge == 0 && variance <= floor;
}

// These two return whether the value changed.
inline bool RaiseTo(double least, double& value) {
  return std::exchange(value, std::max(value, least)) < least;
}
inline bool LowerTo(double most, double& value) {
  return std::exchange(value, std::min(value, most)) > most;
}

// Copies that share the parameters in `tied`; most groups have one member. A tied parameter is held
// by all the members or by none.
struct UpdateGroup {
  Members members;
  ParameterSet tied;
  // Whether their covariances are only estimates, to which a FormStep will fit a shared form.
  bool shares_form = false;

  // Calls `visit` for each set of members that share one value of `parameter`: once with all of
  // them if it is tied, and otherwise once for each.
  template <typename Visit>
  void ForEachSet(int parameter, Visit visit) const {
    const size_t sharing = tied.Has(parameter) ? members.size() : 1;
    for (size_t first = 0; first < members.size(); first += sharing)
      visit(members.subspan(first, sharing));
  }

  // The same, but skips the sets in which the parameter is held.
  template <typename Update>
  void ForEachFree(int parameter, Update update) const {
    ForEachSet(parameter, [&](Members sharing) {
      if (!sharing[0].held.Has(parameter)) update(sharing);
    });
  }
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_NODE_UPDATE_GROUP_H_
