// One of the models that `auto` can write, as the choices that set it apart from the others. The
// race moves from structure to structure, and StructureSpace writes each as a spec.
#ifndef EMFOLD_SERVER_FIT_AUTO_STRUCTURE_H_
#define EMFOLD_SERVER_FIT_AUTO_STRUCTURE_H_

#include <compare>
#include <span>
#include <string>
#include <vector>

#include "emfold/v1/model.pb.h"
#include "server/fit/auto/auto_column.h"

namespace emfold {

// How the columns of a block vary together.
struct Covariance {
  // One of mclust's names. It is not read if there are factors.
  std::string form = "VVI";
  int factors = 0;
  bool ties_loadings = false;
  bool ties_noise = false;
  // Whether the block has a t distribution, with the same degrees of freedom in every component and
  // no factors. No column has heavy tails by itself: it would have to give up its correlations, and
  // further components would then make up for those.
  bool has_heavy_tails = false;

  auto operator<=>(const Covariance&) const = default;
};

// What stands in the place of one `auto`. Its *block* is the `gaussian` columns that may join one.
// All the other columns are independent within a component.
struct ComponentModel {
  // One for each of the place's columns.
  std::vector<ColumnFamily> families;
  Covariance covariance;

  auto operator<=>(const ComponentModel&) const = default;
};

struct Structure {
  // A position in StructureSpace::outlines, which gives the numbers of components.
  int outline = 0;
  bool has_noise = false;
  // One for each `auto`, from left to right.
  std::vector<ComponentModel> places;

  auto operator<=>(const Structure&) const = default;
};

bool IsInBlock(const AutoColumn& column, ColumnFamily family);
int BlockSize(const ComponentModel& model, std::span<const AutoColumn> columns);

// The shortest unexpanded spec of the model. `is_alone` says that there is no other component with
// which to share parameters.
v1::ModelSpec WriteComponent(const ComponentModel& model, std::span<const AutoColumn> columns,
                             bool is_alone);

// What each component must estimate from its own rows alone.
struct OwnParameters {
  int count = 0;
  // The order of the largest covariance among them.
  int order = 1;
};
OwnParameters FindOwnParameters(const ComponentModel& model, std::span<const AutoColumn> columns);

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_AUTO_STRUCTURE_H_
