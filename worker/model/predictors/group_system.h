// A GroupSystem is the linear system H d = g for the changes d to a whole UpdateGroup. The Newton
// step and least squares both add each member's terms to one, and then solve it.
//
// Every member has the same list of unknowns. A tied one becomes a single unknown of the system, to
// which all the members add, and a held one is left out.
#ifndef EMFOLD_WORKER_MODEL_PREDICTORS_GROUP_SYSTEM_H_
#define EMFOLD_WORKER_MODEL_PREDICTORS_GROUP_SYSTEM_H_

#include <optional>
#include <span>
#include <vector>

#include "worker/model/math/sparse_matrix.h"
#include "worker/model/node/update_group.h"
#include "worker/model/predictors/design.h"

namespace emfold {

// The share of a typical curvature that is added to the diagonal. An unknown that a component's
// rows do not determine then stays where it is. The solution at g = 0 is unchanged.
inline constexpr double kDamping = 1e-12;

class GroupSystem {
 public:
  // Marks an unknown that is held in every member.
  static constexpr int kHeld = -1;
  // A change for each member and unknown.
  using Changes = std::vector<std::vector<double>>;

  // `parameters` gives the index of the parameter that each unknown belongs to, or kHeld.
  GroupSystem(const UpdateGroup& group, std::span<const int> parameters);

  void AddGradient(size_t member, int u, double value);
  // Adds to H[u][v] and its mirror image.
  void AddCurvature(size_t member, int u, int v, double value);
  // Raises the unknown's curvature so that, on its own, it would move no further than this. It must
  // come after the two calls above.
  void Limit(size_t member, int u, double limit);

  // Nothing if H is not positive definite, even with its diagonal multiplied by 1 + shift.
  std::optional<Changes> Solve(double shift = kDamping) const;
  // Raises the shift until there is a solution. Gives zeros if the sums have overflowed.
  Changes SolveWithRepair() const;

  // g'd.
  double Slope(const Changes& changes) const;

 private:
  Changes ByMember(std::span<const double> solution) const;

  // For each member, the system's index of each unknown, or kHeld.
  std::vector<std::vector<int>> indices_;
  std::vector<double> gradient_;
  std::vector<double> diagonal_;
  std::vector<MatrixEntry> entries_;
};

// Gives all the members the first one's tied intercepts and coefficients. They can differ at a
// start.
void ShareTiedValues(const Design& design, const LinearLayout& layout, const UpdateGroup& group);

// The centre about which a member's numbers must be taken in a GroupSystem. The user's intercept is
// the value at zero, so holding it, or tying it alone, moves the centre there.
std::vector<double> PivotOf(const Design& design, const LinearLayout& layout,
                            const UpdateGroup& group, const Member& member);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_PREDICTORS_GROUP_SYSTEM_H_
