// What an M-step works on.
#ifndef EMFOLD_WORKER_MODEL_UPDATE_GROUP_H_
#define EMFOLD_WORKER_MODEL_UPDATE_GROUP_H_

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

namespace emfold {

// The share of a column's variance below which no component's variance may fall.
inline constexpr double kVarianceFloor = 1e-12;

// One column over the rows of positive weight, missing cells aside. Labels fill only `is_constant`.
struct ColumnSummary {
  double mean = 0;
  double variance = 0;
  bool is_constant = false;

  // A positive variance to measure others against, even for a constant column.
  double Scale() const {
    if (!is_constant) return variance;
    return mean == 0 ? 1 : std::clamp(mean * mean, 1e-200, 1e200);
  }
};

// What a node knows of the data as a whole.
struct Background {
  // The node's own columns.
  std::vector<ColumnSummary> columns;
  // Rows of positive weight.
  int64_t rows = 0;
  // What Node::Survey returned.
  std::vector<double> survey;
};

// Some of a family's parameters, by their positions in its list.
class ParameterSet {
 public:
  bool Has(int parameter) const { return (bits_ & Bit(parameter)) != 0; }
  void Add(int parameter) { bits_ |= Bit(parameter); }
  bool operator==(const ParameterSet&) const = default;

 private:
  static uint32_t Bit(int parameter) { return 1U << static_cast<unsigned>(parameter); }

  uint32_t bits_ = 0;
};

// One copy of a node.
struct Member {
  const double* statistics;
  // The parameters under which the statistics were taken. Moments are centred on them.
  const double* centre;
  // Updated in place. A parameter that is held, or on which no weight fell, keeps its value.
  double* parameters;
  ParameterSet held;
  const Background* background;
};

using Members = std::span<const Member>;

inline double SumOf(Members members, int statistic) {
  double sum = 0;
  for (const Member& member : members) sum += member.statistics[statistic];
  return sum;
}

// `position` counts values, not parameters.
inline void SetAll(Members members, int position, double value) {
  for (const Member& member : members) member.parameters[position] = value;
}

// Copies that share the parameters in `tied`; most groups have one member. A tied parameter is held
// by all the members or by none.
struct UpdateGroup {
  Members members;
  ParameterSet tied;

  // Calls `visit` for each set of members that has one value of `parameter` between them.
  template <typename Visit>
  void ForEachSet(int parameter, Visit visit) const {
    const size_t sharing = tied.Has(parameter) ? members.size() : 1;
    for (size_t first = 0; first < members.size(); first += sharing)
      visit(members.subspan(first, sharing));
  }

  // The same for the values that are not held.
  template <typename Update>
  void ForEachFree(int parameter, Update update) const {
    ForEachSet(parameter, [&](Members sharing) {
      if (!sharing[0].held.Has(parameter)) update(sharing);
    });
  }
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_UPDATE_GROUP_H_
