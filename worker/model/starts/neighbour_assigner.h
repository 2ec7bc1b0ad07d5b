// The Assigner of a start that comes from another model's fit, its neighbour. The root shares each
// row as the neighbour's posteriors do, apart from one component that may be dropped or cut in two.
// Any mixtures below the root get random shares.
#ifndef EMFOLD_WORKER_MODEL_STARTS_NEIGHBOUR_ASSIGNER_H_
#define EMFOLD_WORKER_MODEL_STARTS_NEIGHBOUR_ASSIGNER_H_

#include <optional>
#include <span>
#include <utility>

#include "absl/functional/function_ref.h"
#include "worker/model/starts/assigners.h"
#include "worker/model/starts/cut.h"

namespace emfold {

// What a start changes in its neighbour's components. At most one of the two is set.
struct ComponentChange {
  // The rows of this one go to the others, by their posteriors.
  std::optional<int> dropped;
  // The rows above the cut go to a new component, which is the last apart from any noise.
  std::optional<Cut> cut;
};

class NeighbourAssigner final : public Assigner {
 public:
  // The neighbour, as one thread sees it.
  struct Source {
    const Node& root;
    const RootCoordinates& coordinates;
    std::span<const BoundInput> inputs;
    // For a block of rows, or a page of steps.
    absl::FunctionRef<ConstTile(const Block&)> posteriors_of;
  };

  // `root` is that of the model to be started. The first three must outlive the assigner.
  NeighbourAssigner(const Node& root, const Source& source, const ComponentChange& change,
                    RandomAssigner below_root)
      : root_(root), source_(source), change_(change), below_root_(std::move(below_root)) {}

  bool Assign(const Node& node, int copy, const Frame& frame, const double* weights,
              Tile shares) override;

 private:
  void ShareRow(ConstTile posteriors, int row, Tile shares) const;
  void ApplyCut(const Cut& cut, Block block, Tile shares) const;

  const Node& root_;
  const Source& source_;
  const ComponentChange& change_;
  RandomAssigner below_root_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_STARTS_NEIGHBOUR_ASSIGNER_H_
